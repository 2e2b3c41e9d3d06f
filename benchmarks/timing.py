"""What the benchmarks share: a clock, a check of answers, a memory gauge, and tables that print as Markdown."""

import math
import os
import resource
import sys
import tempfile
import time
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from rocsolid.counting import dispatch

# Calls in this process are timed warm, as if it had long since earned its kernels. New processes choose for themselves.
dispatch.mode = dispatch.mode or "always"

# torchmetrics sums in float32.
_LEAST_TOLERANCE = {"torchmetrics": 1e-5}


def best_time(work, budget=1.0, least=3):
    """The answer of `work` and its best time, over `budget` seconds and `least` calls, or one slow call."""
    best, calls, spent = math.inf, 0, 0.0
    while not calls or spent < budget or (calls < least and best < 2):
        start = time.perf_counter()
        answer = work()
        took = time.perf_counter() - start
        best, calls, spent = min(best, took), calls + 1, spent + took
    return answer, best


def check(ours, theirs, peer, tolerance=1e-9):
    """Fails unless the answers agree. A peer may give a function that puts its answer in our form, off the clock."""
    theirs, tolerance = theirs() if callable(theirs) else theirs, max(tolerance, _LEAST_TOLERANCE.get(peer, 0))
    for our_part, their_part in zip(ours, theirs, strict=True) if isinstance(ours, tuple) else [(ours, theirs)]:
        np.testing.assert_allclose(np.asarray(our_part), np.asarray(their_part), tolerance, tolerance, err_msg=peer)


def race(ours, peers, tolerance=1e-9, budget=1.0):
    """Our time, and the name and time of the fastest peer. Every peer must give our answer."""
    ours()
    answer, our_time = best_time(ours, budget)
    times = {}
    for name, peer in peers.items():
        theirs, times[name] = best_time(peer, budget, least=2)
        check(answer, theirs, name, tolerance)
    fastest = min(times, key=times.get)
    return our_time, fastest, times[fastest]


@contextmanager
def without_kernels():
    """Gives the environment for a new process that finds an empty kernel cache, and chooses its own way to count."""
    inherited = {name: value for name, value in os.environ.items() if name != "ROCSOLID_KERNELS"}
    with tempfile.TemporaryDirectory() as cache:
        yield inherited | {"NUMBA_CACHE_DIR": cache}


def extra_memory(work):
    """The bytes by which `work` raises this process's resident memory at its peak. Linux only."""
    Path("/proc/self/clear_refs").write_text("5")
    before = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
    work()
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return max(int(peak.split()[1]) * 1024 - before, 0)


def traced_memory(work):
    """The peak of what `work` allocates in Python and NumPy, which memory freed earlier cannot hide."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def duration(seconds):
    """A time to three digits."""
    unit, scale = ("s", 1) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 0.9995e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def verdict(target, is_met):
    return target + ("" if is_met else ", missed")


def header(*columns):
    """Starts a table."""
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    """Prints a line of a table at once, so that a long run shows its progress."""
    print("|", " | ".join(map(str, cells)), "|")
    sys.stdout.flush()


def race_header(title="Work"):
    header(title, "rocsolid", "Fastest peer", "Ratio", "Target")


def race_row(work, target, ours, peers, tolerance=1e-9, budget=1.0):
    """Runs a race and prints its line, under `race_header`."""
    ratio_row(work, target, *race(ours, peers, tolerance, budget))


def ratio_row(work, target, our_time, name, their_time):
    """Prints the line of a race that has been run."""
    ratio = their_time / our_time
    times = duration(our_time), f"{name}, {duration(their_time)}"
    row(work, *times, f"{math.floor(10 * ratio) / 10:.1f}x", verdict(f"{target}x", ratio >= target))
