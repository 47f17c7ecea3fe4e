"""pandas and Arrow functions of every kind. The expected values are Spark's."""

import datetime
import decimal
import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyspark import BarrierTaskContext, TaskContext
from pyspark.errors import AnalysisException, IllegalArgumentException, PythonException
from pyspark.sql import Window
from pyspark.sql import functions as F

from processes import wait_until


def rows(frame):
    return [tuple(row) for row in frame.collect()]


def values(frame):
    return [row[0] for row in frame.collect()]


def fails(frame, text):
    with pytest.raises(PythonException, match=text):
        frame.collect()


@pytest.fixture
def readings(spark):
    data = [("a", 1, 1.0), ("b", None, 2.0), ("a", 3, 4.0), (None, 4, 8.0), ("b", 5, 16.0)]
    return spark.createDataFrame(data, "k string, n int, x double")


def test_a_map_sees_each_partition_whole_and_in_order(spark):
    def describe(batches):
        parts = [batch["id"].to_pylist() for batch in batches]
        ids = [value for part in parts for value in part]
        yield pa.record_batch(
            {"p": [TaskContext.get().partitionId()], "ok": [ids == sorted(ids)], "sizes": [str(list(map(len, parts)))]}
        )

    schema = "p long, ok boolean, sizes string"
    assert rows(spark.range(0, 50_000, 1, 2).mapInArrow(describe, schema)) == [
        (p, True, "[10000, 10000, 5000]") for p in (0, 1)
    ]
    assert rows(spark.range(0, 1, 1, 2).mapInArrow(describe, schema)) == [(0, True, "[]"), (1, True, "[1]")]
    assert rows(spark.range(0, 9, 1, 3).coalesce(1).mapInArrow(describe, schema)) == [(0, True, "[9]")]


def test_maps_chain_and_may_yield_before_they_read(spark):
    def early(frames):
        yield pd.DataFrame({"id": range(300_000)})
        yield from frames

    def first_only(frames):
        yield next(frames).head(1)

    frame = spark.range(0, 400_000, 1, 2).mapInPandas(early, "id long")
    assert frame.mapInPandas(early, "id long").count() == 1_600_000
    assert values(spark.range(0, 100_000, 1, 2).mapInPandas(first_only, "id long")) == [0, 50_000]
    assert (
        frame.where("id = 399999")
        .select()
        .mapInPandas(lambda frames: (pd.DataFrame([len(f)]) for f in frames), "n long")
        .first()
        .n
        == 1
    )


def test_a_limit_ends_an_endless_map(spark):
    def endless(batches):
        while True:
            if TaskContext.get().partitionId() > 0:
                time.sleep(100)
            yield pa.record_batch({"id": [7]})

    assert values(spark.range(0, 4, 1, 4).mapInArrow(endless, "id long").limit(3)) == [7, 7, 7]


def test_an_interrupt_stops_a_map(spark, tmp_path):
    def stuck(batches):
        (tmp_path / "started").touch()
        time.sleep(100)

    with ThreadPoolExecutor() as pool:
        running = pool.submit(spark.range(1).mapInArrow(stuck, "id long").collect)
        wait_until((tmp_path / "started").exists)
        spark.interruptAll()
        assert running.exception(30).getCondition() == "OPERATION_CANCELED"


def test_a_failing_map_fails_only_its_query(spark):
    ids = spark.range(0, 10, 1, 2)
    fails(ids.mapInArrow(lambda batches: (1 / 0 for _ in batches), "id long"), "ZeroDivisionError")
    fails(ids.mapInArrow(lambda batches: os._exit(1), "id long"), "exited unexpectedly")
    fails(ids.mapInArrow(lambda batches: [1], "id long"), "iterator of pyarrow.RecordBatch, but is iterator of int")
    fails(ids.mapInPandas(lambda frames: frames, "other long"), "Missing: other. Unexpected: id.")
    fails(ids.mapInArrow(lambda batches: batches, "id string"), "RESULT_COLUMN_TYPES_MISMATCH")
    fails(ids.mapInPandas(lambda frames: [pd.DataFrame({"id": [None]})], ids.schema), "not nullable")
    fails(ids.mapInArrow(lambda batches: BarrierTaskContext.get(), "id long", barrier=True), "not supported")
    assert ids.mapInArrow(lambda batches: batches, "id long", barrier=True).count() == 10


def test_types_survive_a_round_trip(spark):
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tehran")
    frame = spark.sql("""
        SELECT 1Y a, 2.5F b, 1.25BD c, date'2020-01-02' d, timestamp'2020-01-02 03:04:05' e, X'00' f, array(1, NULL) g,
               timestamp_ntz'2020-01-02 03:04:05' h, map('k', 1) i, named_struct('t', timestamp'2021-01-01') j,
               interval 3 days k, true l, 'é' m""")
    frame = frame.union(frame.select([F.lit(None).cast(field.dataType) for field in frame.schema]))
    expected = rows(frame)
    assert rows(frame.mapInArrow(lambda batches: batches, frame.schema)) == expected
    assert rows(frame.mapInPandas(lambda frames: frames, frame.schema)) == expected
    assert rows(frame.groupBy().applyInPandas(lambda group: group, frame.schema)) == expected
    assert rows(frame.groupBy().applyInArrow(lambda group: group, frame.schema)) == expected
    assert values(frame.select(F.pandas_udf(lambda s: s.astype(str), "string")("e")).limit(1)) == [
        "2020-01-02 03:04:05"
    ]


