"""What must hold for a process as a whole: imports, the compile policy, threads, forks and caches."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
import sklearn.metrics

from rocsolid import metrics
from rocsolid.runtime import threads
from tests.oracles import binormal


def run(script, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "ROCSOLID_KERNELS"}
    command = [sys.executable, "-c", textwrap.dedent(script)]
    return subprocess.run(
        command, env=inherited | environment, capture_output=True, text=True, timeout=120, check=True
    ).stdout


def test_a_small_job_loads_nothing_heavy():
    loaded = run("""
        import sys, rocsolid
        labels, scores = [0, 1] * 500, list(range(1000))
        rocsolid.metrics.roc_auc_score(labels, scores), rocsolid.evaluate(labels, scores).roc_auc()
        str(rocsolid.compare(labels, [scores, scores[::-1]]).roc_auc())
        print(*{"numba", "scipy", "polars", "pandas", "torch", "matplotlib", "sklearn", "numpy"} & set(sys.modules))
    """)
    assert loaded.split() == ["numpy"]


def test_a_plain_area_imports_no_reader_of_other_input():
    loaded = run("""
        import sys, numpy as np
        before = set(sys.modules)
        from rocsolid.metrics import roc_auc_score
        assert roc_auc_score(np.arange(1_000_000) % 2, np.arange(1_000_000.0)) == 0.500001
        print(*set(sys.modules) - before)
    """).split()
    assert {name for name in loaded if name.startswith("rocsolid.inputs.")} == {"rocsolid.inputs.distinct"}
    assert not {f"rocsolid.counting.{name}" for name in ("knots", "pulls", "second_pass")} & set(loaded)
    assert not {"numba", "numpy.ma", "dataclasses", "logging", "pathlib", "json"} & set(loaded)


RUNNING_TOTALS = """
    import sys, numpy as np
    from rocsolid.counting import running, tally
    weights = np.ones((100_000, 2))
    block = tally.Block(np.arange(100_000), weights, weights, np.array([0, 100_000]), 0)
    def is_compiled():
        found = running.flagged_in(block, np.zeros((1, 2)), np.full((1, 2), 100_000.0))
        assert found[-1, 0] == 100_000
        return found.flags.f_contiguous
    loaded_at = None
    for call in range(1, 5000):
        if is_compiled():
            break
        loaded_at = loaded_at or ("numba" in sys.modules and call)
    print(loaded_at or call, call)
"""


def test_a_kernel_is_loaded_and_compiled_only_once_it_would_have_saved_its_price(tmp_path):
    (loaded, compiled), later = (
        list(map(int, run(RUNNING_TOTALS, NUMBA_CACHE_DIR=str(tmp_path)).split())) for _ in "12"
    )
    assert 1000 < loaded < compiled - 500 < 4000
    assert later == [loaded, loaded]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_counts_with_threads_of_its_own():
    status = run(
        """
        import os, signal, threading, numpy as np
        from rocsolid import metrics
        from rocsolid.runtime import threads
        labels, scores = np.arange(1_000_000) % 2, np.arange(1_000_000.0)
        metrics.roc_auc_score(labels, scores)
        if not os.fork():
            signal.alarm(60)
            is_right = metrics.roc_auc_score(labels, scores) == 0.500001
            os._exit(0 if is_right and threading.active_count() >= min(threads.available(), 2) else 1)
        print(os.wait()[1])
        """,
        ROCSOLID_KERNELS="always",
    )
    assert int(status) == 0


def test_kernels_work_with_no_folder_for_their_cache():
    found = run(
        """
        import sys, rocsolid
        print(rocsolid.evaluate([0, 1, 0, 1], [1.0, 2.0, 3.0, 4.0]).pairs().u, "numba" in sys.modules)
        """,
        ROCSOLID_KERNELS="always",
        NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator",
        NUMBA_CACHE_DIR=os.path.join(os.devnull, "cache"),  # noqa: PTH118
    )
    assert found.split() == ["3", "True"]


def test_kernels_work_when_their_cache_cannot_be_written(tmp_path):
    found = run(
        """
        import resource, signal
        import rocsolid
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        print(rocsolid.evaluate([0, 1, 0, 1], [1.0, 2.0, 3.0, 4.0]).pairs().u)
        """,
        ROCSOLID_KERNELS="always",
        NUMBA_CACHE_DIR=str(tmp_path),
        PYTHONDONTWRITEBYTECODE="1",  # The limit would cut short the bytecode that other processes read.
    )
    assert found.split() == ["3"]


FOLD = """
    import numpy as np
    from rocsolid.counting.reduced import add_cells
    sums = np.zeros(2)
    add_cells(np.array([[1, 0]]), np.array([5.0, 7.0]), sums)
    print(*sums)
"""


@pytest.mark.parametrize(("files", "share_left"), [("*.nbi", 0), ("*.nbc", 0.5)])
def test_a_damaged_cache_costs_only_time_and_is_then_mended(tmp_path, files, share_left):
    run(FOLD, ROCSOLID_KERNELS="always", NUMBA_CACHE_DIR=str(tmp_path))
    (damaged,) = tmp_path.rglob(files)
    damaged.write_bytes(damaged.read_bytes()[: int(share_left * damaged.stat().st_size)])
    assert [run(FOLD, ROCSOLID_KERNELS="always", NUMBA_CACHE_DIR=str(tmp_path)).split() for _ in range(2)] == [
        ["7.0", "5.0"]
    ] * 2
    assert "data loaded" in run(FOLD, ROCSOLID_KERNELS="always", NUMBA_CACHE_DIR=str(tmp_path), NUMBA_DEBUG_CACHE="1")


@pytest.mark.parametrize("policy", ["always", ""])
def test_numpy_counts_where_the_compiler_is_turned_off(policy):
    script = """
        import numpy as np, rocsolid
        print(rocsolid.metrics.roc_auc_score(np.arange(2_500_000) % 2, np.arange(2_500_000.0)))
    """
    assert float(run(script, NUMBA_DISABLE_JIT="1", ROCSOLID_KERNELS=policy)) == 0.5000004


def test_calls_from_many_threads_do_not_disturb_each_other(path):
    samples = [binormal(rows, seed=rows) for rows in [50, 3_000, 250_000, 70, 260_000, 9_000] * 2]
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda sample: metrics.roc_auc_score(*sample), samples))
    assert found == pytest.approx([sklearn.metrics.roc_auc_score(*sample) for sample in samples], rel=1e-12)


def test_omp_num_threads_caps_the_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads.available() == 1
    assert threads.shares(10**7) == [slice(0, 10**7)]


def test_an_error_in_any_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        threads.parallel_map(lambda item: 1 / item, [3, 2, 1, 0, 5])
