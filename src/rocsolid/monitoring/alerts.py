"""Raises alerts by one-sided tests of the latest periods against a reference, under one budget for a whole run.

After each period, the last 1, 2, 4, ... periods are each tested as one. The chance of a false alert is shared out in
advance among those windows and among all periods to come, so it holds however long the run, and no alert depends on
later data.
"""

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.monitoring.history import History
from rocsolid.monitoring.levels import Level, shortfall

WINDOWS = (1, 2, 4, 8, 16, 32)
# The windows overlap, so that on normal noise they raise no more false alerts than this many independent tests.
_TESTS_A_PERIOD = 4
# Half of the chance of a false alert is spent on this many first periods.
_HALF_SPENT = 20
# A period this many standard errors better than a level that raised an alert shows that the drop is over.
_RECOVERED = 2.5


def alert_windows(history: History, reference: Level, confidence_level: float) -> Ints:
    """Returns, for each period, the number of latest periods that show a worsening most clearly, or 0 for no alert."""
    from scipy.special import ndtri

    turns = np.arange(1, history.n_periods + 1)
    if not len(turns):
        return turns
    spent = _HALF_SPENT / ((turns + _HALF_SPENT) * (turns + _HALF_SPENT - 1))
    n_tests = np.minimum(np.searchsorted(WINDOWS, turns) + 1, _TESTS_A_PERIOD)
    critical = -ndtri((1 - confidence_level) * spent / n_tests)
    levels = [history.levels(window) for window in WINDOWS]
    excess = np.column_stack([shortfall(level, reference) - critical for level in levels])
    return _until_recovery(excess, levels, reference)


def _until_recovery(excess: Floats, levels: list[Level], reference: Level) -> Ints:
    """Picks each alert's window. Long ones remember a drop that is over, so none reaches back past a recovery."""
    found, own = np.zeros(len(excess), np.int64), levels[0]
    start, dropped = 0, None
    for turn in np.flatnonzero(excess.max(axis=1) > 0).tolist():
        latest = own.at(turn)
        loss = latest.loss_against(reference)
        if dropped and 2 * loss < dropped.loss_against(reference) and shortfall(dropped, latest) > _RECOVERED:
            start, dropped = turn, None
        lengths = np.minimum(WINDOWS, turn + 1)
        best = np.where(lengths <= turn + 1 - start, excess[turn], -np.inf).argmax()
        if excess[turn, best] > 0 and loss > 0:
            found[turn], dropped = lengths[best], levels[best].at(turn)
    return found
