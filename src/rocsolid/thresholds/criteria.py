"""The criteria by which a threshold is best, and the checks of their settings."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from rocsolid.arrays import Floats, Numbers
from rocsolid.engines.job import Counted
from rocsolid.errors import InputError, option, position, quoted
from rocsolid.inputs import options
from rocsolid.inputs.amounts import read_amounts
from rocsolid.measures.rates import DISTANCE, RATES, Rate, cost_per_row, f_beta

Name: TypeAlias = Literal["youden", "f1", "f_beta", "mcc", "closest", "cost"]
WithoutSettings: TypeAlias = Literal["youden", "closest", "f1", "mcc"]

_SETTINGS = {"fp_cost": "cost", "fn_cost": "cost", "beta": "f_beta"}
# The square of this setting, in a variance, is still finite.
_MOST = 1e100


class Criterion(NamedTuple):
    """What a threshold is chosen for."""

    merit: Rate
    further: dict[str, Rate]
    """The field of `Rates` that reports it, if no operating point has that anyway."""
    settings: dict[str, Any]
    """The fields of `BestPoint` that say how it was set."""
    row_costs: Floats | None = None
    """What it costs to misjudge each row, where that differs within a class. `merit` then sums those costs."""


def _mcc_or_zero(cells: Numbers) -> Numbers:
    """Flagging all or nothing has no correlation with the labels, and so beats a negative one."""
    return np.nan_to_num(RATES["mcc"].formula(cells))


def _is_column(cost: Any) -> bool:
    return isinstance(cost, str) or hasattr(options.plain(cost), "__len__")


def _number(name: str, value: Any, most: float = _MOST) -> float:
    if options.at_least(name, value, 0) > most:
        raise InputError(
            f"{option(name, value)} is past the limit of {most:g}. Pass a smaller one, as in a larger unit."
        )
    return float(value)


def _row_costs(counted: Counted, fp_cost: Any, fn_cost: Any) -> Floats:
    """Returns the cost of a false positive for each negative, and of a false negative for each positive."""
    sample = counted.ranking.require_sample("A column of costs")
    # A cost is needed for one class only, and a loss is often blank where there was none.
    rows = replace(sample.rows, missing="drop")
    of_negatives, of_positives = (
        read_amounts(cost, "costs", rows, counted.data) if _is_column(cost) else _number(name, cost, _MOST**0.5)
        for name, cost in (("fp_cost", fp_cost), ("fn_cost", fn_cost))
    )
    costs = np.where(sample.is_positive, of_positives, of_negatives)
    if n_missing := np.count_nonzero(np.isnan(costs)):
        first = int(np.isnan(costs).argmax())
        name, cost = ("fn_cost", fn_cost) if sample.is_positive[first] else ("fp_cost", fp_cost)
        row = first if rows.kept is None else int(np.flatnonzero(rows.kept)[first])
        raise InputError(
            f"The cost of an error is missing in {n_missing:,} of the rows, which a threshold cannot leave out. The "
            f"first is at {position(row)}, in {option(name, cost) if isinstance(cost, str) else option(name)}. "
            "Fill it in, or remove those rows."
        )
    return costs


def _least_cost(counted: Counted, **given: Any) -> Criterion:
    if any(cost is None for cost in given.values()):
        raise InputError(
            f"The least cost needs both {option('fp_cost')} and {option('fn_cost')}. "
            "Pass what one false positive and one false negative cost."
        )
    row_costs = _row_costs(counted, **given) if any(map(_is_column, given.values())) else None
    costs: dict[str, Any] = {
        name: (cost if isinstance(cost, str) else "") if _is_column(cost) else _number(name, cost)
        for name, cost in given.items()
    }
    if not (any(costs.values()) if row_costs is None else row_costs.any()):
        raise InputError("Both costs are 0, so every threshold is as good as any. Pass a cost above 0.")
    if row_costs is not None:
        return Criterion(cost_per_row(1.0, 1.0), {}, costs, row_costs)
    return Criterion(merit := cost_per_row(**costs), {"cost": merit}, costs)


def criterion_of(counted: Counted, name: str, **given: Any) -> Criterion:
    """Checks the name of a criterion and its settings. A cost may be a column of the counted rows."""
    options.one_of("criterion", name, get_args(Name))
    for setting, owner in _SETTINGS.items():
        if given[setting] is not None and name != owner:
            raise InputError(
                f"The criterion {quoted(name)} takes no {option(setting)}. Choose the criterion {quoted(owner)}."
            )
    match name:
        case "cost":
            return _least_cost(counted, fp_cost=given["fp_cost"], fn_cost=given["fn_cost"])
        case "f_beta":
            if given["beta"] is None or not (beta := _number("beta", given["beta"], 1e6)):
                raise InputError(f"F-beta needs a {option('beta')} above 0. Pass 2 to count recall twice as much.")
            return Criterion(f_beta(beta), {"f_beta": f_beta(beta)}, {"beta": beta})
        case "closest":
            return Criterion(DISTANCE, {"distance": DISTANCE}, {})
        case "mcc":
            return Criterion(RATES[name]._replace(formula=_mcc_or_zero), {}, {})
        case _:
            return Criterion(RATES[name], {}, {})
