"""One model's metric in each period, and alerts when it gets worse."""