def test_scalar_functions(spark, readings):
    @F.pandas_udf("big boolean, twice long")
    def both(n: pd.Series, *, x: pd.Series) -> pd.DataFrame:
        return pd.DataFrame({"twice": n * 2, "big": x > 3})

    @F.arrow_udf("int")
    def length(k: pa.Array) -> pa.Array:
        return pc.utf8_length(k).cast("int64")

    field = F.pandas_udf(lambda pair: pair["x"], "double")
    frame = readings.select(both("n", x="x"), length("k"), field(F.struct("k", "x"))).limit(2)
    assert rows(frame) == [((False, 2), 1, 1.0), ((False, None), 1, 2.0)]
    assert "<runs in Python>" in frame._explain_string()
    spark.udf.register("len_of", length)
    assert values(spark.sql("SELECT len_of('abc')")) == [3]
    fails(readings.select(F.pandas_udf(lambda s: s[:0], "double")("x")), "not the required length")
    fails(readings.select(F.pandas_udf(lambda s: 1, "double")("x")), "should be pandas.Series, but is int")
    fails(readings.select(F.pandas_udf(lambda s: s / 3, "int")("x")), "Failed to convert")


def test_an_iterator_function_is_called_once_for_each_partition(spark):
    @F.pandas_udf("long")
    def running(pairs: Iterator[tuple[pd.Series, pd.Series]]) -> Iterator[pd.Series]:
        yield pd.concat([a + b for a, b in pairs]).cumsum()

    @F.arrow_udf("long")
    def same(arrays: Iterator[pa.Array]) -> Iterator[pa.Array]:
        yield from arrays

    ids = spark.range(0, 60_000, 1, 2).withColumn("text", F.format_string("row number %d", "id"))
    frame = ids.select("text", same(running(F.lit(1), F.lit(0))).alias("n"), "id")
    assert frame.where("n = id % 30000 + 1 AND text = 'row number ' || id").count() == 60_000
    assert values(ids.where(same("id") < 3).groupBy(same("id").alias("k")).count().orderBy(same("k").desc())) == [
        2,
        1,
        0,
    ]
    assert spark.range(3).alias("a").join(spark.range(3).alias("b"), same(F.expr("a.id + b.id")) == 2).count() == 3

    @F.pandas_udf("long")
    def short(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        for batch in batches:
            yield batch[1:]

    fails(ids.select(short("id")), "RESULT_ROWS_MISMATCH")


def test_aggregates(spark, readings):
    @F.pandas_udf("string")
    def listed(n: pd.Series) -> str:
        return str(n.tolist())

    @F.arrow_udf("double")
    def dot(n: pa.Array, x: pa.Array) -> float:
        return pc.sum(pc.multiply(n, x))

    frame = readings.groupBy("k").agg(listed("n"), dot("n", x="x")).orderBy("k")
    assert rows(frame) == [(None, "[4]", 32.0), ("a", "[1, 3]", 13.0), ("b", "[nan, 5.0]", 80.0)]
    assert frame.columns == ["k", "listed(n)", "dot(n, x => x)"]
    assert values(readings.select(dot("n", "x"))) == [125.0]
    assert values(readings.where("x < 0").select(dot("n", "x"))) == []
    with pytest.raises(AnalysisException, match="INVALID_PANDAS_UDF_PLACEMENT"):
        readings.select(dot("n", "x"), F.sum("x")).collect()
    spark.udf.register("dot", dot)
    assert values(spark.sql("SELECT k FROM {r} GROUP BY k HAVING dot(n, x) > 20 ORDER BY dot(n, x)", r=readings)) == [
        None,
        "b",
    ]


def test_windows(spark, readings):
    @F.pandas_udf("double")
    def total(x: pd.Series) -> float:
        return x.sum()

    by_key, by_x = Window.partitionBy("k"), Window.orderBy("x")
    windows = by_key, by_key.orderBy("x"), by_x.rowsBetween(1, 2), by_x.rangeBetween(-3, 0)
    frame = readings.select("x", *(total("x").over(window) for window in windows)).orderBy("x")
    assert rows(frame) == [(1, 5, 1, 6, 1), (2, 18, 2, 12, 3), (4, 5, 5, 24, 7), (8, 8, 8, 16, 8), (16, 18, 18, 0, 16)]
    assert frame.columns[1] == "total(x) OVER (PARTITION BY k ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"
    many = spark.range(200_000).select(total(F.col("id") * 1.0).over(Window.partitionBy(F.col("id") % 2)))
    assert sorted(values(many.distinct())) == [9_999_900_000, 10_000_000_000]


def test_grouped_maps(spark, readings):
    def summary(key, group):
        return pd.DataFrame({"dtype": [str(group.n.dtype)], "k": key, "index": [group.index[-1]]})

    def heads(key: tuple, frames: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for frame in frames:
            yield frame.head(1)[["x"]]

    def totals(key, table):
        return pa.table({"x": [pc.sum(table["x"]).as_py()], "big": [key[0].as_py()]})

    by_key = readings.groupBy("k")
    assert rows(by_key.applyInPandas(summary, "k string, dtype string, index int")) == [
        (None, "int32", 0),
        ("a", "int32", 1),
        ("b", "float64", 1),
    ]
    assert values(by_key.applyInPandas(heads, "x double")) == [8.0, 1.0, 2.0]
    assert rows(readings.groupBy(F.col("x") > 3).applyInArrow(totals, "big boolean, x double")) == [
        (False, 3),
        (True, 28),
    ]
    assert rows(by_key.applyInPandas(lambda group: pd.DataFrame([(len(group), 0.5)]), "a int, b float").limit(1)) == [
        (1, 0.5)
    ]
    by_time = readings.select(F.timestamp_seconds("x").alias("t")).groupBy(F.window("t", "8 seconds"))
    assert values(by_time.applyInPandas(lambda group: pd.DataFrame([group.size]), "n int")) == [3, 1, 1]
    assert rows(by_key.applyInPandas(lambda group: pd.DataFrame(), "a int")) == []
    assert rows(readings.where("x < 0").groupBy().applyInPandas(lambda group: 1 / 0, "a int")) == []
    fails(by_key.applyInPandas(lambda group: group, "k string, n int"), "Unexpected: x")
    fails(by_key.applyInPandas(lambda group: pd.DataFrame([(1, 2)]), "n int"), "Expected: 1 Actual: 2")
    fails(by_key.applyInArrow(lambda table: table, "k string, n long, x double"), "expected int64, actual int32")


def test_each_small_group_has_its_own_dtypes(spark):
    columns = (
        "id % 300 k",
        "nullif(id % 3, 0) n",
        "IF(id % 5 = 0, NULL, id > 9) b",
        "array(nullif(id % 2, 0)) a",
        "timestamp_seconds(id) t",
    )
    frame = spark.range(600).selectExpr(*columns)
    assert rows(frame.groupBy("k").applyInPandas(lambda group: group, frame.schema)) == rows(frame.orderBy("k", "t"))
    described = frame.groupBy("k").applyInPandas(
        lambda g: pd.DataFrame([f"{g.n.dtype} {g.b.dtype} {g.a[0].dtype}"]), "s string"
    )
    assert values(described)[:4] == [
        "float64 object float64",
        "int64 bool int64",
        "int64 bool float64",
        "float64 bool int64",
    ]


def test_many_groups_repeat_on_any_thread_count(start_server):
    def run(threads):
        ids = start_server("--threads", threads).connect().range(15_000)
        return rows(ids.groupBy(F.col("id") % 5000).applyInArrow(lambda table: table.slice(1), "id long"))

    assert run("1") == run("5") == [(key + step,) for key in range(5000) for step in (5000, 10_000)]


def test_cogroups(spark, readings):
    other = spark.createDataFrame(
        [("a", datetime.date(2020, 1, 1), decimal.Decimal(1)), ("z", None, None)], "k string, d date, p decimal(3, 1)"
    )
    both = readings.groupBy("k").cogroup(other.groupBy("k"))
    expected = [(None, 1, 0), ("a", 2, 1), ("b", 2, 0), ("z", 0, 1)]
    schema = "k string, l long, r long"
    assert rows(both.applyInPandas(lambda key, a, b: pd.DataFrame([(*key, len(a.n), len(b.p))]), schema)) == expected
    sizes = both.applyInArrow(lambda a, b: pa.table({"l": [len(a)], "r": [len(b)]}), "l long, r long")
    assert rows(sizes) == [row[1:] for row in expected]
    itself = readings.groupBy("k").cogroup(readings.where("x > 3").groupBy("k"))
    assert values(itself.applyInPandas(lambda a, b: pd.DataFrame([a.x.sum() - b.x.sum()]), "x double")) == [0, 1, 2]
    with pytest.raises(IllegalArgumentException, match="same size: 2 != 1"):
        readings.groupBy("k", "n").cogroup(other.groupBy("k")).applyInPandas(lambda a, b: a, schema).collect()


def test_foreach(spark, tmp_path):
    ids = spark.range(0, 4, 1, 2)
    ids.foreach(lambda row: (tmp_path / f"row{row.id}").touch())
    ids.foreachPartition(lambda part: (tmp_path / f"part{[row.id for row in part]}").touch())
    assert sorted(os.listdir(tmp_path)) == ["part[0, 1]", "part[2, 3]", "row0", "row1", "row2", "row3"]
