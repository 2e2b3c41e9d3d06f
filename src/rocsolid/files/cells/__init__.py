"""These readers turn cells into typed columns by their role, one batch at a time."""
