"""The budget is the memory that a job may use."""

import math
import re
from numbers import Real

from rocsolid.errors import InputError, option
from rocsolid.runtime.limits import free_memory

_LEAST = 10**6
_SHARE_OF_FREE = 0.5
_SIZE = re.compile(r"\s*(\d{1,20}(?:\.\d{1,20})?)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)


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
