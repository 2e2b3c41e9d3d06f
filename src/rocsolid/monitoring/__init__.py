"""One model's figures in each period, and alerts when they drop."""
