"""A `Sample` becomes a `Tally`: the only step with several implementations."""
