"""Models that score several classes or labels, and the averages over those."""
