"""Every result as LaTeX and as a flat dict of numbers."""

import math
import re

import numpy as np
import pytest

import rocsolid
from tests.display.results import AWKWARD, KINDS, result, rows


def all_results(names):
    evaluation, comparison, breakdown = (result(kind, names) for kind in ("evaluation", "comparison", "breakdown"))
    return [
        *(result(kind, names) for kind in KINDS),
        *(getattr(evaluation, call)() for call in ("roc_auc", "pairs", "mann_whitney", "best", "calibration")),
        *(breakdown.mean(), breakdown.cross(), comparison.roc_auc(), comparison.by(np.arange(600) % 2)),
        *(rocsolid.gate(comparison.roc_auc()), rocsolid.sample_size(0.75)),
    ]


@pytest.fixture(scope="module")
def awkward_results():
    return all_results([*AWKWARD, r"\input{x} ~^#", "[1] a/../b"])


def test_latex_has_only_its_own_commands_and_whole_rows(awkward_results):
    own = r"\\(begin|end)\{tabular\}|\\hline|\\text(bf|backslash|ascii\w+|less|greater|bar)|\\emph|\\\\|\\[&%$#_{}]"
    for found in awkward_results:
        latex = found.to_latex()
        rest = re.sub(own, "", latex)
        assert any(map(str.isdigit, rest))
        assert not re.search(r"[\\%$#_^~<>|\x00]|^[\[*]", rest, re.MULTILINE)
        assert rest.count("{") == rest.count("}")
        for columns, body in re.findall(r"\\begin\{tabular\}\{(\w+)\}\n(.*?)\\end\{tabular\}", latex, re.DOTALL):
            lines = [line for line in body.splitlines() if line != r"\hline"]
            assert {re.sub(own, "", line).count("&") for line in lines} == {len(columns) - 1}


def test_latex_shows_a_table_with_the_names_as_text():
    labels, scores = [0, 1, 0, 1] * 2, [1, 2, 3, 4, 1, 3, 2, 4]
    latex = rocsolid.evaluate(labels, scores).by(["R&D_1"] * 4 + ["[50%]--"] * 4).to_latex()
    assert r"\begin{tabular}{lrrrrrr}" in latex
    assert r"R\&D\_1 & 2 & 2 & 50.0\% & 0.7500 &" in latex
    assert r"{[}50\%{]}-{}- & 2 & 2 & 50.0\% & 1.0000 &" in latex


def test_a_flat_dict_has_finite_floats_under_names_that_a_tracker_accepts(awkward_results):
    for found in awkward_results:
        flat = found.to_flat_dict()
        assert flat
        assert all(type(value) is float and math.isfinite(value) for value in flat.values())
        assert all(re.fullmatch(r"[\w -]+(\.[\w -]+)*", name) and len(name) <= 250 for name in flat)


def test_a_flat_dict_names_each_figure_and_row():
    evaluation, comparison, multiclass, breakdown, monitor = map(result, KINDS)
    auc, flat = evaluation.roc_auc(), evaluation.to_flat_dict()
    assert (flat["roc_auc"], flat["roc_auc.low"], flat["n_positive"]) == (auc.value, auc.low, evaluation.n_positive)
    assert auc.to_flat_dict()["value"] == auc.value
    assert comparison.to_flat_dict()["roc_auc.differences.b"] == comparison.roc_auc().differences["b"].value
    assert multiclass.to_flat_dict()["table.c.roc_auc"] == multiclass.table["roc_auc"][2]
    assert breakdown.to_flat_dict()["segments.b.roc_auc"] == breakdown.table["roc_auc"][1]
    assert monitor.to_flat_dict()["periods.2026-01-12.roc_auc"] == monitor.table["roc_auc"][1]
    within = comparison.by(np.arange(600) % 2)
    assert within.to_flat_dict()["segments.1.c.difference"] == within.table["difference"][3]


def test_a_flat_dict_leaves_out_labels_and_what_is_unknown():
    flat = rocsolid.evaluate([0, 1], [1, 2]).to_flat_dict()
    assert flat["roc_auc"] == 1
    assert not {"roc_auc.low", "positive", "negative", "n_clusters"} & flat.keys()


def test_names_that_differ_only_in_symbols_or_late_keep_their_own_figures():
    names = ["a.b", "a_b", "a/b", "a_b_2", "", "?", "x" * 99, "x" * 100]
    breakdown = rocsolid.evaluate(*rows()).by(names * 75)
    flat, areas = breakdown.to_flat_dict(), dict(breakdown.table.select("segment", "roc_auc").rows())
    assert sorted(value for name, value in flat.items() if name.endswith(".roc_auc")) == sorted(areas.values())
    assert (flat["segments.a_b.roc_auc"], flat["segments.a_b_2.roc_auc"]) == (areas["a_b"], areas["a_b_2"])


@pytest.mark.parametrize("name", ["baseline", "value", "model"])
def test_a_model_may_have_the_name_of_a_field(name):
    comparison = result("comparison", ["a", name])
    assert comparison.to_flat_dict()[f"roc_auc.estimates.{name}"] == comparison[name].roc_auc().value
