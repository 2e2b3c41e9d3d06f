"""A model's predicted class is never its truth, and may be what its score is the confidence in."""

import shlex
from functools import partial

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from rocsolid import Accumulator, InputError, compare, evaluate, gate

RNG = np.random.default_rng(0)
Y = RNG.integers(0, 2, 600)
P = 1 / (1 + np.exp(0.8 - 1.6 * Y - RNG.normal(size=600)))
SEX = RNG.integers(0, 2, 600)
CLASS, CONFIDENCE = (P > 0.5).astype(int), np.maximum(P, 1 - P)
AUC = pytest.approx(roc_auc_score(Y, P))
NAMED = "data.csv", "--label", "left", "--score", "s"


def save(path="data.csv", **columns):
    pl.DataFrame(columns).write_csv(path)


@pytest.mark.parametrize("flag", [CLASS, P < 0.3, np.where(P > 0.7, "yes", "no")])
@pytest.mark.parametrize("scores", [P, P.round(1), -100 * P])
@pytest.mark.parametrize("name", ["flag", "label"])
def test_a_cut_of_the_score_is_not_taken_for_the_labels(refusal, flag, scores, name):
    save(**{name: flag}, s=scores)
    assert f'"{name}" is just "s" cut at a threshold' in refusal("gate", "data.csv", "--at-least", "0.9")


def test_a_cut_is_not_suggested_either(refusal, answer):
    save(fraud_flag=CLASS, sex=SEX, left=Y, s=P)
    assert "fraud_flag" not in refusal("eval", "data.csv")
    assert "Did you mean" not in refusal("eval", "data.csv", "--label", "fraud_flg")
    save(flag=CLASS, sex=SEX, s=P)
    assert "threshold" in refusal("eval", "data.csv")
    save(flag=CLASS, target=Y, s=P)
    assert answer("eval", "data.csv", "--score", "s")["roc_auc"]["value"] == AUC
    save(prediction_label=CLASS, s=CONFIDENCE)
    assert "named as a prediction" in refusal("eval", "data.csv")


def test_labels_that_lie_apart_only_in_the_first_rows_are_taken(answer):
    save(left=np.r_[CLASS, Y], s=np.r_[P, P])
    assert answer("eval", "data.csv")["n_positive"] == CLASS.sum() + Y.sum()


@pytest.mark.parametrize(
    ("name", "classes"),
    [("prediction_label", CLASS), ("out", CLASS), ("^o.*$", CLASS), ("label", np.where(CLASS, "POSITIVE", "NEGATIVE"))],
)
def test_a_confidence_is_refused_until_its_class_is_named(refusal, answer, name, classes):
    save(sex=SEX, left=Y, **{name: classes}, s=CONFIDENCE)
    assert f"--predicted {shlex.quote(name)}," in refusal("eval", *NAMED)
    assert answer("eval", *NAMED, "--predicted", name)["roc_auc"]["value"] == AUC
    as_it_is = answer("eval", *NAMED, "--predicted", "none")
    assert as_it_is["roc_auc"]["value"] == pytest.approx(roc_auc_score(Y, CONFIDENCE))
    assert "--direction" in refusal("eval", *NAMED, "--predicted", name, "--direction", "lower")


def test_an_honest_score_from_half_to_one_gets_only_a_remark(answer):
    save(sex=SEX, left=Y, pred=CLASS, other_pred=Y ^ (RNG.random(600) < 0.2), s=0.5 + P / 2)
    result = answer("eval", *NAMED)
    assert result["roc_auc"]["value"] == AUC
    assert "--predicted" in result["remarks"][0]


def test_the_predicted_class_follows_the_positive_one_in_batches_too(answer, refusal):
    left, said = (np.tile(np.where(flags, "Left", "Stayed"), 150) for flags in (Y, CLASS))
    save(left=left, said=np.char.upper(said), code=np.tile(CLASS, 150), s=np.tile(CONFIDENCE, 150))
    for more in ["--positive", "stayed"], ["--positive", "Left", "--max-memory", "1MB"]:
        assert answer("eval", *NAMED, "--predicted", "said", *more)["roc_auc"]["value"] == AUC
    assert "Spell the predicted classes" in refusal("eval", *NAMED, "--predicted", "code", "--positive", "Left")


