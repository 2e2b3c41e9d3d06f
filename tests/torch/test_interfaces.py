"""A tensor gives the answer of the same numbers in an array, through every interface."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given

from rocsolid import InputError, evaluate, evaluate_multiclass, evaluate_multilabel, metrics
from rocsolid.inputs.targets import read_target
from tests.oracles import binormal, pair_counts, samples, share_of_pairs_won

TYPES = [torch.float64, torch.float32, torch.float16, torch.bfloat16, torch.int64, torch.int8, torch.uint8, torch.bool]


def as_array(tensor):
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)


def assert_same(found, expected):
    if hasattr(expected, "to_dicts") or hasattr(expected, "to_dict"):
        found, expected = (
            each.to_dicts() if hasattr(each, "to_dicts") else each.to_dict() for each in (found, expected)
        )
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        found, expected = list(found.values()), list(expected.values())
    if isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif expected is None or isinstance(expected, str):
        assert found == expected
    else:
        assert found == pytest.approx(expected, rel=1e-8, abs=1e-11, nan_ok=True)


def extras(size=400):
    rng = np.random.default_rng(1)
    return {"weight": rng.exponential(size=size) * (rng.random(size) > 0.1), "count": rng.integers(0, 4, size)}


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_any_type_and_stride_is_counted_exactly(anywhere, dtype, direction):
    labels, scores = binormal(400)
    scores = scores > 0.5 if dtype == torch.bool else scores if dtype.is_floating_point else (20 * scores).clip(0, 127)
    tensor = anywhere(np.repeat(scores, 2), dtype).requires_grad_(dtype.is_floating_point)[::2]
    found, numbers = evaluate(anywhere(labels), tensor, direction=direction), as_array(tensor)
    pairs = found.pairs()
    assert (pairs.concordant, pairs.tied, pairs.discordant)[:: 1 if direction == "higher" else -1] == pair_counts(
        labels, numbers
    )
    assert found.sweep().equals(evaluate(labels, numbers, direction=direction).sweep())
    assert metrics.roc_auc_score(anywhere(labels), tensor) == pytest.approx(
        share_of_pairs_won(labels, numbers), abs=1e-14
    )
    assert metrics.precision_recall_curve(labels, tensor)[2].dtype == numbers.dtype


@given(samples())
def test_awkward_scores_tie_only_when_equal(on_device, sample):
    found = evaluate(*map(on_device, sample))
    assert found.roc_auc(method="delong").value == pytest.approx(share_of_pairs_won(*sample), abs=1e-14)
    assert found.sweep().equals(evaluate(*sample).sweep())


CALLS = {
    "summary": lambda ev: ev.summary(),
    "partial": lambda ev: [ev.partial_auc(fpr=(0.1, 0.3)), ev.partial_auc(tpr=(0.7, 1))],
    "points": lambda ev: [ev.at(threshold=0.6), ev.at(max_fpr=0.1), ev.best(n_resamples=50)],
    "bootstrap": lambda ev: ev.roc_auc(method="bootstrap", n_resamples=50),
    "calibration": lambda ev: ev.calibration(),
    "rows": lambda ev: [ev.influence(), ev.by(np.arange(400) % 3).table],
    "pickle": lambda ev: pickle.loads(pickle.dumps(ev)).influence(),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("roles", [(), ("weight",), ("count",), ("weight", "count")])
def test_every_call_agrees_with_arrays(on_device, call, roles):
    labels, scores = binormal(400)
    scores, given = (1 / (1 + np.exp(-scores))).round(3), {role: extras()[role] for role in roles}
    scores[5] = np.nan
    tensors = [on_device(values) for values in (labels, scores, *given.values())]
    found = evaluate(*tensors[:2], missing="drop", **dict(zip(roles, tensors[2:], strict=True)))
    for tensor in tensors:
        tensor.zero_()
    assert_same(CALLS[call](found), CALLS[call](evaluate(labels, scores, missing="drop", **given)))


def test_an_area_brings_only_sums_to_the_host_and_its_pickle_no_tensor(on_device):
    labels, scores, weight = map(on_device, (*binormal(400), extras()["weight"]))
    found = evaluate(labels, scores, weight=weight)
    found.roc_auc()
    metrics.roc_auc_score(labels, scores)
    metrics.average_precision_score(labels, scores, sample_weight=weight)
    assert 0 < max(on_device.watch.fetched) < 20
    assert b"torch" not in pickle.dumps(found)


@pytest.mark.parametrize("prevalence", [0.02, 0.4, 0.98])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int64])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_functions_of_metrics_agree_with_arrays(on_device, prevalence, dtype, weighted):
    labels, scores = binormal(1000, prevalence)
    tensor, weight = on_device((40 * scores).round(), dtype), extras(1000)["weight"] if weighted else None
    ends = [-torch.inf, torch.inf] if dtype.is_floating_point else [torch.iinfo(dtype).min, torch.iinfo(dtype).max]
    tensor[:4], labels[:4] = on_device(ends * 2, dtype), [0, 0, 1, 1]
    calls = [(getattr(metrics, name), {}) for name in metrics.__all__ if name != "auc"]
    for function, keywords in [
        *calls,
        (metrics.roc_auc_score, {"max_fpr": 0.2}),
        (metrics.roc_curve, {"pos_label": 0}),
    ]:
        found = function(on_device(labels), tensor, sample_weight=on_device(weight) if weighted else None, **keywords)
        if not (weighted and function is metrics.roc_curve):  # Rounding decides which of its points lie in a line.
            assert_same(found, function(labels, as_array(tensor), sample_weight=weight, **keywords))


@pytest.mark.parametrize("roles", [(), ("count",), ("weight", "count")])
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_more_rows_than_cuda_can_sort_are_counted_in_parts(on_device, monkeypatch, roles, direction):
    def limited(values, unique=torch.unique, **keywords):
        assert len(values) <= 40, "CUDA would refuse this many values"
        return unique(values, **keywords)

    monkeypatch.setattr(torch, "unique", limited)
    monkeypatch.setattr("rocsolid.counting.device.tally.MOST_SORTED", 40)
    monkeypatch.setattr("rocsolid.counting.device.tally.ENTRIES_PER_BLOCK", 8)
    labels, scores = binormal(150)
    columns = {"labels": np.sort(labels), "scores": scores.round(2)} | {role: extras(150)[role] for role in roles}
    found = evaluate(**{role: on_device(values) for role, values in columns.items()}, direction=direction)
    expected = evaluate(**columns, direction=direction)
    assert_same([found.roc_auc(), found.sweep()], [expected.roc_auc(), expected.sweep()])


def test_one_class_is_undefined_as_it_is_for_arrays(on_device):
    with pytest.warns(UserWarning, match="Only one class"):
        assert np.isnan(metrics.roc_auc_score(on_device([1] * 5), on_device(np.arange(5.0))))


def test_labels_may_come_from_the_host(on_device):
    labels, scores = binormal(400)
    words = pd.Series(np.where(labels, "ill", "well"), name="outcome")
    assert_same(evaluate(words, on_device(scores), positive="ill"), evaluate(words, scores, positive="ill"))
    assert_same(metrics.roc_auc_score(words, on_device(scores)), metrics.roc_auc_score(words, scores))
    maps = labels.reshape(20, 4, 5), scores.reshape(20, 4, 5)
    assert_same(evaluate(*map(on_device, maps)).roc_auc(), evaluate(*maps).roc_auc())


@pytest.mark.parametrize(
    "change",
    [
        {"scores": [0.1, np.nan, np.nan]},
        {"labels": [0, np.nan, 1]},
        {"labels": [0, 1, 2]},
        {"labels": [0, 0.5, 1]},
        {"labels": [1, 2, 2]},
        {"labels": [1, 1, 1]},
        {"labels": [0, 1]},
        {"scores": [[0.1, 0.9]] * 3},
        {"weight": [1, -1, 1]},
        {"weight": [1, np.inf, 1]},
        {"weight": [0, 1, 1]},
        {"weight": [0, 0, 0]},
        {"count": [1, 1.5, 1]},
        {"labels": [], "scores": []},
    ],
)
def test_a_fault_gets_the_message_that_arrays_get(on_device, change):
    given = {role: np.array(values) for role, values in ({"labels": [0, 1, 1], "scores": [1, 2, 3]} | change).items()}
    with pytest.raises(InputError) as expected:
        evaluate(**given)
    with pytest.raises(InputError) as found:
        evaluate(**{role: on_device(values) for role, values in given.items()})
    assert str(found.value) == str(expected.value)


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16, torch.int32])
@pytest.mark.parametrize(
    "keywords", [{}, {"softmax": True}, {"direction": "lower", **extras()}, {"prevalence": [0.5, 0.3, 0.2]}]
)
def test_classes_agree_with_arrays(on_device, dtype, keywords):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 3, 400)
    tensor = on_device(3 * (rng.standard_normal((400, 3)) + np.eye(3)[labels]), dtype)
    found = evaluate_multiclass(on_device(labels), tensor, **keywords)
    assert_same(found, evaluate_multiclass(labels, as_array(tensor), **keywords))
    assert found._tasks.matrix.is_on_device


@pytest.mark.parametrize("most_marks", [10, 1000])
@pytest.mark.parametrize("average", ["macro", "weighted", "micro", "samples", None])
def test_labels_agree_with_arrays(on_device, monkeypatch, average, most_marks):
    monkeypatch.setattr("rocsolid.counting.reduced._MOST_POSITIVES", most_marks)
    rng, weight = np.random.default_rng(0), extras()["weight"]
    labels = rng.permuted(np.tile([1, 0, 0, 1], (400, 1)), axis=1)
    scores = np.where(rng.random((400, 4)) < 0.05, -np.inf, rng.standard_normal((400, 4)) + labels).round(1)
    for function in (metrics.roc_auc_score, metrics.average_precision_score):
        found = function(on_device(labels), on_device(scores), average=average, sample_weight=weight)
        assert_same(found, function(labels, scores, average=average, sample_weight=weight))
    scores[7, 1] = np.nan
    found = evaluate_multilabel(on_device(labels), on_device(scores), missing="drop")
    assert_same(found.roc_auc(), evaluate_multilabel(labels, scores, missing="drop").roc_auc())


@pytest.mark.parametrize("strategy", ["ovr", "ovo"])
def test_the_scores_of_many_classes_stay_on_the_device(on_device, strategy):
    rng = np.random.default_rng(0)
    labels, scores = rng.integers(0, 40, 400), rng.dirichlet(np.ones(40), 400)
    found = metrics.roc_auc_score(on_device(labels), on_device(scores), multi_class=strategy)
    assert_same(found, metrics.roc_auc_score(labels, scores, multi_class=strategy))
    assert max(on_device.watch.fetched) < scores.size / 8


def test_a_cpu_tensor_reaches_the_kernels_without_a_copy():
    scores = torch.rand(10, requires_grad=True)
    target = read_target(torch.arange(10) % 2, scores, None)
    assert target.sample(target.is_class(1)).scores.ctypes.data == scores.data_ptr()


def test_arrays_never_import_torch():
    program = (
        "import sys, rocsolid; print(rocsolid.evaluate_multiclass([0, 1, 0, 1], [[1, 0]] * 4, softmax=True));"
        "rocsolid.metrics.roc_auc_score([0, 1], [0, 1]); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
