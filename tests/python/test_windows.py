"""Windows and aggregates as the DataFrame API sends them, and at sizes that take several cores."""

import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F

ROWS = 400_000


def test_frames_from_the_client(spark):
    frame = spark.createDataFrame([(1, "a", 2), (2, "a", None), (4, "a", 5), (5, "b", 7)], "id int, p string, v int")
    ordered = Window.partitionBy("p").orderBy("id")
    result = frame.select(
        F.sum("v").over(ordered.rowsBetween(-1, 1)),
        F.count("*").over(ordered.rangeBetween(-1, Window.currentRow)),
        F.last("v", ignorenulls=True).over(ordered),
        F.lag("v", 1, 0).over(ordered),
        F.nth_value("v", 2, True).over(ordered.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)),
        F.product("v").over(Window.partitionBy("p")),
        F.expr("max(v)").over(ordered),
    )
    assert result.columns[0] == (
        "sum(v) OVER (PARTITION BY p ORDER BY id ASC NULLS FIRST ROWS BETWEEN -1 FOLLOWING AND 1 FOLLOWING)"
    )
    assert [tuple(row) for row in result.collect()] == [
        (2, 1, 2, 0, 5, 10.0, 2),
        (7, 2, 2, 2, 5, 10.0, 2),
        (5, 1, 5, None, 5, 10.0, 5),
        (7, 1, 7, 0, None, 7.0, 7),
    ]


def test_time_windows_from_the_client(spark):
    frame = spark.range(4).select(F.timestamp_seconds(F.col("id") * F.col("id") * 60).alias("ts"))
    assert frame.withColumn("w", F.window("ts", "5 minutes")).columns == ["ts", "w"]
    for key, counts in [(F.window("ts", "5 minutes"), [3, 1]), (F.session_window("ts", "2 minutes"), [2, 1, 1])]:
        grouped = frame.groupBy(key.alias("span")).count().orderBy("span.start")
        assert [row["count"] for row in grouped.collect()] == counts


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        ("sum(id)", "(lo + hi) * (hi - lo + 1) div 2"),
        ("max(string(1000000 + id))", "string(1000000 + hi)"),
        ("percentile(id, 0.5)", "(lo + hi) / 2"),
    ],
)
def test_wide_frames_in_one_large_partition(spark, function, expected):
    wrong = spark.sql(
        f"""SELECT count_if(NOT got <=> {expected}) FROM (
              SELECT {function} OVER (ORDER BY id ROWS BETWEEN 150000 PRECEDING AND 70000 FOLLOWING) got,
                     greatest(id - 150000, 0) lo, least(id + 70000, {ROWS - 1}) hi
              FROM range({ROWS}))"""
    )
    assert wrong.first()[0] == 0


def test_sketches_keep_their_error_across_morsels(spark):
    values = spark.range(ROWS).select(((F.col("id") * 7919) % ROWS).alias("v"))
    quartiles, distinct = values.agg(
        F.percentile_approx("v", [0.25, 0.75], 1000), F.approx_count_distinct(F.col("v") % 2000)
    ).first()
    assert quartiles == pytest.approx([ROWS / 4, 3 * ROWS / 4], abs=ROWS / 1000)
    assert distinct == pytest.approx(1947, rel=0.005)  # Spark's estimate


def test_random_numbers_repeat_on_any_number_of_threads(start_server):
    def checksum(threads):
        spark = start_server("--threads", threads).connect()
        numbers = spark.range(ROWS).select(F.rand(7).alias("r"), F.monotonically_increasing_id().alias("m"), "id")
        return numbers.agg(F.sum(F.hash("r", "m", "id")), F.count_distinct("r"), F.count_distinct("m")).first()

    alone = checksum("1")
    assert alone[1:] == (ROWS, ROWS)
    assert checksum("4") == alone


@pytest.mark.parametrize("function", ["row_number", "rank", "dense_rank"])
@pytest.mark.parametrize(
    "window",
    [
        "partition by id % 7 order by hash(id) % 500 desc, id % 3",
        "partition by string(id % 3), id % 2 order by if(id % 9000 = 0, null, -id div 5)",
        "order by md5(string(id % 40000)) nulls last",
        "partition by id div 3 order by id % 2",
    ],
)
def test_a_bound_on_a_rank_changes_no_row(spark, function, window):
    query = f"""select count(*), sum(id), sum(n * m) from (
        select id, rank() over ({window}) m, {function}() over ({window}) n from range(300000)) where n < 12"""
    frame = spark.sql(query)
    assert "WindowGroupLimit" in (plan := frame._explain_string()) and "(), 11\n" in plan
    limited = frame.collect()
    spark.conf.set("spark.firesteel.optimizer.excludedRules", "PushLimits")
    assert limited == spark.sql(query).collect()
