"""Pure functions of a tally."""
