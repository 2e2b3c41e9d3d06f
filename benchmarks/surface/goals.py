"""The three goals of speed, and a line's misses of them."""

from itertools import pairwise
from typing import NamedTuple

from benchmarks.surface.line import Beside
from benchmarks.timing import duration

LEAST_LEAD = 2
MOST_COST = {Beside.ARRAYS: 2, Beside.CONVERSION: 1.5}
LEAST_ROWS_FOR_COST = 10_000
MOST_GROWTH = 13
# Below this, pages and fixed buffers hide how memory grows.
_LEAST_BYTES = 4e6


class Standing(NamedTuple):
    shortfall: float
    """The factor by which the goal is missed."""
    goal: str
    found: str


def speed(line, timings):
    """How a line stands to its goal at each size. A shortfall of 1 or less meets it."""
    for rows, timing in timings.items():
        if line.beside is Beside.YARDSTICK or not timing.others:
            continue
        name, took = timing.fastest
        found = f"{rows:,} rows: {duration(timing.ours)}, {name} {duration(took)}"
        if line.beside not in MOST_COST:
            yield Standing(LEAST_LEAD * timing.ours / took, f"{LEAST_LEAD}x the peer", found)
        elif rows >= LEAST_ROWS_FOR_COST:
            most = MOST_COST[line.beside]
            yield Standing(timing.ours / took / most, f"within {most}x", found)


def growth(timings, peaks):
    """How time and memory grow between the two largest sizes, if they are ten times apart."""
    for small, large in pairwise(peaks):
        if large != 10 * small:
            continue
        before, after, step = timings[small].ours, timings[large].ours, f"{small:,} to {large:,} rows"
        yield Standing(
            after / before / MOST_GROWTH, f"{MOST_GROWTH}x the time", f"{step}: {duration(before)} to {duration(after)}"
        )
        yield Standing(
            peaks[large] / max(peaks[small], _LEAST_BYTES) / MOST_GROWTH,
            f"{MOST_GROWTH}x the memory",
            f"{step}: {peaks[small] / 1e6:.0f} to {peaks[large] / 1e6:.0f} MB",
        )


def missed(candidates):
    """One miss for each goal: its worst shortfall, and all its cases."""
    misses = [each for each in candidates if each.shortfall > 1]
    for goal in dict.fromkeys(miss.goal for miss in misses):
        own = [miss for miss in misses if miss.goal == goal]
        yield Standing(max(miss.shortfall for miss in own), goal, "; ".join(miss.found for miss in own))
