"""The area under the ROC curve, and the Gini coefficient."""

from rocsolid.arrays import BOTH_CLASSES
from rocsolid.counting.tally import Tally
from rocsolid.counting.terms import Entry, Share
from rocsolid.measures.fit import Fit, Rescaled, TermFit
from rocsolid.measures.metric import Context, Metric
from rocsolid.runtime.jit import portable


@portable
def pairs_won(entry: Entry) -> Share:
    """Counts the pairs that this entry's negatives lose, out of those and the pairs that its positives lose."""
    tp, fp, positives, negatives = entry
    half_positives, half_negatives = 0.5 * positives, 0.5 * negatives
    won, lost = negatives * (tp + half_positives), positives * (fp + half_negatives)
    return Share(won, won + lost, -half_positives, half_negatives, -positives, negatives)


def _auc(tally: Tally, _: Context) -> Fit:
    return TermFit(tally, pairs_won, merges=BOTH_CLASSES)


def _gini(tally: Tally, context: Context) -> Fit:
    return Rescaled(_auc(tally, context), 2.0, -1.0)


ROC_AUC = Metric(
    "roc_auc",
    "ROC AUC",
    _auc,
    chance=0.5,
    merges=BOTH_CLASSES,
    is_unbiased=True,
    is_mean_over_pairs=True,
    is_even_in_runs=True,
)
"""The share of positive-negative pairs that are in the right order, where a tie counts one half (Bamber, 1975)."""

GINI = ROC_AUC._replace(name="gini", title="Gini", measure=_gini, least=-1.0, chance=0.0)
"""Twice the AUC less 1, which is also called the accuracy ratio and Somers' D."""
