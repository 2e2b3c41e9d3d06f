"""Turns prediction files, as people save them, into frames of typed and checked columns.

A `Request` says what is wanted. `sources` finds the files, `formats` turns each into a table of cells, `cells` types
those by role, `dataset` strings part files together, and `predictions` chooses columns and joins datasets by id.
"""
