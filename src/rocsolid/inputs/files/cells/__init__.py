"""Cells become typed columns by their role, one batch at a time."""
