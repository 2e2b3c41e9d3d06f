import polars as pl
import pyarrow as pa
import pytest

import rocsolid
from rocsolid import InputError
from rocsolid.engines import stream
from tests.engines.agreement import assert_same, impressions

TABLE = impressions()
MEMORIES = pytest.mark.parametrize("max_memory", [None, "1MB"])

pytestmark = pytest.mark.usefixtures("small_parts")


@pytest.fixture
def database(tmp_path):
    duckdb = pytest.importorskip("duckdb")
    with duckdb.connect(tmp_path / "ads.duckdb", config={"autoinstall_known_extensions": False}) as connection:
        connection.from_arrow(TABLE.to_arrow()).create("impressions")
        yield connection


@MEMORIES
def test_a_query_of_duckdb_is_compared_within_segments(database, max_memory):
    query = database.sql("select *, [1, 2] as unused, interval 1 day as span from impressions order by random()")
    found = rocsolid.compare("y", ["old", "new"], data=query, cluster="name", max_memory=max_memory)
    assert (found["new"].counted.ranking.sample is None) == bool(max_memory)
    expected = rocsolid.compare("y", ["old", "new"], data=TABLE, cluster="name")
    assert_same(found.summary(), expected.summary())
    assert_same(found.by("g").summary(), expected.by("g").summary())


def test_a_query_that_fails_midway_is_an_error(database):
    query = database.sql("select i % 2 as y, if(i < 2900000, i, error('a bad row')) as s from range(3000000) t(i)")
    with pytest.raises(InputError, match="a bad row"):
        rocsolid.evaluate("y", "s", data=query)


@MEMORIES
def test_a_stream_that_can_be_read_only_once_serves_later_passes(max_memory, monkeypatch):
    spilled, keep = [], stream.Spill.keep
    monkeypatch.setattr(stream.Spill, "keep", lambda *own: spilled.append(type(own[1])) or keep(*own))
    reader = TABLE.to_arrow().to_reader(max_chunksize=100)
    found = rocsolid.evaluate("y", "new", data=reader, max_memory=max_memory)
    assert (pa.RecordBatch in spilled) == bool(max_memory)
    assert_same(found.by("name").summary(), rocsolid.evaluate("y", "new", data=TABLE).by("name").summary())
    with pytest.raises(InputError, match="no rows to evaluate"):
        rocsolid.evaluate("y", "new", data=reader)


def test_a_missing_column_is_refused_before_the_stream_is_read():
    reader = TABLE.to_arrow().to_reader()
    with pytest.raises(InputError, match='Did you mean "new"'):
        rocsolid.evaluate("y", "nev", data=reader)
    assert pl.DataFrame(reader.read_all()).equals(TABLE)
