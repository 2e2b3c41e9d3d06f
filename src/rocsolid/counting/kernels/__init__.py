"""The kernels are compiled loops, with the twins of the steps that `counting.dispatch` chooses between.

Importing any of these modules imports Numba, which compiles the branches on `is None` away.
"""

from typing import Any

from rocsolid.arrays import Array, read_only


def share_of(column: Array | None, share: slice) -> Any:
    """Returns a slice of a column as a read-only view, which the kernels take, or None if there is no column."""
    return None if column is None else read_only(column[share])
