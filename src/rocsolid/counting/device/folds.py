"""A metric's own term runs on tensors as it stands, in float64, to make the two passes of `counting.folds`."""

import numpy as np
import torch
from torch import Tensor

from rocsolid.arrays import NEGATIVE, POSITIVE, Floats
from rocsolid.counting.device.runs import Merged, rising
from rocsolid.counting.folds import PER_ROW_ABOVE
from rocsolid.counting.keys import Order
from rocsolid.counting.meetings import between
from rocsolid.counting.pulls import pull_of
from rocsolid.counting.tally import Block
from rocsolid.counting.terms import Entry, Share, Term, gradient, kind_and_ratio, pull_summands, summands
from rocsolid.inputs.tensors import fetched


def _before(values: Tensor, start: float) -> Tensor:
    """Returns, for each value, `start` plus the sum of the earlier values."""
    return torch.cat([values.new_full((1,), start), values[:-1]]).cumsum_(dim=0)


class DeviceBlock:
    """A block of one piece that is folded on its device."""

    def __init__(self, entries: Merged, piece: int) -> None:
        self._entries, self._piece = entries, piece

    def on_host(self, order: Order) -> Block:
        """Returns a copy of the entries as a block of arrays."""
        scores, weights, squares = self._entries
        keys, sums = order.keys(fetched(rising(scores, order.direction))), torch.stack(weights, 1).numpy(force=True)
        squared = sums if squares is weights else torch.stack(squares, 1).numpy(force=True)
        return Block(keys, sums, squared, np.array([0, len(keys)]), self._piece)

    def _shares(self, term: Term, given: Floats) -> tuple[Entry, Share]:
        own, (negatives, positives) = given[self._piece], self._entries.weights
        entry = Entry(_before(positives, own[POSITIVE]), _before(negatives, own[NEGATIVE]), positives, negatives)
        # Beside a tensor of flags, a Python float would make float32.
        return entry, term(entry, *torch.as_tensor(own[2:], device="cpu").unbind())

    def sum_terms(self, term: Term, given: Floats, n_sums: int) -> Floats:
        """Makes the first pass, as `folds.sum_terms` does."""
        entry, share = self._shares(term, given)
        columns = share[:n_sums] if n_sums <= PER_ROW_ABOVE.stop else summands(entry, share)
        return torch.stack([column.sum() for column in columns]).numpy(force=True)[None]

    def sum_of_squares(self, term: Term, given: Floats, frame: Floats, added: Floats | None) -> Floats:
        """Makes the second pass, as `second_pass.sum_of_squares` does."""
        share, (*from_here_on, scale) = self._shares(term, given)[1], frame[self._piece].tolist()
        gradients = [
            gradient(here, above, -_before(above, -rest), scale)
            for here, above, rest in zip(share[2:4], share[4:], from_here_on, strict=True)
        ]
        (_, weights, squares), sums = self._entries, []
        for side, of_class in enumerate(gradients):
            sums.append(squares[side] @ of_class**2)
            if added is not None:
                own = torch.as_tensor(added[self._piece, side], device="cpu").unbind()
                pull = pull_of(of_class, weights[1 - side], squares[1 - side], own, not own[1])
                found = pull_summands(of_class, pull, weights[1 - side], own[2])
                sums += [*(summand.sum() for summand in found), of_class[0], of_class[-1]]
        return torch.stack(sums).numpy(force=True).reshape(1, 2, -1)

    def meetings(self) -> Floats:
        """Sums the ratio of the classes' weights where they meet, as `meetings.of_block` does."""
        kinds, ratios = kind_and_ratio(*self._entries.weights, *self._entries.squares)
        logs = ratios.log()
        (across, meet), is_mixed = between(kinds[:-1], logs[:-1], kinds[1:], logs[1:]), kinds == 0
        sums = across.sum() + (logs * is_mixed).sum(), meet.sum() + is_mixed.sum()
        rows = [own.double() for own in (*sums, kinds[0], logs[0], kinds[-1], logs[-1])]
        return torch.stack(rows).numpy(force=True)[:, None]
