"""Makes the ranking of an evaluation's rows in groups, on which any metric can then be fitted."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocsolid.counting.ranking import Ranking
from rocsolid.inputs.rows import require_weighty_groups
from rocsolid.measures.fit import class_weights
from rocsolid.measures.metric import Context


def context_of(whole: Ranking) -> dict[str, Any]:
    """Returns the fields by which a ranking in groups takes what the caller stated about the whole sample.

    A stated prevalence is that of all groups together. It fixes one factor on the weight of every negative, so each
    group keeps a prevalence of its own.
    """
    per_negative = float(np.ravel(Context.of(whole).negative_weight(*class_weights(whole.tally)))[0])
    return {"prevalence": None, "per_negative": per_negative, "narrow_type": whole.narrow_type}


def with_context(context: dict[str, Any], grouped: Ranking) -> Ranking:
    """Gives a ranking in groups the `context_of` the whole sample, and checks the groups' weights."""
    if grouped.is_weighted:
        require_weighty_groups(grouped.tally.totals, grouped.tally.rows)
    return replace(grouped, **context)


def with_context_of(whole: Ranking, grouped: Ranking) -> Ranking:
    """Does as `with_context`, given the ranking of the whole sample."""
    return with_context(context_of(whole), grouped)
