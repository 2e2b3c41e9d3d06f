"""One model's figures within each segment of the rows, and their mean."""
