"""A container, a cluster job or a shell may limit the memory and the processors that this process can use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

_MEMBERSHIPS, _CGROUPS = "/proc/self/cgroup", "/sys/fs/cgroup"
# The files with a limit and with the use, and the prefix of the statistics that include the cgroups below.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.high", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)
# The files that hold a quota of processor time and then its period, in cgroup v2 and in v1.
_QUOTA_FILES = (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])


def free_memory() -> int:
    """Returns the bytes that this process can still take, under the tightest limit that applies to it."""
    import psutil

    return max(0, min([psutil.virtual_memory().available, *_room_in_cgroups(), *_room_under_ulimit()]))


def processors() -> int:
    """Returns the number of processors that this process may run on and has the quota to keep busy."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([allowed, *_cpu_quotas()])


def _read(path: str) -> str:
    with open(path) as file:  # noqa: PTH123 - Importing pathlib takes as long as counting 200,000 rows.
        return file.read()


def _cgroup_folders(controller: str) -> Iterator[str]:
    """Yields the folder of this process's cgroup and of each one above it, since the limits of all of them apply.

    A container may see its own cgroup as the root, and then the deeper folders do not exist.
    """
    with suppress(OSError, ValueError):
        for line in _read(_MEMBERSHIPS).splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                names = [str(_CGROUPS), controller if controllers else "", *filter(None, path.split("/"))]
                yield from ("/".join(names[:end]) for end in range(len(names), 1, -1))


def _room_in_cgroups() -> Iterator[int]:
    for folder in _cgroup_folders("memory"):
        for limit, use, prefix in _MEMORY_FILES:
            with suppress(OSError, ValueError):  # The other version's files are absent, and no limit reads "max".
                room = int(_read(f"{folder}/{limit}")) - int(_read(f"{folder}/{use}"))
                yield room + _cached_files(folder, prefix)


def _cached_files(folder: str, prefix: str) -> int:
    """Returns the bytes of a cgroup's use that only cache files, which the system gives up on demand."""
    with suppress(OSError):
        statistics = dict(line.split() for line in _read(f"{folder}/memory.stat").splitlines())
        return sum(int(statistics.get(prefix + name, 0)) for name in ("active_file", "inactive_file"))
    return 0


def _room_under_ulimit() -> Iterator[int]:
    """Yields the room under `ulimit -v` and `ulimit -d`, on the systems that enforce them."""
    import psutil

    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        used = process.memory_info()
        for resource, use in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                yield limit - use


@cache
def _cpu_quotas() -> list[int]:
    """Returns each quota that applies, in whole processors. They are read once, since every large count asks."""
    quotas = []
    for folder in _cgroup_folders("cpu"):
        for names in _QUOTA_FILES:
            with suppress(OSError, ValueError):  # No quota reads "max" in v2, and -1 in v1.
                quota, period = (int(number) for name in names for number in _read(f"{folder}/{name}").split())
                if quota > 0:
                    quotas.append(math.ceil(quota / period))
    return quotas
