"""This package turns a caller's columns into a checked `Sample`. Nothing past it validates data."""
