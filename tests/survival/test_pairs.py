import numpy as np
import pytest

from rocsolid.survival.pairs import weight_outranked


@pytest.mark.parametrize("n_ranks", [1, 2, 8, 9, 64, 65, 5000])
def test_the_weight_outranked_is_that_of_every_pair(path, n_ranks):
    rng, size = np.random.default_rng(n_ranks), 300
    ranks, ends = np.append(rng.integers(0, n_ranks, size - 1), n_ranks - 1), np.sort(rng.integers(0, size + 1, size))
    weights = rng.exponential(size=size) * (rng.random(size) < 0.7)
    shares = (np.sign(ranks[:, None] - ranks) + 1) / 2 * (np.arange(size) < ends[:, None])
    found = weight_outranked(ranks, weights, ends, (n_ranks - 1).bit_length())
    np.testing.assert_allclose(found, shares @ weights, rtol=1e-12, atol=1e-12)
