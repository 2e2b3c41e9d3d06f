"""One model as a whole: its main figures, its choice of plots, its report and its explainer."""
