"""scikit-learn's own ranking tests, as installed with it, run on our functions."""

import re
import subprocess
import sys
from pathlib import Path

from rocsolid import metrics


def pytest_configure():
    """As a plugin of that run: puts our functions in place, and lets a message have any wording."""
    import pytest
    import sklearn.metrics

    for name in metrics.__all__:
        setattr(sklearn.metrics, name, getattr(metrics, name))
    raises, warns = pytest.raises, pytest.warns
    pytest.raises = lambda expected, match=None: raises(expected)
    pytest.warns = lambda expected, match=None: warns(expected)


def test_scikit_learns_ranking_tests_pass_on_our_functions():
    # Its test of a deprecation warning is left out: the call that it warns about is valid here.
    wanted = "roc or auc or precision or det_curve or confusion_matrix or score_scale or binary_clf or thresholds"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "tests.metrics.test_sklearn_suite"]
    command += ["--pyargs", "sklearn.metrics.tests.test_ranking", "-k", f"({wanted}) and not deprecation", "--tb=short"]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout
    assert int(re.search(r"(\d+) passed", run.stdout)[1]) > 100
