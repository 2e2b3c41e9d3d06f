"""The ads guide's gate gives the decision that it gives in memory, on each engine that the guide shows."""

import re
from pathlib import Path

import pytest

import rocsolid
from tests.engines.agreement import assert_same

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("word", "fixture"), [("dask", "client"), ("spark", "spark"), ("duckdb", None)])
def test_the_guide_gates_a_model(request, monkeypatch, word, fixture):
    monkeypatch.chdir(ROOT)
    names = {"rocsolid": rocsolid, word: request.getfixturevalue(fixture) if fixture else pytest.importorskip(word)}
    function, *uses = re.findall(r"```python\n(.*?)```", Path("docs/guides/ads.md").read_text(), re.DOTALL)
    exec(function + next(code for code in uses if word in code), names)
    assert names["decision"].outcome == "passed"
    assert_same(names["decision"], names["gate_new_model"](rocsolid.read("examples/impressions")))
