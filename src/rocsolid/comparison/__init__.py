"""Differences between models: their tests, intervals and verdicts, on all rows or within segments."""
