"""Differences between models: their tests, intervals and verdicts."""
