"""The differences of some estimates from a baseline, be they of models or of segments, with their verdicts."""
