"""Charts, drawn with Matplotlib from the records of `results.charts`."""
