"""How much memory a job may use."""

import math
import os
import re
from contextlib import suppress
from numbers import Real
from pathlib import Path

from rocsolid.errors import InputError, option

_LEAST = 10**6
_SHARE_OF_FREE = 0.5
_WHERE_UNKNOWN = 2 * 10**9
_SIZE = re.compile(r"\s*(\d{1,20}(?:\.\d{1,20})?)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def budget(max_memory: object) -> int:
    """`max_memory` in bytes or, with none given, a share of the memory that is free."""
    if max_memory is None:
        return int(_SHARE_OF_FREE * _free_memory())
    size = 0
    if isinstance(max_memory, Real) and abs(float(max_memory)) < math.inf:
        size = int(float(max_memory))
    elif isinstance(max_memory, str) and (found := _SIZE.fullmatch(max_memory)):
        number, prefix, binary = found.groups()
        size = int(float(number) * (1024 if binary else 1000) ** " kmgt".index((prefix or " ").lower()))
    if size < _LEAST:
        raise InputError(f"{option('max_memory', max_memory)} is not a size of 1MB or more. Pass one such as 2GB.")
    return size


def _free_memory() -> int:
    """What the system has to spare, within the limit of a container."""
    free = _WHERE_UNKNOWN
    with suppress(AttributeError, ValueError, OSError):
        free = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    with suppress(OSError, IndexError):
        free = 1024 * int(Path("/proc/meminfo").read_text().partition("MemAvailable:")[2].split()[0])
    for limit in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            free = min(free, int(Path(limit).read_text()))
    return free
