"""The budget is the memory that a job may use."""

import math
import re
from numbers import Real

from rocsolid.engines.job import Job
from rocsolid.errors import InputError, option
from rocsolid.runtime.limits import free_memory

_LEAST = 10**6
_SHARE_OF_FREE = 0.5
_SIZE = re.compile(r"\s*(\d{1,20}(?:\.\d{1,20})?)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)
# What a row costs while it is read, sorted and merged, with as much again left to the reader and the interpreter.
_BYTES_PER_ROW, _BYTES_PER_ROW_WITH_SUMS = 200, 600
_BYTES_PER_FURTHER_SCORE = 60
_LEAST_ROWS = 1 << 16


def budget(max_memory: object) -> int:
    """Returns `max_memory` in bytes or, with none given, a share of the memory that is free."""
    if max_memory is None:
        return max(int(_SHARE_OF_FREE * free_memory()), _LEAST)
    size = 0
    if isinstance(max_memory, Real) and abs(float(max_memory)) < math.inf:
        size = int(float(max_memory))
    elif isinstance(max_memory, str) and (found := _SIZE.fullmatch(max_memory)):
        number, prefix, binary = found.groups()
        size = int(float(number) * (1024 if binary else 1000) ** " kmgt".index((prefix or " ").lower()))
    if size < _LEAST:
        raise InputError(f"{option('max_memory', max_memory)} is not a size of 1MB or more. Pass one such as 2GB.")
    return size


def rows_within(allowed: int, n_scores: int, *, has_sums: bool) -> int:
    """Returns how many rows fit in these bytes. A row has sums if it carries a weight, a count or a group."""
    each = (_BYTES_PER_ROW_WITH_SUMS if has_sums else _BYTES_PER_ROW) + (n_scores - 1) * _BYTES_PER_FURTHER_SCORE
    return max(allowed // each, _LEAST_ROWS)


def rows_that_fit(job: Job, n_scores: int = 1) -> int:
    """Returns the most rows that a job evaluates in memory, where every analysis can be served."""
    has_sums = any(name is not None for name in (job.weight, job.count, job.cluster))
    return rows_within(budget(job.max_memory), n_scores, has_sums=has_sums)
