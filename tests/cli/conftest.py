import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from rocsolid.cli import run

FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
REFERENCE = Path(__file__).parents[2] / "docs" / "commands.md"


@pytest.fixture
def rocsolid(capsys, tmp_path, monkeypatch):
    """Runs a command in a scratch folder, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (run(arguments), *capsys.readouterr())


@pytest.fixture
def answer(rocsolid):
    """Runs a command that must succeed, and gives its JSON."""

    def run_for_json(*arguments):
        status, output, errors = rocsolid(*arguments, "--json")
        assert status == 0, errors
        return json.loads(output)

    return run_for_json


@pytest.fixture
def refusal(rocsolid):
    """Runs a command that must be refused, and gives its message, in which every flag must be one of a command's."""

    def run_for_message(*arguments):
        before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        status, output, errors = rocsolid(*arguments)
        assert (status, output) == (2, ""), errors
        assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        assert set(FLAG.findall(errors)) <= {*FLAG.findall(REFERENCE.read_text()), *arguments}
        return errors

    return run_for_message


@pytest.fixture
def table(rocsolid):
    """Simulated predictions, which are also in data.csv. `new` is clearly better than `old`."""
    rng, size = np.random.default_rng(0), 600
    labels = rng.integers(0, 2, size)
    columns = {
        "id": np.arange(size),
        "y": labels,
        "old": 1 / (1 + np.exp(0.3 - 0.6 * labels - rng.normal(size=size))),
        "new": 1 / (1 + np.exp(1 - 2 * labels - rng.normal(size=size))),
        "site": rng.choice(["a", "b", "c"], size),
        "sex": rng.choice(["f", "m"], size),
        "w": rng.integers(1, 4, size),
        "day": np.datetime64("2024-01-01") + rng.integers(0, 56, size),
    }
    pl.DataFrame(columns).write_csv("data.csv")
    return pl.DataFrame(columns)
