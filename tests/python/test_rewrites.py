"""Seeded comparisons of the optimizer's and the executor's short cuts with the plain way."""

import datetime as dt
import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

EXCLUDED = "spark.firesteel.optimizer.excludedRules"
# St John's set its clocks back across midnight, Apia skipped a day, and São Paulo skipped a midnight.
CHANGES = {
    "America/St_Johns": "2006-10-29",
    "Pacific/Apia": "2011-12-30",
    "America/Sao_Paulo": "2017-10-15",
    "UTC": "2023-12-31",
}
COMPUTED = [
    "to_date(ts)",
    "to_date(wall)",
    "CAST(wall AS TIMESTAMP)",
    "CAST(ts AS TIMESTAMP_NTZ)",
    "CAST(ts AS BIGINT)",
    "CAST(day AS TIMESTAMP)",
    "CAST(ts AS STRING)",
    "year(ts)",
    "month(ts)",
    "day(ts)",
    "weekday(ts)",
    "date_trunc('hour', ts)",
    "date_trunc('week', ts)",
    "trunc(day, 'month')",
    "last_day(ts)",
    "date_add(day, 3)",
    "datediff(DATE '2020-01-01', ts)",
    "unix_timestamp(wall)",
    "from_utc_timestamp(ts, 'America/St_Johns')",
    "to_utc_timestamp(ts, 'Pacific/Apia')",
    "date_format(ts, 'yyyy-MM-dd HH')",
    "date_format(ts, 'HH')",
    "concat(date_format(ts, 'MM'), '/', date_format(ts, 'dd'))",
    "substring(text, 1, 2)",
    "concat(text, 'x')",
    "n * -3 + 1",
    "n * 40000000",
    "7 - n DIV 10",
    "CAST(n AS TINYINT)",
    "CAST(n / 7 AS INT)",
    "floor(n / -2.5)",
    "coalesce(n, 0)",
    "hour_of(ts)",
    "label_of(n)",
]


