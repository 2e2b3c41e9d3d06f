"""The metrics, one or one family a file, and the searches along a tally that they share."""
