"""The few points, rows and bins that stand for a whole tally in a picture."""