def times_around(day):
    """In order, so that each small row group has a narrow range."""
    count = 2400
    times = np.datetime64(day, "us") + (np.arange(count) - count // 2) * np.timedelta64(10, "m")
    numbers = np.arange(count, dtype="int32") - 1000
    is_null = np.arange(count) % 401 < 3
    return pa.table(
        {
            "ts": pa.array(times, pa.timestamp("us", "UTC"), mask=is_null),
            "wall": pa.array(times),
            "day": pa.array(times.astype("datetime64[D]")),
            "n": pa.array(numbers, mask=is_null),
            "text": sorted(map(str, numbers)),
        }
    )


@pytest.mark.parametrize("zone", CHANGES)
def test_statistics_skip_no_row_that_passes(spark, tmp_path, zone):
    spark.conf.set("spark.sql.session.timeZone", zone)
    spark.conf.set("spark.sql.ansi.enabled", "false")
    spark.udf.register("hour_of", lambda ts: ts.strftime("%Y-%m-%d %H") if ts else "never")
    spark.udf.register("label_of", lambda n: "none" if n is None else "low" if n * 2 < 100 else "high")
    pq.write_table(times_around(CHANGES[zone]), tmp_path / "times.parquet", row_group_size=8)
    spark.read.parquet(str(tmp_path)).createOrReplaceTempView("times")
    chooser = random.Random(zone)
    for value in COMPUTED:
        kind = spark.sql(f"SELECT {value} FROM times").dtypes[0][1]
        seen = [row[0] for row in spark.sql(f"SELECT string({value}) FROM times WHERE n IS NOT NULL").collect()]
        near_change = seen[len(seen) // 2 - 150 : len(seen) // 2 + 150]
        literals = [f"CAST('{chooser.choice(values)}' AS {kind})" for values in (seen, near_change, near_change)]
        tests = [f"{value} {symbol} {literal}" for symbol in ("<", "<=", "=", ">=", ">", "!=") for literal in literals]
        tests += [f"{value} IN ({', '.join(literals)})", f"{value} IS NULL", f"NOT ({tests[0]} OR {tests[-4]})"]
        counted = spark.sql(f"SELECT {', '.join(f'count_if({test})' for test in tests)} FROM times").first()
        scans = spark.sql(" UNION ALL ".join(f"SELECT count(*) FROM times WHERE {test}" for test in tests)).collect()
        assert dict(zip(tests, (row[0] for row in scans), strict=True)) == dict(zip(tests, counted, strict=True))


def test_a_filter_on_a_date_is_shown_as_a_range(spark, tmp_path):
    spark.conf.set("spark.sql.session.timeZone", "Asia/Kathmandu")
    pq.write_table(times_around("2024-05-01"), tmp_path / "times.parquet")
    plan = spark.read.parquet(str(tmp_path)).filter(F.to_date("ts") == dt.date(2024, 5, 1))._explain_string()
    assert "PushedFilters: [GreaterThanOrEqual(ts," in plan
    assert "LessThan(ts," in plan


SIDE = """SELECT id, nullif(hash(id, {seed}) % 200, 7) AS x, id % 3 AS k, nullif(abs(hash(id)) % 30, 1) AS width,
                 IF(id % 50 = 0, double('nan'), hash(id, {seed}) / 1e7) AS real,
                 concat('a long common prefix ', abs(hash(id, {seed})) % 300) AS text
          FROM range({count})"""
CONDITIONS = [
    "a.x BETWEEN b.x AND b.x + b.width",
    "b.x > a.x AND b.x < a.x + a.width",
    "a.x < b.x + b.width AND b.x < a.x + a.width",
    "a.k = b.k AND a.x >= b.x AND a.x < b.x + IF(b.id = 5, 1000, 2)",
    "a.real >= b.real + 400",
    "a.real <= b.real AND a.real >= b.real - 1",
    "a.text >= b.text AND a.text <= concat(b.text, '1')",
    "b.width > 0 AND a.x < 60 / b.width AND a.x > b.x + 150",
    "a.x = b.x OR a.text = b.text",
    "a.x <=> b.x OR (a.k = b.k AND a.width = b.width) OR (a.id = b.id AND a.real > 0)",
    "(a.x = b.x OR a.width = b.x) AND a.id != b.id",
    "(b.width > 0 AND a.x = 60 DIV b.width) OR a.id = b.id",
]


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("sizes", [(700, 500), (40, 17_000)])
def test_range_and_or_joins_equal_nested_loops(spark, condition, sizes):
    for name, seed, count in zip("ab", (1, 2), sizes, strict=True):
        spark.sql(SIDE.format(seed=seed, count=count)).createOrReplaceTempView(name)

    def digests(on):
        kinds = ("INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
        joins = [f"SELECT count(*), sum(1L * hash(*)) FROM a {kind} JOIN b ON {on}" for kind in kinds]
        return spark.sql(" UNION ALL ".join(joins)).collect()

    expected = digests(f"CASE WHEN {condition} THEN true ELSE false END")
    assert expected[0][0] > 0
    assert digests(condition) == expected


@pytest.fixture
def facts(spark, tmp_path):
    """Store 0 is in no other table, and its `big` adds up to more than a bigint holds."""
    spark.sql(
        """SELECT id, nullif(id % 40, 39) AS store, id % 3 AS kind, IF(id % 40 = 5, NULL, id % 1000) AS n,
                  IF(id % 40 = 0, 1L << 62, 1) AS big, CAST(id % 777 / 100 AS DECIMAL(9, 2)) AS price
           FROM range(200000)"""
    ).write.parquet(str(tmp_path / "facts"))
    spark.read.parquet(str(tmp_path / "facts")).createOrReplaceTempView("facts")
    spark.sql("SELECT id DIV 2 + 1 AS store, id % 4 AS region FROM range(70)").createOrReplaceTempView("stores")


ROLLUP = """SELECT kind, store, id, grouping_id() AS level, count(*) AS n, sum(price), max(n), avg(n), sum(id)
            FROM facts WHERE {} GROUP BY ROLLUP (kind, store, id)"""


def test_a_large_rollup_is_computed_in_steps(spark, facts):
    assert "from the level before" in spark.sql(ROLLUP.format("true"))._explain_string()


@pytest.mark.parametrize(
    "query",
    [
        "SELECT region, count(*), count(n), sum(n), sum(price), avg(n), min(n), max(region), sum(big) "
        "FROM facts JOIN stores USING (store) GROUP BY region",
        "SELECT region, kind, sum(n), count(DISTINCT store) FROM facts LEFT JOIN stores USING (store) GROUP BY ALL",
        "SELECT store, kind, grouping_id(), count(*), avg(n), max(price), sum(price) FROM facts GROUP BY CUBE (1, 2)",
        "SELECT store, avg(n), sum(n) FROM stores JOIN facts USING (store) WHERE kind != region GROUP BY store",
        "SELECT count(*), sum(n), max(price) FROM facts JOIN stores USING (store) WHERE kind + region > 99",
        "SELECT kind, sum(CASE WHEN region = 1 THEN n END), sum(CASE WHEN region > kind THEN price ELSE 0 END), "
        "sum(CASE WHEN region = 9 THEN 1 ELSE 0 END), sum(CASE WHEN region < 9 THEN big END), sum(n) "
        "FROM facts LEFT JOIN stores USING (store) GROUP BY kind",
        f"SELECT count(*), sum(hash(*)) FROM ({ROLLUP.format('true')})",
        f"WITH r AS ({ROLLUP.format('true')}) SELECT sum(hash(a.n, b.n)), count(*) FROM r a JOIN r b USING (level, id)",
        ROLLUP.format("hash(id) = id + 0.5 OR length(id) > 9"),
        "SELECT a.region + b.region, count(*) FROM (SELECT store, kind FROM facts) f "
        "JOIN stores a USING (store) JOIN stores b ON kind + a.region = b.store GROUP BY 1",
    ],
)
def test_early_aggregates_change_no_result(spark, facts, query):
    assert "AggregateEarly" in spark.sql(query)._explain_string()
    early = spark.sql(query)
    rows = sorted(early.collect(), key=str)
    spark.conf.set(EXCLUDED, "*")
    assert sorted(spark.sql(query).collect(), key=str) == rows


def test_an_early_sum_still_overflows(spark, facts):
    query = spark.sql("SELECT region, sum(big) FROM facts LEFT JOIN stores USING (store) GROUP BY region")
    assert "AggregateEarly" in query._explain_string()
    with pytest.raises(PySparkException, match="ARITHMETIC_OVERFLOW"):
        query.collect()


def test_equal_subplans_over_other_files_are_not_shared(spark, tmp_path):
    path = str(tmp_path / "rows")
    spark.range(3).write.parquet(path)
    spark.read.parquet(path).createOrReplaceTempView("before")
    before = spark.table("before").agg(F.count("*"))
    pq.write_table(pa.table({"id": [3, 4, 5]}), f"{path}/more.parquet")
    assert before.union(spark.read.parquet(path).agg(F.count("*"))).collect() == [(3,), (6,)]


def test_a_cached_aggregate_has_the_partitions_of_the_setting(spark):
    spark.conf.set("spark.sql.shuffle.partitions", "11")
    report = spark.range(1000).groupBy((F.col("id") % 100).alias("k")).count().withColumnRenamed("k", "key").cache()
    assert report.count() == 100
    assert report.filter(F.spark_partition_id() != F.pmod(F.hash("key"), 11)).count() == 0
    spark.conf.set("spark.sql.optimizer.canChangeCachedPlanOutputPartitioning", "true")
    assert report.select(F.spark_partition_id()).distinct().count() == 1


def test_a_repeated_join_is_shared_only_with_its_conditions(spark, tmp_path):
    """Without them it would be a product of 40 billion rows."""
    spark.range(200_000).selectExpr("id", "id % 7 AS a", "id % 11 AS b").write.parquet(str(tmp_path / "t"))
    spark.read.parquet(str(tmp_path / "t")).createOrReplaceTempView("t")
    counts = [
        f"SELECT {total} FROM t x, t y WHERE x.id = y.id AND x.{column} = 1"
        for total, column in [("count(*)", "a"), ("sum(y.a)", "a"), ("count(*)", "b")]
    ]
    query = spark.sql(" UNION ALL ".join(counts))
    assert query._explain_string().count("BroadcastHashJoin") == 2
    assert query.collect() == [(28572,), (28572,), (18182,)]


def test_a_column_that_a_filter_fixes_is_not_computed_again(spark, capsys):
    rows = spark.range(6).selectExpr(
        "chr(IF(id < 3, 97, 65)) AS letter",
        "collate(chr(IF(id < 3, 97, 65)), 'UTF8_LCASE') AS folded",
        "(id % 2 * 2 - 1) * 0.0D AS zero",
    )
    fixed = rows.where("letter = 'a'").select("letter")
    assert [row.letter for row in fixed.collect()] == ["a"] * 3
    fixed.explain()
    assert "'a' AS letter" in capsys.readouterr().out
    assert [row.folded for row in rows.where("folded = 'a'").collect()] == list("aaaAAA")
    assert [str(row.zero) for row in rows.where("zero = 0D").collect()] == ["-0.0", "0.0"] * 3


def test_many_folders_are_listed_in_order(spark, tmp_path):
    names = [f"{outer:02}/{inner:02}" for outer in range(40) for inner in range(40 if outer == 7 else 1)]
    for name in [*names, "_hidden/00"]:
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "a.txt").write_text(name)
    assert [row.value for row in spark.read.text(str(tmp_path), recursiveFileLookup=True).collect()] == names
