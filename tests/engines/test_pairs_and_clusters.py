"""Whatever needs the rows gives the figures that it gives in memory, wherever the rows are kept."""

import pickle

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rocsolid
from rocsolid import InputError
from rocsolid.counting import knots
from rocsolid.engines import engine, reading
from rocsolid.measures.auc import ROC_AUC
from rocsolid.segments.segmented import Apart
from tests.engines.agreement import assert_same, impressions
from tests.engines.test_out_of_core import Batches
from tests.every_metric import CALIBRATING, METRICS

pytestmark = pytest.mark.usefixtures("small_parts")

TABLE, MODELS = impressions(), ["old", "new"]


def both(call, table=TABLE, scores=MODELS, **options):
    """The same call out of core and in memory."""
    found, expected = (call("y", scores, data=data, max_memory="1MB", **options) for data in (table.lazy(), table))
    first = found if call is rocsolid.evaluate else found[found.baseline]
    assert first.counted.ranking.sample is None
    return found, expected


@pytest.fixture
def many_segments(monkeypatch):
    monkeypatch.setattr(reading, "_FEW_SEGMENTS", 50)


@pytest.mark.parametrize("options", [{}, {"cluster": "user", "weight": "w", "count": "n", "prevalence": 0.1}])
def test_every_metric_is_compared(options):
    found, expected = both(rocsolid.compare, **options)
    for metric in METRICS:
        assert_same(found.estimate(metric), expected.estimate(metric))
    for metric in CALIBRATING:
        assert_same(found["new"].estimate(metric), expected["new"].estimate(metric))


@pytest.mark.parametrize("spread", ["lazy", "dask"], indirect=True)
def test_text_keys_and_missing_scores_in_uneven_parts(spread):
    options = {"cluster": "name", "weight": "w", "missing": "drop", "max_memory": "1MB"}
    table = TABLE.with_columns(pl.when(pl.col("user") != 7).then("new"))
    found, expected = (rocsolid.compare("y", MODELS, data=data, **options) for data in (spread(table), table))
    assert_same(found.roc_auc(), expected.roc_auc())
    assert_same(found.subject, expected.subject)


@pytest.mark.parametrize("cluster", [None, "user", ["user", "g"], "g", "name", "day", "skewed"])
def test_any_key_makes_clusters_however_large_they_are(cluster):
    found, expected = both(rocsolid.compare, cluster=cluster, weight="w", direction={"old": "lower"})
    assert_same(found.summary(), expected.summary())
    assert_same(found.by("g").summary(), expected.by("g").summary())


def test_a_cluster_that_is_larger_than_a_shard_is_divided():
    shards = both(rocsolid.evaluate, scores="new", cluster="skewed")[0].counted.ranking.kept.shards
    assert len(shards.divided)
    assert max(shards.map(lambda shard: shard.size)) <= 1000


def test_every_analysis_allows_for_clusters():
    found, expected = both(rocsolid.evaluate, scores="new", cluster="user", weight="w")
    for analysis in [
        lambda ev: ev.summary(),
        lambda ev: ev.at(max_fpr=0.1),
        lambda ev: ev.best("youden"),
        lambda ev: ev.calibration(),
        lambda ev: ev.by("g").summary(most_segments=2),
        lambda ev: ev.by("g").compare(),
        lambda ev: ev.by("g")["b"].summary(),
        lambda ev: ev.by("user", bins=3).summary(),
        lambda ev: ev.monitor("day", every="1d", reference=3),
    ]:
        assert_same(analysis(found), analysis(expected))
    assert_frame_equal(found.roc_band(), expected.roc_band())


def test_models_are_compared_at_thresholds():
    found, expected = both(rocsolid.compare, scores={"a": "old", "b": "new"}, cluster="user")
    assert_same(found.at(threshold=0.4).recall, expected.at(threshold=0.4).recall)
    assert_frame_equal(found.decision_curve([0.2, 0.5]), expected.decision_curve([0.2, 0.5]))


