"""Decision curves: the net benefit of acting on a model, over the thresholds at which one might act."""
