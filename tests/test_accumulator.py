import copy
import pickle
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rocsolid
from rocsolid import Accumulator, InputError
from tests.engines.agreement import assert_agree, awkward_table
from tests.oracles import binormal, pair_counts, samples


def pairs_of(accumulator):
    pairs = accumulator.evaluate().pairs()
    return pairs.concordant, pairs.tied, pairs.discordant


@given(samples(), st.data())
def test_any_split_merged_in_any_order_gives_the_pairs_of_brute_force(sample, data):
    labels, scores = sample
    cuts = sorted(data.draw(st.lists(st.integers(0, len(labels)), max_size=6)))
    shards = [Accumulator(), Accumulator(), Accumulator(max_bins=100)]
    for batch in zip(np.split(labels, cuts), np.split(scores, cuts), strict=True):
        data.draw(st.sampled_from(shards)).update(*batch)
    total, *others = data.draw(st.permutations(shards))
    for other in others:
        total.merge(pickle.loads(pickle.dumps(other)))
    assert pairs_of(total) == pair_counts(labels, scores)


@pytest.mark.parametrize("names", [(), ("w",), ("n",), ("w", "n")])
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_batches_give_the_result_of_one_call(path, names, direction):
    table, accumulator = awkward_table(100_000), Accumulator(direction=direction)
    roles = {{"w": "weight", "n": "count"}[name]: name for name in names}
    for batch in table.iter_slices(7000):
        accumulator.update(batch["y"].to_numpy(), batch["s"].to_numpy(), **{r: batch[n] for r, n in roles.items()})
    expected = rocsolid.evaluate("y", "s", data=table, direction=direction, prevalence=0.02, **roles)
    assert_agree(accumulator.evaluate(prevalence=0.02), expected)


@pytest.mark.parametrize("max_bins", [None, 1000])
@pytest.mark.parametrize("scales", [(2.0**-400, 2.0**-403), (2.0**90, 2.0**103), (None, 3.0)])
def test_weights_of_different_scales_add_up(max_bins, scales):
    labels, scores = binormal(200)
    weights, accumulator = np.random.default_rng(0).random(200), Accumulator(max_bins=max_bins)
    for half, scale in zip((slice(100), slice(100, 200)), scales, strict=True):
        weights[half] = 1 if scale is None else weights[half] * scale
        shard = Accumulator(max_bins=max_bins).update(labels[half], scores[half], scale and weights[half])
        accumulator.merge(shard)
    found, expected = accumulator.evaluate(), rocsolid.evaluate(labels, scores, weight=weights)
    assert_agree(found, expected)
    assert found.at(threshold=0.3).tp == pytest.approx(weights[(labels == 1) & (scores >= 0.3)].sum(), rel=1e-12, abs=0)


BAD_BATCHES = {
    "1 missing value in the scores, at position 1": (np.array([0, 1]), np.array([0.5, np.nan])),
    "must be exactly two": (np.array([0, 2]), np.array([0.5, 0.6])),
    "but there must be exactly two": ([-1], [0.5]),
    "3 values in the scores but 2": (np.array([0, 1]), np.array([0.5, 0.6, 0.7])),
    "Found -1 in the weights at position 1": ([0, 1], [0.5, 0.6], [1, -1]),
    "A count is a whole number": ([0, 1], [0.5, 0.6], None, [1, 0.5]),
    "pass the limit of 2": ([0], [0.5], None, [2**53 - 2]),
    "Expected numbers": ([0, 1], ["a", "b"]),
    "float64 cannot hold": ([0, 1], [1, 2**53 + 1]),
}


@pytest.mark.parametrize("message", BAD_BATCHES)
def test_a_refused_batch_changes_nothing(message):
    accumulator, twin = (Accumulator().update(*binormal(20)).update(*binormal(20, seed=1)) for _ in range(2))
    with pytest.raises(InputError, match=message):
        accumulator.update(*BAD_BATCHES[message])
    assert accumulator.evaluate().to_dict() == twin.evaluate().to_dict()


def test_types_compare_as_the_numbers_that_they_are():
    accumulator = Accumulator().update([True], np.float32([0.1])).update([0.0], [0.1]).update([0, 0], np.uint8([0, 1]))
    assert pairs_of(accumulator) == (2, 0, 1)
    assert pairs_of(Accumulator().update([1], [2**53 + 1]).update([0, 0], np.uint64([2**53, 2**63]))) == (1, 0, 1)
    assert pairs_of(Accumulator().update([1], [2**60]).update([0, 0], [2.0**60, 0.5])) == (1, 1, 0)
    with pytest.raises(InputError, match="float64 cannot hold"):
        Accumulator().update([1], [0.5]).merge(Accumulator().update([0], [2**63 - 1]))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (Accumulator(), Accumulator(direction="lower")),
        (Accumulator(positive="a"), Accumulator(positive="b")),
        (Accumulator(), Accumulator(positive=0)),
        (Accumulator().update(["yes"], [1]), Accumulator(positive=1).update([1], [1])),
        (Accumulator(), Accumulator(max_bins=2).update([0, 1, 1], [1, 2, 3])),
        (Accumulator(), [0, 1]),
    ],
)
def test_counts_that_differ_in_kind_do_not_merge(first, second):
    with pytest.raises(InputError, match="Cannot merge"):
        first.merge(second)


