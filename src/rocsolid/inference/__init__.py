"""Variances, intervals, the bootstrap and tests."""
