import numpy as np
import pytest
from scipy import stats

from rocsolid.inference import intervals


@pytest.mark.parametrize("freedom", [np.inf, 7.0, np.full(5, np.inf), np.array([3, np.inf, 9, np.inf, 1])])
def test_quantiles_and_tails_are_those_of_scipy(freedom):
    tails, statistics = np.array([1e-30, 1e-3, 0.025, 0.5, 0.9]), np.array([0, 1.5, 30, np.inf, np.nan])
    np.testing.assert_allclose(intervals.student(tails, freedom), stats.t.isf(tails, freedom), rtol=1e-9, atol=1e-15)
    np.testing.assert_allclose(intervals.student(0.025, freedom), stats.t.isf(0.025, freedom), rtol=1e-9, strict=True)
    np.testing.assert_allclose(intervals.tail_of(statistics, freedom), stats.t.sf(statistics, freedom), rtol=1e-11)
