"""Times lines beside their peers, and checks the answers."""

import math
from functools import partial
from typing import NamedTuple

from benchmarks.surface.line import Beside
from benchmarks.timing import best_time, check

LARGE = 1_000_000
"""From here up, overheads no longer decide which peer is the fastest."""


class Timing(NamedTuple):
    ours: float
    others: dict[str, float]
    disagreements: dict[str, str]
    """Those whose answer is not ours, and how it differs. Their times do not count."""

    @property
    def fastest(self):
        """The name and time of the fastest of the others."""
        return min(self.others.items(), key=lambda item: item[1])

    def contenders(self):
        """Those worth running on more rows. The further ahead we are, the less it matters who comes second."""
        if not self.others:
            return set()
        least = self.fastest[1]
        if least > max(0.5, 4 * self.ours):
            return set()
        limit = least if least > 10 * self.ours else 3 * least
        return {name for name, took in self.others.items() if took <= limit}


def timing(line, rows, earlier, known):
    """`earlier` has the line's timings of fewer rows. `known` keeps the others' runs, for lines that share them."""
    given = line.given(rows)
    calls = line.others(*given)
    for size, smaller in earlier.items():
        if size >= LARGE and line.beside in (Beside.PEER, Beside.BARE):
            calls = {name: call for name, call in calls.items() if name in smaller.contenders()}
    answer, our_time = _best(partial(line.ours, *given), slow=1.0 if line.command else math.inf)
    found = Timing(our_time, {}, {})
    for name, call in calls.items():
        theirs, took = _shared_run(line, name, call, known)
        try:
            if answer is not None or line.beside is not Beside.YARDSTICK:
                check(answer, theirs, name, rows**-0.5 if line.is_approximate else 1e-9)
            found.others[name] = took
        except AssertionError as error:
            found.disagreements[name] = " ".join(str(error).split())[:300]
    return found


def _best(work, slow):
    """The first calls may load kernels or touch new memory, so others follow unless it takes `slow` seconds."""
    answer, first = best_time(work, budget=0, least=1)
    return answer, first if first > slow else min(first, best_time(work, budget=0.05, least=1 if first > 2 else 3)[1])


def _shared_run(line, name, call, known):
    # Every yardstick has the same labels and scores, whatever else its line is given.
    key = (line.others, name, None if line.beside is Beside.YARDSTICK else line.given)
    if key not in known:
        known[key] = _best(call, slow=math.inf if line.beside in (Beside.ARRAYS, Beside.CONVERSION) else 0.5)
    return known[key]
