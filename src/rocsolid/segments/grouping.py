"""Makes the ranking of an evaluation's rows in groups, on which any metric can then be fitted."""

from dataclasses import replace

import numpy as np

from rocsolid.counting.ranking import Ranking
from rocsolid.inputs.rows import require_weighty_groups
from rocsolid.measures.fit import class_weights
from rocsolid.measures.metric import Context


def with_context_of(whole: Ranking, grouped: Ranking) -> Ranking:
    """Gives a ranking in groups what the caller stated about the whole sample, and checks the groups' weights.

    A stated prevalence is that of all groups together. It fixes one factor on the weight of every negative, so each
    group keeps a prevalence of its own.
    """
    if grouped.is_weighted:
        require_weighty_groups(grouped.tally.totals, grouped.tally.rows)
    per_negative = float(np.ravel(Context.of(whole).negative_weight(*class_weights(whole.tally)))[0])
    return replace(grouped, prevalence=None, per_negative=per_negative, narrow_type=whole.narrow_type)


def n_left_out(whole: Ranking, grouped: Ranking) -> int:
    """Counts the rows of a sample that are in none of its groups."""
    return int(whole.tally.rows.sum()) - int(grouped.tally.rows.sum())
