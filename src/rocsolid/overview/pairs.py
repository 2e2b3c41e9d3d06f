"""The positive-negative pairs behind the AUC, counted in a tally of one group."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rocsolid.arrays import NEGATIVE, POSITIVE
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.running import flagged_in
from rocsolid.counting.tally import Block, Tally
from rocsolid.display.document import Document, Facts
from rocsolid.display.result import Result


@dataclass(frozen=True, repr=False)
class Pairs(Result):
    """The positive-negative pairs that are in the right order, tied, and in the wrong order."""

    concordant: float
    tied: float
    discordant: float
    u: float
    """Mann-Whitney's U: the concordant pairs and half of the tied ones."""

    def describe(self) -> Document:
        """Returns the three counts, and U."""
        counts = {"Concordant": self.concordant, "Tied": self.tied, "Discordant": self.discordant, "U": self.u}
        return [Facts([(name, f"{count:,}") for name, count in counts.items()])]


def pairs(ranking: Ranking) -> Pairs:
    """Returns the pairs of a ranking: exact integers, or with weights the sums of their products."""
    ranking.require_exact("pairs()")
    counts = count_pairs(ranking.tally, whole=not ranking.is_weighted)
    if ranking.is_weighted:
        counts = tuple(count * ranking.weight_unit * ranking.weight_unit for count in counts)
    concordant, tied, discordant = counts
    u = concordant + (tied // 2 if not ranking.is_weighted and tied % 2 == 0 else tied / 2)
    return Pairs(concordant, tied, discordant, u)


def count_pairs(tally: Tally, *, whole: bool) -> tuple[Any, Any, Any]:
    """Counts the concordant, tied and discordant pairs, in exact Python integers if the weights are `whole`."""
    above, ends, n_pairs = tally.above, tally.ends, tally.totals.prod()

    def count(block: Block) -> list[Any]:
        here, flagged = block.weights.T, flagged_in(block, above, ends).T
        if whole and n_pairs >= 2**53:
            kind = np.int64 if n_pairs < 2**62 else object
            here, flagged = (sums.astype(np.int64).astype(kind, copy=False) for sums in (here, flagged))
        (negatives, positives), (fp, tp) = here, flagged
        factors = ((tp - positives, negatives), (positives, negatives), (positives, fp - negatives))
        return [max((int if whole else float)(np.einsum("i,i", *pair)), 0) for pair in factors]

    concordant, tied, discordant = map(sum, zip(*tally.map(count), strict=True))
    return concordant, tied, discordant


def rank_variance(tally: Tally) -> float:
    """Returns the variance of Mann-Whitney's U when the classes are alike, allowing for ties (Lehmann, 1975)."""
    size, n_pairs = float(tally.totals.sum()), float(tally.totals.prod())
    if tally.pieces.entries.sum() == size:
        return n_pairs * (size + 1) / 12

    def spread(block: Block) -> float:
        tied = block.weights[:, NEGATIVE] + block.weights[:, POSITIVE]
        return float((tied * (size - tied) * (size + tied)).sum())

    return n_pairs * sum(tally.map(spread)) / (12 * size * (size - 1))
