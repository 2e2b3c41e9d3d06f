"""What the benchmarks share: data, a clock, a memory gauge, and a table that prints as Markdown."""

import math
import resource
import sys
import time
from pathlib import Path

import numpy as np


def binormal(rows, prevalence=0.5, seed=0):
    """int64 labels, and float64 scores one standard deviation apart."""
    rng = np.random.default_rng(seed)
    labels = (rng.random(rows) < prevalence).astype(np.int64)
    return labels, rng.standard_normal(rows) + labels


def best_time(work, budget=1.0, least=3):
    """The answer of `work` and its best time, over `budget` seconds and `least` calls, or one slow call."""
    best, calls, spent = math.inf, 0, 0.0
    while spent < budget or (calls < least and best < 2):
        start = time.perf_counter()
        answer = work()
        took = time.perf_counter() - start
        best, calls, spent = min(best, took), calls + 1, spent + took
    return answer, best


def race(ours, peers, tolerance=1e-9):
    """Our time, and the name and time of the fastest peer. Every peer must give our answer."""
    ours()
    answer, our_time = best_time(ours)
    times = {}
    for name, peer in peers.items():
        theirs, times[name] = best_time(peer, least=2)
        np.testing.assert_allclose(answer, theirs, rtol=tolerance, atol=tolerance, err_msg=name)
    fastest = min(times, key=times.get)
    return our_time, fastest, times[fastest]


def extra_memory(work):
    """The bytes by which `work` raises this process's resident memory at its peak. Linux only."""
    Path("/proc/self/clear_refs").write_text("5")
    before = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
    work()
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return max(int(peak.split()[1]) * 1024 - before, 0)


def duration(seconds):
    """A time to three digits."""
    unit, scale = ("s", 1) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 0.9995e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def header(*columns):
    """Starts a table."""
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    """Prints a line of a table at once, so that a long run shows its progress."""
    print("|", " | ".join(map(str, cells)), "|")
    sys.stdout.flush()


def race_header():
    header("Work", "rocsolid", "Fastest peer", "Ratio", "Target")


def race_row(work, target, ours, peers, tolerance=1e-9):
    """Runs a race and prints its line, under `race_header`."""
    our_time, name, their_time = race(ours, peers, tolerance)
    ratio = their_time / our_time
    verdict = f"{target}x" + ("" if ratio >= target else ", missed")
    row(work, duration(our_time), f"{name}, {duration(their_time)}", f"{math.floor(10 * ratio) / 10:.1f}x", verdict)
