"""Speed, memory and coverage, each measured by one command: `python -m benchmarks.NAME`."""
