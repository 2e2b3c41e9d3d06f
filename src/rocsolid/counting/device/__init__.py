"""Tensors are counted on their GPU, in plain torch calls. Importing any module here imports torch."""
