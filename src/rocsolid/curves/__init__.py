"""Curves and score charts: the few points that stand for a whole tally in a picture, and the ROC curve's band."""
