"""Cached and checkpointed frames are computed once, and the cache gives way when memory runs short."""

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F
from pyspark.sql.types import LongType


@pytest.fixture
def counted(tmp_path):
    """A UDF that returns its argument, and a function that tells how often it has been called."""
    log = tmp_path / "calls"
    log.touch()

    def note(value):
        with log.open("a") as calls:
            calls.write("x")
        return value

    return F.udf(note, LongType(), useArrow=False), lambda: len(log.read_text())


def test_rows_are_kept_at_first_use_and_shared(spark, counted):
    noted, call_count = counted
    base = spark.range(5).select(noted("id").alias("n")).cache()
    assert "InMemoryTableScan" in base._explain_string() and call_count() == 0
    assert base.where("n > 2").count() == 2 and call_count() == 5
    base.createOrReplaceTempView("base")
    assert spark.sql("SELECT max(n), (SELECT sum(n) FROM base) FROM base JOIN base b USING (n)").first() == (4, 10)
    assert spark.range(5).select(noted("id").alias("renamed")).first().renamed == 0
    assert base.groupBy().pivot("n").count().columns == list("01234")
    assert call_count() == 5
    assert len(base.unpersist().collect()) == 5 and call_count() == 10


def test_a_cache_fills_from_the_one_below_it(spark, counted):
    noted, call_count = counted
    lower = spark.range(4).select(noted("id").alias("n")).cache()
    upper = lower.select(F.sum("n")).cache()
    assert upper.first()[0] == 6 and lower.count() == 4
    lower.unpersist()
    assert upper.first()[0] == 6 and call_count() == 4


def test_plans_that_differ_a_little_are_kept_apart(spark):
    def frames():
        for zero in (0.0, -0.0):
            yield spark.createDataFrame([(zero,)], "x double").selectExpr("string(x)")
        for zone in ("UTC", "Asia/Tokyo"):
            spark.conf.set("spark.sql.session.timeZone", zone)
            yield spark.range(1).selectExpr("string(timestamp_seconds(id))")
        for name in "ab":
            yield spark.range(1).select(F.to_json(F.struct(F.col("id").alias(name))))
        for column in "ab":
            yield spark.sql(f"SELECT (SELECT max(id) FROM range(9) WHERE id < {column}) FROM VALUES (3, 5) t(a, b)")

    expected = ["0.0", "-0.0", "1970-01-01 00:00:00", "1970-01-01 09:00:00", '{"a":0}', '{"b":0}', 2, 4]
    assert [frame.cache().first()[0] for frame in frames()] == expected


def test_cached_files_are_not_read_again(spark, tmp_path):
    (tmp_path / "a.csv").write_text("1\n")
    frame = spark.read.csv(str(tmp_path), "n int").cache()
    assert frame.count() == 1
    (tmp_path / "b.csv").write_text("2\n")
    assert frame.count() == 1
    assert spark.read.csv(str(tmp_path), "n int", sep=";").count() == 2
    assert frame.unpersist().count() == 2


def test_a_failed_fill_fails_its_query_only(spark):
    frame = spark.range(3).selectExpr("1 DIV id AS q").cache()
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        frame.count()
    assert frame.is_cached and spark.range(3).count() == 3


def test_sessions_have_their_own_caches(server):
    first, second = server.connect(), server.connect()
    assert first.range(3).cache().is_cached and not second.range(3).is_cached


def test_the_cache_never_fails_a_query_for_memory(start_server):
    spark = start_server("--memory-limit", "96m", "--threads", "2").connect()

    def total(count):
        return count * (count - 1) // 2

    too_large = spark.range(20_000_000).cache()
    assert [too_large.agg(F.sum("id")).first()[0] for _ in range(2)] == [total(20_000_000)] * 2
    sizes = range(4_000_000, 4_000_005)
    frames = [spark.range(size).cache() for size in sizes]
    assert [frame.agg(F.sum("id")).first()[0] for frame in frames * 2] == [total(size) for size in sizes] * 2
    # The sort fits the budget, but not beside the rows that it reads.
    assert frames[-1].where("id < 2000000").orderBy(F.desc("id")).offset(1_999_999).collect()[0].id == 0
    assert all(frame.is_cached for frame in frames)


def test_a_checkpoint_holds_its_rows_and_not_its_past(start_server, counted):
    noted, call_count = counted
    spark = start_server("--memory-limit", "64m", "--threads", "2").connect()
    small = spark.range(3).select(noted("id").alias("n")).checkpoint()
    assert call_count() == 3 and small.union(small).count() == 6 and call_count() == 3
    frame = spark.range(1_000_000)
    for _ in range(20):
        frame = frame.select((F.col("id") + 1).alias("id")).localCheckpoint()
    assert frame.agg(F.min("id"), F.count("*")).first() == (20, 1_000_000)
