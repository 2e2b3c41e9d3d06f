"""Frozen records: what every door returns, and all that `display` shows."""
