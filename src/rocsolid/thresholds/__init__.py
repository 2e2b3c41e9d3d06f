"""Operating points: the rules that set a threshold, and the rates there with their intervals."""
