import os
import shutil
from importlib.util import find_spec

import pytest

from rocsolid.engines import engine, out_of_core
from tests.engines.clusters import dask_client, spark_session


def require(what, is_there):
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


@pytest.fixture(scope="session")
def client():
    require("distributed", find_spec("distributed"))
    with dask_client() as started:
        yield started


@pytest.fixture(scope="session")
def spark():
    require("pyspark", find_spec("pyspark"))
    require("Java", shutil.which("java") or os.environ.get("JAVA_HOME"))
    with spark_session() as started:
        yield started


@pytest.fixture
def small_parts(monkeypatch):
    """Makes a few thousand rows take the way of many: several runs and ranges, and nothing gathered."""
    monkeypatch.setattr(engine, "_FEW_CELLS", 100)
    monkeypatch.setattr(out_of_core, "_LEAST_ROWS", 1)
    monkeypatch.setattr(out_of_core, "_BYTES_PER_ROW", 2000)
    monkeypatch.setattr(out_of_core, "_BYTES_PER_ROW_WITH_SUMS", 2000)
