"""The peak memory of lines. It is taken in a second process, whose allocators keep nothing for reuse."""

import gc
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from unittest.mock import patch

from benchmarks import programs
from benchmarks.surface import clock, tables
from benchmarks.timing import extra_memory

# For the C library, Polars and Arrow. They would slow the timed calls, so the first process goes without.
_NO_REUSE = {
    "MALLOC_MMAP_THRESHOLD_": "65536",
    "MALLOC_TRIM_THRESHOLD_": "65536",
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
# A process starts with the peak of its parent, so a small one stands between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def _extra(key, rows):
    line = tables.chosen("")[key]
    work = partial(line.ours, *line.given(rows))
    if rows <= clock.LARGE:
        # The first call loads modules and kernels.
        work()
    gc.collect()
    return extra_memory(work)


@contextmanager
def gauge():
    """A function of a line's key and the rows: the bytes that a call adds at its peak, or all those of a command."""

    def peak(key, rows):
        line = tables.chosen("")[key]
        if line.command:
            return programs.printed(sys.executable, "-c", _LAUNCHER, *line.command(*line.given(rows)))
        return worker.submit(_extra, key, rows).result()

    with ProcessPoolExecutor(1, get_context("spawn")) as worker:
        with patch.dict(os.environ, _NO_REUSE):
            worker.submit(gc.collect).result()  # The first task starts the process.
        yield peak
