import os
import shutil
from importlib.util import find_spec
from itertools import pairwise

import polars as pl
import pytest

from rocsolid.engines import engine
from tests.engines import clusters


def require(what, is_there):
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


@pytest.fixture(scope="session")
def client():
    require("distributed", find_spec("distributed"))
    with clusters.dask_client(clusters.DASK_FOR_SMALL_TASKS) as started:
        yield started


@pytest.fixture(scope="session")
def spark():
    require("pyspark", find_spec("pyspark"))
    require("Java", shutil.which("java") or os.environ.get("JAVA_HOME"))
    with clusters.spark_session(clusters.SPARK_FOR_SMALL_TASKS) as started:
        yield started


@pytest.fixture
def small_parts(monkeypatch):
    """Makes a few thousand rows take the way of many: several runs and ranges, and nothing gathered."""
    monkeypatch.setattr(engine, "_FEW_CELLS", 100)
    monkeypatch.setattr("rocsolid.engines.budget._LEAST_ROWS", 1)
    monkeypatch.setattr("rocsolid.engines.budget._BYTES_PER_ROW", 2000)
    monkeypatch.setattr("rocsolid.engines.budget._BYTES_PER_ROW_WITH_SUMS", 2000)


@pytest.fixture(params=["lazy", "dask", "spark"])
def spread(request, tmp_path):
    """Gives the engine a table, in order and in uneven parts of which some are empty."""

    def parts(table):
        edges = [0, 0, len(table) // 7, len(table) // 2, len(table) // 2, len(table)]
        return [table[start:stop] for start, stop in pairwise(edges)]

    def on_dask(table):
        import dask.dataframe as dd

        frames = [part.to_pandas() for part in parts(table)]
        return dd.from_map(lambda index: frames[index], range(len(frames)), meta=frames[0], enforce_metadata=False)

    def on_spark(table):
        padding = table.head(len(table) // 2).with_columns(kept=False)
        padded = pl.concat([padding, table.with_columns(kept=True)]).to_arrow()
        session.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", max(len(padding), 1))
        session.conf.set("spark.sql.execution.arrow.localRelationThreshold", 0)
        return session.createDataFrame(padded).where("kept").drop("kept")

    if request.param != "lazy":
        session = request.getfixturevalue("client" if request.param == "dask" else "spark")
    return {"lazy": pl.DataFrame.lazy, "dask": on_dask, "spark": on_spark}[request.param]


@pytest.fixture(scope="session")
def connect(spark):
    require("grpcio", find_spec("grpc") and find_spec("grpc_status"))
    with clusters.connect_session(spark) as started:
        yield started
