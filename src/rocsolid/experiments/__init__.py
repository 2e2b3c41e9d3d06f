"""A leaderboard of models over folds, runs and data sets, and the cross-validation that fills one."""
