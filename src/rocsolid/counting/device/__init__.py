"""Counting on a GPU, in plain torch calls. Importing any module here imports torch."""
