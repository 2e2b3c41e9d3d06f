"""Counting turns a `Sample` into a `Tally`. It is the only step that has several implementations."""
