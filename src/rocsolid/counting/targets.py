"""The target of a function of `rocsolid.metrics` is counted where its scores are, on the host or on a device."""

from typing import Any

from rocsolid.arrays import NEGATIVE
from rocsolid.counting.count import tally_of
from rocsolid.counting.tally import Tally
from rocsolid.inputs.targets import DeviceTarget, Target


def tally_of_target(target: Target, positive: Any, *, areas_only: bool = False) -> Tally:
    """Returns the tally of one label against the others. With `areas_only`, it may be a reduced tally."""
    is_positive = target.is_class(positive)
    if not isinstance(target, DeviceTarget):
        return tally_of(target.sample(is_positive), merges=(NEGATIVE,) if areas_only else ())
    from rocsolid.counting.device import runs, tally

    found = target.on_device
    rows = runs.Tensors(*map(found.in_use, (is_positive, found.scores, found.weight)))
    return tally.tally_of(rows, areas_only=areas_only)
