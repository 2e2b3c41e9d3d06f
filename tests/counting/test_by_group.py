import numpy as np
import pytest

from rocsolid.counting.by_group import GroupedRows
from rocsolid.counting.count import tally_of
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Sample


@pytest.mark.parametrize("n_groups", [1, 257, 70_000])
@pytest.mark.parametrize(
    ("dtype", "direction"), [(np.float64, "higher"), (np.float32, "lower"), (np.int64, "higher"), (np.uint64, "lower")]
)
def test_shelves_give_the_same_tally_as_the_general_count(n_groups, dtype, direction):
    rng, rows = np.random.default_rng(0), 250_000
    scores = rng.integers(-300, 300, rows).astype(dtype)
    groups = rng.permutation(np.append(np.arange(n_groups), rng.geometric(0.01, rows - n_groups) % n_groups))
    sample = Sample(rng.random(rows) < 0.3, scores, Rows((rows,)), direction)
    found, expected = GroupedRows(sample, groups), tally_of(sample, groups)
    np.testing.assert_equal(found.whole()[:3], expected.whole()[:3])
    np.testing.assert_equal(found.rows, expected.rows)
    np.testing.assert_equal(found.pieces.first_key, expected.pieces.first_key[expected.group_starts[:-1]])
