import gc

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import rocsolid
from tests.engines.agreement import assert_same, awkward_table, impressions, with_two_swapped
from tests.every_metric import by_definition
from tests.oracles import binormal


def vectors(spark, columns, name, **more):
    from pyspark.ml.linalg import Vectors

    rows = zip(
        map(Vectors.dense, np.column_stack(columns)), *(values.tolist() for values in more.values()), strict=True
    )
    return spark.createDataFrame(list(rows), [name, *more])


def test_the_evaluator_reads_probability_vectors(spark, tmp_path):
    from rocsolid.spark import BinaryEvaluator

    labels, scores = binormal(300)
    weights = np.random.default_rng(0).random(300)
    frame = vectors(spark, [-scores, scores], "p.`1`", label=labels * 1.0, w=weights)
    assert BinaryEvaluator(scoreCol="p.`1`").evaluate(frame) == pytest.approx(roc_auc_score(labels, scores))
    BinaryEvaluator(scoreCol="p.`1`", weightCol="w", metricName="average_precision").save(str(tmp_path / "saved"))
    expected = average_precision_score(labels, scores, sample_weight=weights)
    assert BinaryEvaluator.load(str(tmp_path / "saved")).evaluate(frame) == pytest.approx(expected)
    with pytest.raises(rocsolid.InputError, match="vector_to_array"):
        rocsolid.evaluate("label", "p.`1`", data=frame)
    with pytest.raises(rocsolid.InputError, match="have 3 scores"):
        BinaryEvaluator().evaluate(vectors(spark, [scores] * 3, "probability", label=labels))


def test_the_evaluator_takes_only_a_spark_frame(spark):
    from rocsolid.spark import BinaryEvaluator

    with pytest.raises(rocsolid.InputError, match="Pass a Spark DataFrame"):
        BinaryEvaluator().evaluate({"label": [0, 1], "probability": [0.1, 0.2]})


@pytest.mark.parametrize("metric", ["roc_auc", "eer"])
def test_cross_validation_prefers_the_model_that_ranks(spark, metric):
    from pyspark.ml.classification import LogisticRegression
    from pyspark.ml.tuning import CrossValidator

    from rocsolid.spark import BinaryEvaluator

    labels, scores = binormal(200, shift=2.0)
    model = LogisticRegression(maxIter=2, elasticNetParam=1.0)
    grid = [{model.regParam: 100.0}, {model.regParam: 0.0}]
    evaluator = BinaryEvaluator(metricName=metric)
    search = CrossValidator(estimator=model, estimatorParamMaps=grid, evaluator=evaluator, numFolds=2, seed=0)
    fitted = search.fit(vectors(spark, [scores], "features", label=labels * 1.0).coalesce(1).localCheckpoint())
    assert fitted.avgMetrics == [0.5, pytest.approx(by_definition(metric, labels, scores), abs=0.03)]
    assert fitted.bestModel.getRegParam() == 0


@pytest.mark.parametrize("column", ["y", "w"])
def test_counts_that_are_lost_are_not_made_again_from_other_rows(spark, small_parts, tmp_path, column):
    table, folder = awkward_table().select("y", "s", "w"), str(tmp_path)
    table.write_parquet(tmp_path / "rows.parquet")
    found = rocsolid.evaluate("y", "s", data=spark.read.parquet(folder), weight="w")
    with_two_swapped(table, column).write_parquet(tmp_path / "rows.parquet")
    spark.catalog.refreshByPath(folder)
    with pytest.raises(rocsolid.InputError, match="now gives other rows"):
        found.roc_auc()


def test_millions_of_weighted_rows_fit_the_default_memory_of_a_session(spark):
    size = 8_400_000
    frame = spark.range(size, numPartitions=2).selectExpr("cast(id as double) as s", "id % 2 as y", "1.5d as w")
    found = rocsolid.evaluate("y", "s", data=frame, weight="w").roc_auc()
    assert found.value == pytest.approx(0.5 + 1 / size, rel=1e-12)


def test_the_cache_is_freed_with_the_evaluation(spark, small_parts):
    def n_cached():
        gc.collect()
        return spark.sparkContext._jsc.getPersistentRDDs().size()

    before = n_cached()
    evaluation = rocsolid.evaluate("y", "id", data=spark.range(1000).selectExpr("id", "id % 2 as y"))
    assert n_cached() == before + 1
    del evaluation
    assert n_cached() == before


def test_the_evaluator_has_the_usual_setters_and_getters(spark):
    from rocsolid.spark import BinaryEvaluator

    evaluator = BinaryEvaluator().setLabelCol("y").setScoreCol("s").setMetricName("eer").setParams(weightCol="w")
    found = evaluator.getLabelCol(), evaluator.getScoreCol(), evaluator.getMetricName(), evaluator.getWeightCol()
    assert found == ("y", "s", "eer", "w")
    assert evaluator.setWeightCol("v").getWeightCol() == "v"
    assert not evaluator.isLargerBetter()
    with pytest.raises(rocsolid.InputError, match="areaUnderROC"):
        evaluator.setMetricName("areaUnderROC")


def test_spark_connect_keeps_the_rows_that_an_unseeded_filter_chose(connect, small_parts):
    rows = connect.range(4000, numPartitions=2).selectExpr(
        "id % 2 as y", "id + 4000 * (id % 2) as s", "id % 99 as user"
    )
    found = rocsolid.evaluate("y", "s", data=rows.where("rand() < 0.5"), cluster="user")
    assert 1700 < found.n_positive + found.n_negative < 2300
    assert found.roc_auc().value == 1
    del found
    gc.collect()
    assert not connect.catalog.listTables()


def test_spark_connect_with_an_older_server_that_refuses_to_cache(connect, small_parts, monkeypatch):
    from pyspark.errors import AnalysisException

    def refuse(*_):
        raise AnalysisException("[NOT_SUPPORTED_WITH_SERVERLESS] PERSIST TABLE is not supported on serverless compute.")

    table = awkward_table().select("y", "s")
    frame = connect.createDataFrame(table.to_pandas())
    for name in ("persist", "unpersist", "repartitionById"):
        monkeypatch.setattr(type(frame), name, refuse)
    monkeypatch.setitem(vars(connect), "version", "4.0.1")
    assert rocsolid.score("roc_auc", "y", "s", data=frame) == rocsolid.score("roc_auc", "y", "s", data=table)


def test_pairs_and_clusters_that_are_lost_are_made_again(spark, small_parts):
    table = impressions().select("y", "old", "new", "user")
    found, expected = (
        rocsolid.compare("y", ["old", "new"], data=data, cluster="user")
        for data in (spark.createDataFrame(table.to_pandas()), table)
    )
    # This is what the loss of every executor leaves: the plans, and none of the cached blocks.
    for cached in spark.sparkContext._jsc.getPersistentRDDs().values():
        cached.unpersist(True)
    assert_same(found.roc_auc(), expected.roc_auc())
