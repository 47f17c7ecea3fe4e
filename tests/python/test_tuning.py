"""A test for each row of the checklist in docs/tuning.md."""

import datetime as dt
import re
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F

from conftest import ROOT

DAYS, ROWS_A_DAY, STORES = 12, 40_000, 500
FIRST_DAY = dt.date(2024, 4, 25)
UNITS = {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Sales in a folder for each day, in which one store has 30% of the rows; and their stores."""
    folder, random = tmp_path_factory.mktemp("tuning"), np.random.default_rng(1)
    for number in range(DAYS):
        day = FIRST_DAY + dt.timedelta(number)
        times = np.datetime64(day, "us") + random.integers(0, 86_400 * 10**6, ROWS_A_DAY)
        rows = {
            "id": np.arange(ROWS_A_DAY) + number * ROWS_A_DAY,
            "ts": pa.array(times, pa.timestamp("us", "UTC")),
            "store": np.where(random.random(ROWS_A_DAY) < 0.3, 0, random.integers(0, STORES, ROWS_A_DAY)),
            "cents": random.integers(0, 10**6, ROWS_A_DAY),
            **{f"extra{i}": random.random(ROWS_A_DAY) for i in range(4)},
        }
        (folder / f"sales/day={day}").mkdir(parents=True)
        pq.write_table(pa.table(rows), folder / f"sales/day={day}/rows.parquet", row_group_size=ROWS_A_DAY // 2)
    countries = [["DE", "FR", "US", "BR", "JP"][store % 5] for store in range(STORES)]
    pq.write_table(pa.table({"store": np.arange(STORES), "country": countries}), folder / "stores.parquet")
    return folder


@pytest.fixture
def sales(spark, folder):
    return spark.read.parquet(f"{folder}/sales")


@pytest.fixture
def stores(spark, folder):
    return spark.read.parquet(f"{folder}/stores.parquet")


def explained(frame, mode=""):
    frame.createOrReplaceTempView("explained")
    return frame.sparkSession.sql(f"EXPLAIN {mode} SELECT * FROM explained").first()[0]


def operators(frame):
    return explained(frame).split("== Rewrites ==")[0]


def line_of(text, *words):
    return next(line for line in text.splitlines() if all(word in line for word in words))


def figure(line, name):
    found = re.search(rf"[{{ ]{name}=([\d.,]+) ?(\w*iB|B)?", line)
    return float(found[1].strip(",").replace(",", "")) * UNITS.get(found[2], 1) if found else 0


def sales_scan(frame):
    return line_of(explained(frame, "ANALYZE"), "FileScan", "/sales")


def assert_same_without_rules(frame):
    spark = frame.sparkSession
    rows = sorted(frame.collect(), key=str)
    spark.conf.set("spark.firesteel.optimizer.excludedRules", "*")
    assert sorted(frame.collect(), key=str) == rows
    spark.conf.unset("spark.firesteel.optimizer.excludedRules")
    return rows


def test_every_row_of_the_checklist_names_a_test():
    rows = re.findall(r"^\| (?!Advice|---).*\|$", (ROOT / "docs/tuning.md").read_text().split("\n## ")[1], re.MULTILINE)
    names = [re.search(r"`(test_\w+)` \|$", row)[1] for row in rows]
    assert len(names) > 10
    assert [name for name in names if name not in globals()] == []


def test_columns(sales):
    wide = sales.select("*").withColumn("unused", F.col("extra0") * 2).agg(F.sum("cents"))
    assert "ReadSchema: struct<cents:bigint>" in operators(wide)
    scan = sales_scan(wide)
    assert figure(scan, "read") < figure(scan, "skipped") / 4


@pytest.mark.parametrize(
    ("condition", "days"),
    [
        (lambda: F.to_date("ts") >= "2024-05-04", 3),
        (lambda: F.col("ts").cast("date") == "2024-04-27", 1),
        (lambda: F.year("ts") == 2023, 0),
        (lambda: F.month("ts") == 4, 6),
        (lambda: F.dayofweek("ts").isin(1, 7), 4),
        (lambda: F.date_format("ts", "yyyy-MM") == "2024-05", 6),
        (lambda: F.date_trunc("month", "ts") < "2024-05-01", 6),
        (lambda: F.col("ts").cast("string").substr(1, 10) == "2024-05-01", 1),
        (lambda: (F.col("id") / 1000 + 1).cast("int") <= 40, 1),
        (lambda: F.udf(lambda ts: ts.date(), "date")("ts") > "2024-05-04", 2),
        (lambda: F.udf(lambda ts: ts.strftime("%Y-%m-%d") if ts else None)("ts") == "2024-05-04", 1),
        (lambda: F.udf(lambda ts: ts is not None and ts.month == 4 and ts.day > 28, "boolean")("ts"), 2),
        (lambda: F.udf(lambda id: "early" if id // 40_000 < 2 else "late")("id") == "early", 2),
    ],
)
def test_filters(sales, condition, days):
    counted = sales.filter(condition()).agg(F.count("*"), F.sum("cents"))
    assert figure(sales_scan(counted), "files") == days
    assert assert_same_without_rules(counted)[0][0] == days * ROWS_A_DAY
    assert sales.select(F.count_if(condition())).first()[0] == days * ROWS_A_DAY


def test_functions(sales, stores):
    region = F.udf(lambda country: {"DE": "EMEA", "FR": "EMEA", "US": "AMER"}.get(country, "OTHER"))
    report = sales.join(stores, "store").withColumn("region", region("country")).filter("region = 'AMER'")
    text = explained(report.groupBy("store").count(), "ANALYZE")
    assert "EvalPython" not in text
    assert figure(line_of(text, "FileScan", "stores.parquet"), "rows") == STORES / 5
    assert_same_without_rules(report.groupBy("store").count())


@pytest.mark.parametrize("hint", [None, "broadcast", "merge", "shuffle_hash", "shuffle_replicate_nl"])
def test_broadcasts(spark, sales, stores, hint):
    expected = operators(sales.join(stores, "store"))
    assert "BuildRight" in line_of(expected, "BroadcastHashJoin")
    assert "BuildLeft" in operators(stores.join(sales, "store"))
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "-1")
    assert operators((sales.hint(hint) if hint else sales).join(stores, "store")) == expected


def test_join_filters(spark, sales, stores):
    days = spark.sql("SELECT explode(array(DATE '2024-04-26', DATE '2024-05-02')) AS day")
    ids = spark.sql("SELECT explode(array(5L, 170000L, NULL, 470000L)) AS id")
    assert figure(sales_scan(sales.join(days, "day")), "files") == 2
    assert figure(sales_scan(sales.join(ids, "id", "semi")), "files") == 3
    assert figure(sales_scan(sales.join(ids, "id", "anti")), "files") == DAYS
    by_store = sales.groupBy("store", "id").count().join(stores.filter("store % 50 = 7"), "store")
    assert figure(sales_scan(by_store), "rows") == by_store.count() < DAYS * ROWS_A_DAY / 50
    assert_same_without_rules(by_store)
    assert len(assert_same_without_rules(ids.join(sales, "id", "left"))) == 4


def test_join_order(spark, sales, stores):
    few = spark.range(3).select(F.col("id").alias("wanted"))
    joined = sales.join(sales.select("store", F.col("id").alias("other")), "store").join(few, F.expr("other = wanted"))
    assert "OrderJoins" in explained(joined)
    assert figure(line_of(explained(joined, "ANALYZE"), "+- BroadcastHashJoin"), "rows") == 3


def test_early_aggregates(sales, stores):
    results = [F.count("*"), F.sum("cents"), F.avg("cents"), F.max("ts"), F.min("country"), F.countDistinct("store")]
    report = sales.join(stores, "store", "left").groupBy(F.col("country") == "DE").agg(*results)
    assert figure(line_of(explained(report, "ANALYZE"), "BroadcastHashJoin"), "rows") == STORES
    assert_same_without_rules(report)
    assert "AggregateEarly" not in explained(sales.join(stores, "store").groupBy("id").count())


@pytest.mark.parametrize(
    ("condition", "pairs"),
    [("a.id BETWEEN b.id AND b.id + 2", 3 * 300_000 - 3), ("a.id = b.id OR a.id = b.id + 7", 2 * 300_000 - 7)],
)
def test_range_joins(spark, condition, pairs):
    """A nested loop would try 90 billion pairs."""
    joined = spark.range(300_000).alias("a").join(spark.range(300_000).alias("b"), F.expr(condition))
    assert "NestedLoop" not in operators(joined)
    assert joined.count() == pairs


def test_repartitions(sales):
    report = sales.repartition(400).groupBy("store").count().coalesce(1)
    assert not re.search("Exchange|Coalesce", operators(report))
    assert sales.repartition(400).select(F.spark_partition_id()).distinct().count() == 400


def test_sorts(sales, stores):
    assert "Sort" not in operators(sales.orderBy("cents").join(stores.orderBy("country"), "store"))
    assert "Sort" not in operators(sales.orderBy("cents").select("store").groupBy("store").count())
    assert "Sort" in operators(sales.orderBy("cents").groupBy("store").agg(F.first("id")))
    assert "TakeOrderedAndProject" in operators(sales.orderBy("cents").limit(3).groupBy("store").count())


def test_shuffle_partitions(spark, sales):
    report = sales.groupBy("store").count()
    expected = operators(report)

    def partitions(frame):
        return {row[0] for row in frame.select(F.spark_partition_id()).collect()}

    spark.conf.set("spark.sql.shuffle.partitions", "7")
    assert partitions(report) == {0}
    spark.conf.set("spark.sql.adaptive.enabled", "false")
    assert partitions(report) == set(range(7))
    assert report.filter(F.spark_partition_id() != F.pmod(F.hash("store"), 7)).count() == 0
    spark.conf.set("spark.sql.shuffle.partitions", "2000")
    assert operators(report) == expected


def test_top_ranks(sales):
    ranked = sales.withColumn("n", F.rank().over(Window.partitionBy("store").orderBy("cents"))).filter("n <= 2")
    assert "WindowGroupLimit" in operators(ranked)
    assert_same_without_rules(ranked)


@pytest.mark.parametrize(
    "costly",
    [
        "SELECT store, count(*) AS n FROM sales GROUP BY store",
        "SELECT id AS store, rank() OVER (PARTITION BY store ORDER BY id) AS n FROM sales",
        "SELECT a.id AS store, b.id AS n FROM sales a JOIN range(9) b ON a.store = b.id",
    ],
)
def test_repeated_subplans(spark, sales, costly):
    sales.createOrReplaceTempView("sales")
    twice = spark.sql(
        f"SELECT count(*), sum(1L * x.n * y.n) FROM ({costly}) x JOIN ({costly}) y ON x.store = y.store + 1"
    )
    assert operators(twice).count("FileScan") == 1
    rows = spark.sql(costly).toPandas()
    pairs = rows.merge(rows.assign(store=rows.store + 1), on="store")
    assert twice.first() == (len(pairs), (pairs.n_x.astype("int64") * pairs.n_y).sum())


def test_caches(spark, folder, tmp_path):
    path = shutil.copytree(folder / "sales", tmp_path / "sales")
    spark.read.parquet(str(path)).createOrReplaceTempView("sales")
    raw = spark.table("sales").withColumn("euros", F.col("cents") / 100)
    report = raw.filter("day >= '2024-05-04' AND store > 3").agg(F.sum("euros"))
    uncached, expected = sales_scan(report), report.collect()
    assert raw.cache().count() == DAYS * ROWS_A_DAY
    first, second = (line_of(explained(report, "ANALYZE"), "InMemoryTableScan") for _ in range(2))
    assert figure(first, "read") == figure(uncached, "read")
    assert figure(second, "read") == 0 < figure(second, "cached") <= figure(first, "read")
    shutil.rmtree(path)
    assert report.collect() == expected
    assert raw.agg(F.max("id")).first()[0] == DAYS * ROWS_A_DAY - 1


def test_skew(spark, sales):
    """The hot key's 600 probe rows are one batch, and their 86 million pairs are shared out."""
    hot = spark.range(600).select((F.col("id") * 0).alias("store"), F.col("id").alias("n"))
    sums = (
        sales.select("store", "cents").join(hot, "store").groupBy(F.spark_partition_id()).agg(F.count("*").alias("n"))
    )
    sizes = [row.n for row in sums.collect()]
    assert sum(sizes) == 600 * sales.filter("store = 0").count()
    assert max(sizes) < sum(sizes) / 8
    numbered = sales.select(F.row_number().over(Window.partitionBy(F.lit(0)).orderBy("cents")).alias("n"))
    assert numbered.groupBy(F.spark_partition_id()).agg(F.max("n")).count() > 2


def test_memory(start_server, folder):
    sales = start_server("--memory-limit", "32MB", "--threads", "2").connect().read.parquet(f"{folder}/sales")
    groups = sales.distinct().agg(F.count("*"))
    assert figure(line_of(explained(groups, "ANALYZE"), "HashAggregate", "extra3"), "spill") > 10 * 2**20
    assert groups.first()[0] == DAYS * ROWS_A_DAY


def test_output_files(sales, tmp_path):
    sales.groupBy("day", "store").count().write.partitionBy("day").parquet(str(tmp_path / "report"))
    assert len(list((tmp_path / "report").glob("*/*.parquet"))) == DAYS
