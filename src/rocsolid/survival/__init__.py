"""Outcomes that are times to an event, which some rows have not had yet."""
