"""Whether scores are right as probabilities."""
