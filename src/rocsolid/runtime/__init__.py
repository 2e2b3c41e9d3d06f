"""This package holds what running needs: the compiler, threads, limits, progress, caching and atomic outputs."""