@pytest.mark.parametrize(
    ("cluster", "by", "is_apart"),
    [
        (None, "name", True),
        ("user", "user", True),
        ("user", "name", True),
        ("user", ["user", "g"], True),
        (["user", "g"], "user", True),
        ("day", "user", False),
    ],
)
def test_a_mean_over_many_segments_brings_no_table_of_them(many_segments, monkeypatch, cluster, by, is_apart):
    found, expected = both(rocsolid.compare, cluster=cluster, count="n")
    within, alone = found.by(by), found["new"].by(by)
    with monkeypatch.context() as patched:
        if is_apart:
            patched.setattr(engine.Engine, "may_gather", lambda _, n_rows, *__: n_rows < 300)
        assert_same(within.mean("pairs"), expected.by(by).mean("pairs"))
        assert_same(alone.mean(), expected["new"].by(by).mean())
    assert_frame_equal(within.table, expected.by(by).table)


def test_the_summary_of_many_segments_shows_the_largest(many_segments):
    table = TABLE.with_columns(pl.when(pl.col("user") % 9 > 0).then("name"))
    found, expected = both(rocsolid.evaluate, table, "new", missing="drop", weight="w", count="n")
    assert_same(found.by("name").summary(most_segments=1), expected.by("name").summary(most_segments=1))
    assert "These are the largest segments" in str(both(rocsolid.compare)[0].by("user"))


def test_on_every_engine_segments_are_kept_apart(spread):
    table = impressions(26_000, users=1_000_000).select("y", "new", "user")
    table = pl.concat([table, table.with_columns(pl.col("y").xor(1), pl.col("new").reverse())])
    found = rocsolid.evaluate("y", "new", data=spread(table), max_memory="50MB").by("user")
    assert isinstance(found._segmented, Apart)
    assert_same(found.mean(), rocsolid.evaluate("y", "new", data=table).by("user").mean())


@pytest.mark.parametrize(
    ("metric", "cluster"),
    [("roc_auc", None), ("average_precision", "user"), ("partial_auc@max_fpr=0.01", None), ("log_loss", "user")],
)
def test_knots_give_the_standard_errors(path, monkeypatch, metric, cluster):
    for name, value in {"_ALL_ENTRIES": 2000, "_GUIDED_ROWS": 1 << 12}.items():
        monkeypatch.setattr(knots, name, value)
    # A third of the rows share a score, between whose neighbours no line would do.
    table = impressions(30_000).with_columns(
        pl.when(pl.col("old").is_between(0.2, 0.35)).then(0.3).otherwise("old").alias("old")
    )
    found = rocsolid.compare("y", MODELS, data=table.lazy(), cluster=cluster, max_memory="20MB")
    ranking = found["new"].counted.ranking
    assert len(ROC_AUC.fit(ranking).lookup().keys) < 4000
    expected = rocsolid.compare("y", MODELS, data=table, cluster=cluster)
    for within in (lambda own: own.estimate(metric), lambda own: own.by("g", metric=metric).mean()):
        ours, theirs = (within(own).differences["new"] for own in (found, expected))
        assert ours.value == pytest.approx(theirs.value, rel=1e-9)
        assert ours.standard_error == pytest.approx(theirs.standard_error, rel=0.005)


@pytest.mark.parametrize("cluster", [None, "user"])
def test_models_that_rank_almost_alike_get_a_knot_at_every_score(monkeypatch, cluster):
    monkeypatch.setattr(knots, "_ALL_ENTRIES", 500)
    table = impressions(10_000).with_columns(new=pl.col("old") + (pl.col("new") - pl.col("old")) / 1e4)
    found, expected = (
        rocsolid.compare("y", MODELS, data=data, cluster=cluster, max_memory="5MB").roc_auc().differences["new"]
        for data in (table.lazy(), table)
    )
    assert found.standard_error == pytest.approx(expected.standard_error, rel=1e-6, abs=0)


