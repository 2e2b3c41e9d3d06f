"""A metric that the package does not have, written in one file: Tjur's (2009) coefficient of discrimination."""

import numpy as np

from rocsolid.measures.fit import Fit, ratio
from rocsolid.measures.metric import Metric

SIGNS = np.array([-1.0, 1.0])


class MeanGap(Fit):
    """The mean score of the positives, less that of the negatives."""

    def __init__(self, tally, context):
        scores = tally.order.scores
        sums = tally.map(lambda block: np.add.reduceat(block.weights * scores(block.keys)[:, None], block.starts[:-1]))
        self.tally, self.means = tally, ratio(tally.by_group(np.concatenate(sums)), tally.totals)
        self.value = self.means @ SIGNS

    def gradient(self, factor=1.0):
        tally, scores = self.tally, self.tally.order.scores
        scale = ratio(SIGNS * np.reshape(factor, (-1, 1)), tally.totals)
        means, scale = tally.for_each_piece(self.means), tally.for_each_piece(scale)
        return lambda block: (scores(block.keys)[:, None] - block.for_each_entry(means)) * block.for_each_entry(scale)


TJUR = Metric("tjur", "Tjur's coefficient", MeanGap, least=-1.0, chance=0.0, needs="probabilities")
