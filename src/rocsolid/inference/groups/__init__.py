"""Figures for each group of a ranking, their mean, and alerts over time."""