def test_parts_may_differ_in_their_types_and_in_the_scale_of_their_weights():
    table = TABLE.with_columns(
        pl.col("new").mul(100).round(), pl.col("w") * 2.0 ** (99 + 3 * (pl.int_range(3000) > 1500))
    )
    parts = [table[:1500].cast({"new": pl.Int32, "user": pl.Float64}), table[1500:]]
    found, expected = (
        rocsolid.compare("y", MODELS, data=data, cluster="user", weight="w", max_memory="1MB")
        for data in (Batches(parts), table)
    )
    assert_same(found.roc_auc(), expected.roc_auc())
    parts[0] = table[:1500].cast({"user": pl.String})
    with pytest.raises(InputError, match='type of "user" differs'):
        rocsolid.evaluate("y", "new", data=Batches(parts), cluster="user", max_memory="1MB")


@pytest.mark.parametrize("column", ["new", "user"])
def test_a_change_between_passes_is_refused(column):
    parts = [TABLE]
    found = rocsolid.compare("y", MODELS, data=Batches(parts), cluster="user", max_memory="1MB")
    parts[0] = TABLE.with_columns(pl.col(column).reverse())
    assert_same(found.roc_auc(), rocsolid.compare("y", MODELS, data=TABLE, cluster="user").roc_auc())
    with pytest.raises(InputError, match="have changed since"):
        found.by("g")


@pytest.mark.parametrize(
    "fault",
    [pl.when(pl.int_range(3000) != 2500).then(name) for name in ("new", "user")] + [pl.col("name").alias("new")],
)
def test_faults_have_the_messages_that_they_have_in_memory(fault):
    table, messages = TABLE.with_columns(fault), []
    for data in (table.lazy(), table):
        with pytest.raises(InputError) as refused:
            rocsolid.compare("y", MODELS, data=data, cluster="user", max_memory="1MB")
        messages.append(str(refused.value))
    assert messages[0] == messages[1]


def test_what_needs_a_value_for_each_row_is_refused():
    found = both(rocsolid.compare, cluster="user")[0]
    for call in (found["new"].influence, lambda: found.roc_auc(method="bootstrap")):
        with pytest.raises(InputError, match="needs the rows"):
            call()
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(found)
    assert pickle.loads(pickle.dumps(found.roc_auc())) == found.roc_auc()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cluster": "user", "weight": "w"},
        {"fold": "g", "dataset": "half", "count": "n"},
        {"fold": "g", "cluster": "user"},
    ],
)
def test_a_leaderboard_has_the_figures_that_it_has_in_memory(options):
    table = TABLE.with_columns(half=pl.int_range(3000) // 1500, third=(pl.col("old") + pl.col("new")) / 2)
    found, expected = (
        rocsolid.leaderboard(
            "y", [*MODELS, "third"], data=data, metric="average_precision", max_memory="1MB", **options
        )
        for data in (table.lazy(), table)
    )
    assert_same(found, expected)
    assert_same(found.compare("old"), expected.compare("old"))
    with pytest.raises(TypeError, match="in a temporary file"):
        pickle.dumps(found)


def test_a_fold_of_one_class_is_refused_as_it_is_in_memory():
    with pytest.raises(InputError, match=r"no row labelled .* in fold .* Use stratified folds"):
        rocsolid.leaderboard("y", MODELS, data=TABLE.with_columns(part="y").lazy(), fold="part", max_memory="1MB")


def test_a_long_leaderboard_must_fit_in_memory():
    long = TABLE.with_row_index("id").unpivot(MODELS, index=["id", "y"], variable_name="model")
    assert_same(*(rocsolid.leaderboard("y", "value", data=data) for data in (long.lazy(), long)))
    with pytest.raises(InputError, match="Give each model its own columns"):
        rocsolid.leaderboard("y", "value", data=long.lazy(), max_memory="1MB")
