import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import rocsolid
from tests.engines.agreement import assert_agree, assert_same, awkward_table, impressions, with_two_swapped

pytestmark = pytest.mark.usefixtures("small_parts")


def frame_of(table, parts):
    import dask.dataframe as dd

    return dd.from_pandas(table.to_pandas(), npartitions=parts)


def lose_the_workers(client):
    client.wait_for_workers(2)
    for pid in client.run(os.getpid).values():
        os.kill(pid, signal.SIGKILL)


def test_a_worker_that_dies_midway_or_afterwards_changes_nothing(client, tmp_path):
    table, mark = awkward_table(), str(tmp_path / "died")

    def die_once(part):
        if part.index[0] > 2000 and not Path(mark).exists():
            Path(mark).touch()
            os._exit(1)
        return part

    frame, expected = frame_of(table, 8), rocsolid.evaluate("y", "s", data=table)
    found = rocsolid.evaluate("y", "s", data=frame.map_partitions(die_once, meta=frame._meta))
    assert Path(mark).exists()
    assert_agree(found, expected, fully=False)
    lose_the_workers(client)
    assert_agree(found, expected, fully=False)


@pytest.mark.parametrize("column", ["s", "y", "w"])
def test_counts_that_are_lost_are_not_made_again_from_other_rows(client, tmp_path, column):
    import dask.dataframe as dd

    path = tmp_path / "rows.csv"
    awkward_table().write_csv(path)
    found = rocsolid.evaluate("y", "s", data=dd.from_map(pd.read_csv, [path]), weight="w")
    with_two_swapped(awkward_table(), column).write_csv(path)
    lose_the_workers(client)
    with pytest.raises(rocsolid.InputError, match="now gives other rows"):
        found.roc_auc()


def test_the_threaded_scheduler_serves_too(client):
    import dask

    table = awkward_table()
    with dask.config.set(scheduler="threads"):
        assert_agree(rocsolid.evaluate("y", "s", data=frame_of(table, 5)), rocsolid.evaluate("y", "s", data=table))


def test_a_worker_that_dies_in_each_pass_of_a_comparison_changes_nothing(client, monkeypatch):
    from rocsolid.engines import dask as dask_engine

    table, computed, passes = impressions(), dask_engine._computed, set()

    def losing_a_worker(tasks, description):
        if description not in passes:
            passes.add(description)
            client.wait_for_workers(2)
            os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
        return computed(tasks, description)

    monkeypatch.setattr(dask_engine, "_computed", losing_a_worker)
    options = {"cluster": "user", "weight": "w"}
    found = rocsolid.compare("y", ["old", "new"], data=frame_of(table, 4), **options)
    expected = rocsolid.compare("y", ["old", "new"], data=table, **options)
    assert_same(found.roc_auc(), expected.roc_auc())
    assert passes == {"Reading", "Sorting", "Measuring"}


def test_a_column_is_not_gathered_silently(client):
    frame = frame_of(awkward_table(), 2)
    for call in (rocsolid.evaluate, lambda y, s: rocsolid.compare(y, {"a": s, "b": s})):
        with pytest.raises(rocsolid.InputError, match="Pass the frame as data="):
            call(frame["y"], frame["s"])


def test_an_evaluation_may_be_the_first_thing_that_dask_computes():
    code = """
import dask.dataframe as dd, rocsolid
frame = dd.from_dict({"y": [0, 1, 0, 1], "s": [1, 2, 3, 4]}, npartitions=2)
print(rocsolid.evaluate("y", "s", data=frame).roc_auc().value, len(frame))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["0.75", "4"]