def test_each_model_of_a_comparison_has_its_own_predicted_class(answer, refusal):
    save(left=Y, p=P, pred=CLASS, s=CONFIDENCE, id=np.arange(600))
    save("same.csv", left=Y, p=P, s=P)
    expected = answer("compare", "same.csv", *NAMED[1:], "--baseline", "p")["roc_auc"]
    assert answer("compare", *NAMED, "--baseline", "p", "--predicted", "pred")["roc_auc"] == expected
    assert answer("compare", *NAMED[:3], "--score", "p", "--score", "s", "--predicted", "s=pred")["roc_auc"] == expected
    assert "SCORE=COL" in refusal("compare", *NAMED, "--score", "p", "--predicted", "pred")
    save("truth.csv", id=np.arange(600)[::-1], left=Y[::-1])
    joined = "eval", *NAMED, "--labels-from", "truth.csv", "--id", "id"
    assert "--predicted pred" in refusal(*joined)
    assert answer(*joined, "--predicted", "pred")["roc_auc"]["value"] == AUC


def test_python_takes_the_predicted_class_too():
    frame = pl.DataFrame({"left": Y, "y_pred": CLASS, "s": CONFIDENCE, "honest": 0.5 + P / 2})
    with pytest.raises(InputError, match='predicted="y_pred"'):
        evaluate("left", "s", data=frame)
    assert evaluate("left", "s", data=frame, predicted="y_pred").roc_auc().value == AUC
    assert evaluate("left", "honest", data=frame).roc_auc().value == AUC
    assert "0.5 to 1" in str(evaluate(Y, CONFIDENCE))
    assert not any("0.5 to 1" in str(own) for own in (evaluate(Y, P), evaluate(Y, CONFIDENCE, predicted=False)))
    assert evaluate(Y, CONFIDENCE, predicted=[None, *CLASS[1:]], missing="drop").n_dropped == 1
    with pytest.raises(InputError, match="from 0 to 1"):
        evaluate(Y, 10 * CONFIDENCE, predicted=CLASS)


def test_a_comparison_in_python_takes_each_predicted_class():
    frame = pl.DataFrame({"left": Y, "y_pred": CLASS, "s": CONFIDENCE, "p": P})
    with pytest.raises(InputError, match="y_pred"):
        compare("left", ["p", "s"], data=frame)
    with pytest.raises(InputError, match="Pass a dict"):
        compare("left", ["p", "s"], data=frame, predicted="y_pred")
    assert compare("left", ["p", "s"], data=frame, predicted={"s": "y_pred"}).table["value"].to_list() == [AUC, AUC]
    models = {"p": P, "s": CONFIDENCE}
    assert '"s": All scores lie from 0.5 to 1' in str(gate(compare(Y, models).roc_auc()))
    assert "0.5 to 1" not in str(compare(Y, models, predicted=False))


@pytest.mark.parametrize("copies", [1, 150])
@pytest.mark.parametrize("classes", [CLASS, CLASS > 0, 1.0 * CLASS, np.where(CLASS, "POSITIVE", "NEGATIVE")])
def test_a_lazy_frame_takes_the_predicted_class(copies, classes):
    frame = pl.concat([pl.LazyFrame({"left": Y, "y_pred": classes, "s": CONFIDENCE, "sex": SEX})] * copies)
    evaluated = partial(evaluate, "left", "s", max_memory="1MB")
    with pytest.raises(InputError, match='predicted="y_pred"'):
        evaluated(data=frame)
    assert "0.5 to 1" in str(evaluated(data=frame.drop("y_pred")))
    found = evaluated(data=frame, predicted="y_pred")
    assert found.roc_auc().value == AUC
    assert found.by("sex").table["roc_auc"].to_list() == pytest.approx(evaluate(Y, P).by(SEX).table["roc_auc"])
    with_gaps = frame.with_columns(pl.when(pl.col("sex") == 1).then("y_pred"))
    assert evaluated(data=with_gaps, predicted="y_pred", missing="drop").n_dropped == copies * (SEX == 0).sum()
    with pytest.raises(InputError, match="from 0 to 1"):
        evaluated(data=frame.with_columns(pl.col("s") * 10), predicted="y_pred")


