"""What `plot`, `report` and `explain` do: gather records of bounded size from a result, and hand them to `display`."""
