"""Weights of any size work, or are refused with the true cause, at every interface."""

import numpy as np
import polars as pl
import pytest

from rocsolid import Accumulator, InputError, compare, evaluate, evaluate_multiclass, metrics

LABELS, SCORES, WEIGHT = np.array([1, 0, 0, 1, 0, 1]), np.array([5.0, 1, 3, 3, 2, 2]), np.array([1.0, 2, 1, 3, 1, 2])
# By hand: the positives win 4, 3.5 and 2.5 of the negatives' weight of 4.
AUC = (1 * 4 + 3 * 3.5 + 2 * 2.5) / (6 * 4)


def in_batches(weight):
    accumulator = Accumulator()
    for rows in (LABELS == 1, LABELS == 0):
        accumulator.update(LABELS[rows], SCORES[rows], weight=weight[rows])
    return accumulator.evaluate()


INTERFACES = {
    "evaluate": lambda weight: evaluate(LABELS, SCORES, weight=weight),
    "lazy": lambda weight: evaluate("y", "s", weight="w", data=pl.LazyFrame({"y": LABELS, "s": SCORES, "w": weight})),
    "batches": in_batches,
    "multiclass": lambda weight: evaluate_multiclass(LABELS, np.column_stack([-SCORES, SCORES]), weight=weight),
}


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("scales", [(1e300, 1e300), (1e-300, 1e-300), (5e-324, 5e-324), (1e300, 1e250), (1e-80, 1)])
def test_the_scale_of_a_class_changes_neither_the_auc_nor_its_interval(interface, scales):
    found, usual = (
        INTERFACES[interface](WEIGHT * np.take(scales, LABELS)).roc_auc(),
        INTERFACES[interface](WEIGHT).roc_auc(),
    )
    assert (found.value, found.low, found.high) == pytest.approx((AUC, usual.low, usual.high))


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("scales", [(1e-300, 1e300), (1e300, 1e-300), (1e-300, 1), (1, 1e300)])
def test_classes_whose_weights_are_too_far_apart_are_refused_for_that(interface, scales):
    with pytest.raises(InputError, match=r"too far apart|times smaller than the others"):
        INTERFACES[interface](WEIGHT * np.take(scales, LABELS))


@pytest.mark.parametrize(
    "interface", [INTERFACES["evaluate"], lambda w: metrics.roc_auc_score(LABELS, SCORES, sample_weight=w)]
)
def test_no_row_is_lost_when_the_weights_are_brought_near_1(interface):
    with pytest.raises(InputError, match=r"1e-300 in the weights at position 2, and 1e\+300"):
        interface(np.array([1e300, 1e300, 1e-300, 1, 1, 1]))


def twice(light):
    """The sample as two segments, of which the second has its weights scaled."""
    columns = {"y": LABELS, "s": SCORES, "w": WEIGHT}
    return pl.concat(pl.DataFrame(columns | {"w": WEIGHT * scale, "g": g}) for g, scale in enumerate([1, light]))


SEGMENT_INTERFACES = {
    "by": lambda data: evaluate("y", "s", weight="w", data=data).by("g"),
    "lazy": lambda data: evaluate("y", "s", weight="w", data=data.lazy()).by("g"),
    "compare": lambda data: compare("y", {"a": "s", "b": -data["s"]}, weight="w", data=data).by("g"),
}


@pytest.mark.parametrize("interface", SEGMENT_INTERFACES)
@pytest.mark.parametrize("light", [1e-300, 1e-160])
def test_a_segment_that_is_too_light_is_refused_for_that(interface, light):
    with pytest.raises(InputError, match=r"In one segment .* times smaller"):
        SEGMENT_INTERFACES[interface](twice(light))


@pytest.mark.parametrize("interface", ["by", "lazy"])
def test_the_lightest_segment_allowed_has_the_figures_of_any_other(interface):
    heavy, light = SEGMENT_INTERFACES[interface](twice(1e-90)).table.drop("segment").rows()
    assert light == pytest.approx(heavy)
