"""Commands on several classes or labels give the same figures for a file that does not fit in memory."""

import polars as pl
import pytest

from tests.engines.test_classes import CLASSES, UNSURE, animals, tagged


@pytest.mark.parametrize(
    "arguments",
    [
        ["eval", *(f"--label={name}" for name in UNSURE), "--ignore=-1", "--drop-missing"],
        ["leaderboard", "--label=y", "--classes=cat,dog,eel", "--fold=part"],
    ],
)
def test_files_that_do_not_fit(answer, monkeypatch, tmp_path, arguments):
    monkeypatch.setattr("rocsolid.engines.budget._LEAST_ROWS", 1)
    tagged(animals(6000)).with_columns(pl.col(CLASSES).round(1)).write_parquet(path := tmp_path / "animals.parquet")
    arguments = [*arguments, str(path), *(f"--score={name}" for name in CLASSES)]
    found, expected = (answer(*arguments, *more) for more in (["--max-memory=1MB"], []))
    found, expected = (own.get("roc_auc") or own["estimates"]["model 1"] for own in (found, expected))
    for figure in ("value", "standard_error"):
        assert found[figure] == pytest.approx(expected[figure], rel=1e-9)
