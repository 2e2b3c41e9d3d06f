"""Columns, labels and files become a checked `Sample`. Nothing past this package validates data."""