def test_a_named_positive_class_merges_with_the_same_one_implied():
    assert pairs_of(Accumulator().update([0], [1]).merge(Accumulator(positive=True).update([1], [2]))) == (1, 0, 0)


def test_what_cannot_be_evaluated_says_why():
    with pytest.raises(InputError, match="no rows"):
        Accumulator().update([], []).evaluate()
    with pytest.raises(InputError, match="only one class"):
        Accumulator().update([1, 1], [1, 2]).evaluate()
    with pytest.raises(InputError, match="Pass the positive class as positive="):
        Accumulator().update(["spam"], [1])
    with pytest.raises(InputError, match="max_bins=1 must be"):
        Accumulator(max_bins=1)


def test_dropped_rows_are_counted():
    accumulator = Accumulator(missing="drop").update([0, 1, None], [1, 2, 3]).update([1], [np.nan], count=[5])
    assert (accumulator.evaluate().n_dropped, accumulator.n_positive, accumulator.n_negative) == (6, 1, 1)


@pytest.mark.parametrize("max_bins", [None, 100])
def test_nothing_is_shared_with_inputs_copies_or_evaluations(max_bins):
    labels, scores = binormal(50)
    expected = pair_counts(labels, scores)
    accumulator = Accumulator(max_bins=max_bins).update(labels, scores).update(labels, scores)
    labels[:], scores[:] = 1, 0
    twin, evaluation = copy.copy(accumulator), accumulator.evaluate()
    accumulator.merge(accumulator)
    assert pairs_of(accumulator) == tuple(16 * pairs for pairs in expected)
    assert pairs_of(twin)[0] == evaluation.pairs().concordant == 4 * expected[0]


@pytest.mark.parametrize(("max_bins", "decimals"), [(None, 1), (256, 15)])
def test_memory_does_not_follow_the_rows(max_bins, decimals):
    def feed(seeds):
        for seed in seeds:
            labels, scores = binormal(20_000, seed=seed)
            accumulator.update(labels, scores.round(decimals))

    def held_after(seeds):
        tracemalloc.start()
        feed(seeds)
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return held

    accumulator = Accumulator(max_bins=max_bins)
    feed(range(120))
    # Code that is loaded on the way takes memory only once.
    assert held_after(range(120, 220)) < 1_000_000 or held_after(range(220, 320)) < 1_000_000
    assert len(pickle.dumps(accumulator)) < 20_000


@pytest.mark.parametrize("max_bins", [None, 1024])
def test_threads_that_share_accumulators_lose_no_row(max_bins):
    labels, scores = binormal(300_000)
    scores, shared = scores.round(2), Accumulator(max_bins=max_bins)

    def add(start):
        batch = labels[start : start + 250], scores[start : start + 250]
        shared.update(*batch) if start % 1000 else shared.merge(Accumulator().update(*batch))
        if start % 50_000 == 0:
            so_far = pickle.loads(pickle.dumps(shared)) if start % 100_000 else shared
            seen = so_far.evaluate()
            pairs = seen.pairs()
            assert pairs.concordant + pairs.tied + pairs.discordant == seen.n_positive * seen.n_negative

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(add, range(0, len(labels), 250)))
    finally:
        sys.setswitchinterval(interval)
    assert shared.n_positive == labels.sum()
    assert shared.evaluate().pairs() == rocsolid.evaluate(labels, scores).pairs()


def test_the_summary_says_that_rows_are_taken_as_independent():
    assert "independent" in repr(Accumulator().update(*binormal(50)).evaluate())


def test_a_positive_class_is_read_in_the_type_of_float32_labels():
    accumulator = Accumulator(positive=0.1).update(np.float32([0.1, 0.2]), [2, 1]).update([0.1], [0])
    assert accumulator.evaluate().roc_auc().value == 0.5


def test_a_class_that_never_came_is_not_reported_as_found():
    accumulator = Accumulator(positive=1)
    for _ in range(2):
        accumulator.update(np.zeros(2), np.ones(2))
    with pytest.raises(InputError, match="only one class"):
        accumulator.evaluate()


@pytest.mark.parametrize("max_bins", [None, 8])
def test_a_class_whose_weights_vanish_beside_the_other_is_refused(tmp_path, max_bins):
    accumulator = Accumulator(max_bins=max_bins).update([1], [0.9], [1e300]).update([0], [0.1], [1e-300])
    for call in (accumulator.evaluate, lambda: accumulator.save(tmp_path / "counts")):
        with pytest.raises(InputError, match="weights of the negatives"):
            call()