@pytest.mark.parametrize("copy", [{"target": Y}, {"label": np.where(Y, "spam", "ham")}])
def test_a_copy_of_the_labels_is_no_predicted_class(answer, copy):
    save(left=Y, **copy, s=0.5 + P / 2)
    assert answer("eval", *NAMED)["roc_auc"]["value"] == AUC


@pytest.mark.parametrize(("copies", "more"), [(1, []), (1, ["--by", "sex"]), (150, ["--max-memory", "1MB"])])
def test_a_gate_remarks_on_scores_from_half_to_one(rocsolid, answer, copies, more):
    save(left=np.tile(Y, copies), sex=np.tile(SEX, copies), s=np.tile(0.5 + P / 2, copies))
    command = "gate", *NAMED, "--at-least", "0.6", *more
    assert rocsolid(*command)[1].count("--predicted") == 1
    assert "--predicted" in answer(*command)["evidence"]["remarks"][0]
    assert not answer(*command, "--predicted", "none")["evidence"]["remarks"]


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("max_bins", [None, 64])
@pytest.mark.parametrize(
    ("scores", "n_remarks"),
    [(CONFIDENCE, 1), (np.r_[0.5, 1, CONFIDENCE[2:]], 1), (np.r_[0.4, CONFIDENCE[1:]], 0), (100 * CONFIDENCE, 0)],
)
def test_every_estimate_remarks_on_the_range_wherever_it_was_counted(scores, n_remarks, max_bins, direction):
    counts = Accumulator(direction=direction, max_bins=max_bins)
    counts.update(Y, scores)
    for found in counts.evaluate(), evaluate(Y, scores, direction=direction):
        results = found, found.roc_auc(), found.partial_auc(fpr=(0, 0.5)), gate(found.roc_auc(), at_least=0.3)
        assert [str(own).count("All scores lie") for own in results] == [n_remarks] * 4


@pytest.mark.parametrize("percentages", [100 * CONFIDENCE, (100 * CONFIDENCE).round().astype(np.uint8)])
def test_a_confidence_may_be_a_percentage(refusal, answer, percentages):
    expected = pytest.approx(roc_auc_score(Y, np.where(CLASS, percentages, 100 - percentages)), abs=1e-3)
    save(left=Y, pred=CLASS, s=percentages)
    assert "from 50 to 100" in refusal("eval", *NAMED)
    assert answer("eval", *NAMED, "--predicted", "pred")["roc_auc"]["value"] == expected
    for frame in pl.read_csv("data.csv"), pl.scan_csv("data.csv"):
        with pytest.raises(InputError, match='predicted="pred"'):
            evaluate("left", "s", data=frame)
        assert evaluate("left", "s", data=frame, predicted="pred").roc_auc().value == expected


@pytest.mark.parametrize("effect", [0, 1, 8])
def test_ages_beside_a_predicted_class_are_no_confidence(answer, effect):
    for seed in range(8):
        save(left=Y, pred=CLASS, s=np.random.default_rng(seed).integers(50, 90, 600) + effect * Y)
        assert not answer("eval", *NAMED)["remarks"]


def test_the_output_of_a_pipeline_holds_no_labels(refusal, answer):
    save(label=np.where(CLASS, "POSITIVE", "NEGATIVE"), score=CONFIDENCE)
    assert "own decision" in refusal("gate", "data.csv", "--at-least", "0.3")
    save(label=np.where(Y, "POSITIVE", "NEGATIVE"), score=P)
    assert answer("eval", "data.csv")["roc_auc"]["value"] == AUC


@pytest.mark.parametrize(("sign", "direction"), [(1, "higher"), (-1, "lower")])
def test_the_class_with_the_best_score_is_not_taken_for_the_labels(refusal, answer, sign, direction):
    shares, names = np.random.default_rng(0).dirichlet([1, 1, 1], 600), np.array(["a", "b", "c"])
    scores = dict(zip(names, sign * shares.round(1).T, strict=True))
    given = "data.csv", "--classes", "a,b,c", "--score", "a", "--score", "b", "--score", "c", "--direction", direction
    save(label=names[shares.argmax(axis=1)], **scores)
    assert "own decision" in refusal("gate", *given, "--at-least", "0.9")
    assert answer("eval", *given, "--label", "label")["n_rows"] == 600
    save(label=names[Y + SEX], **scores)
    assert answer("eval", *given)["n_rows"] == 600
