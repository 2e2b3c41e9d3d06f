"""One model's metric within each segment of the rows, and its mean over the segments."""
