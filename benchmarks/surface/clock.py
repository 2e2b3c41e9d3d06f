"""Times lines beside their peers, and checks the answers."""

import math
from functools import partial
from typing import NamedTuple

from benchmarks import data
from benchmarks.surface.line import Beside
from benchmarks.timing import best_time, check
from rocsolid import metrics

LARGE = 1_000_000
"""From here up, overheads no longer decide which peer is the fastest."""


class Timing(NamedTuple):
    ours: float
    others: dict[str, float]

    @property
    def fastest(self):
        """The name and time of the fastest of the others."""
        return min(self.others.items(), key=lambda item: item[1])

    def contenders(self):
        """Those worth running on more rows: not half as fast as another, nor slow and far behind us."""
        limit = min(2 * self.fastest[1], max(2.0, 4 * self.ours)) if self.others else 0
        return {name for name, took in self.others.items() if took <= limit}


def warm_up():
    """Changes over to the compiled kernels, as a process does after some millions of rows."""
    metrics.roc_auc_score(*data.binormal(3 * LARGE))


def timing(line, rows, earlier, known):
    """`earlier` has the line's timings of fewer rows. `known` keeps the others' runs, for lines that share them."""
    given = line.given(rows)
    calls = line.others(*given)
    for size, smaller in earlier.items():
        if size >= LARGE and line.beside in (Beside.PEER, Beside.BARE):
            calls = {name: call for name, call in calls.items() if name in smaller.contenders()}
    answer, our_time = best_time(partial(line.ours, *given), budget=0.1, least=2, slow=math.inf)
    times = {}
    for name, call in calls.items():
        theirs, times[name] = _run(line, name, call, known)
        if answer is not None or line.beside is not Beside.YARDSTICK:
            check(answer, theirs, name, rows**-0.5 if line.is_approximate else 1e-9)
    return Timing(our_time, times)


def _run(line, name, call, known):
    # Every yardstick has the same labels and scores, whatever else its line is given.
    key = (line.others, name, None if line.beside is Beside.YARDSTICK else line.given)
    if key not in known:
        is_ours = line.beside in (Beside.ARRAYS, Beside.CONVERSION)
        known[key] = best_time(call, budget=0.1 if is_ours else 0.05, least=2, slow=math.inf if is_ours else 0.5)
    return known[key]
