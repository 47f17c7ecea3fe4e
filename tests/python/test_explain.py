"""`explain()` and EXPLAIN use Spark's words, and say what really runs."""

import random
import re

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import Window
from pyspark.sql import functions as F

DAYS = 4


@pytest.fixture
def sales(spark, tmp_path):
    columns = ["id", "int(id % 10) AS store", "timestamp_seconds(id * 864) AS ts", "id * 1.5D AS amount"]
    rows = spark.range(DAYS * 100).selectExpr(*columns).withColumn("day", F.to_date("ts"))
    rows.write.partitionBy("day").parquet(str(tmp_path / "sales"))
    frame = spark.read.parquet(str(tmp_path / "sales"))
    frame.createOrReplaceTempView("sales")
    return frame


@pytest.fixture
def stores(spark):
    frame = spark.createDataFrame([(n, f"city {n}") for n in range(10)], "store int, city string")
    frame.createOrReplaceTempView("stores")
    return frame


def bare(text):
    return re.sub(r"#\d+L?", "", text)


def plan(frame, mode="simple"):
    return bare(frame._explain_string(mode=mode))


def operators(frame):
    tree = plan(frame).split("\n\n")[0].splitlines()[1:]
    return [re.search(r"\w+", line)[0] for line in tree]


def headings(text):
    return re.findall(r"^== (.*) ==$", text, re.MULTILINE)


def line_of(text, name):
    (line,) = (line for line in text.splitlines() if re.match(rf"[ :+-]*{name}\b", line))
    return line


def analyzed(spark, query):
    return bare(spark.sql(f"EXPLAIN ANALYZE {query}").first()[0])


def test_a_scan_divides_its_filters_as_spark_does(sales, tmp_path):
    frame = sales.where("day < '1970-01-03' AND ts >= '1970-01-01 12:00:00' AND id % 2 = 0").select("amount")
    scan = line_of(plan(frame), "FileScan parquet")
    assert "PartitionFilters: [(day < DATE '1970-01-03')]" in scan
    assert "PushedFilters: [GreaterThanOrEqual(ts,1970-01-01 12:00:00)]" in scan
    assert "((id % 2L) = 0L)" in scan.split("Format:")[0]
    assert f"Location: InMemoryFileIndex(1 paths)[file:{tmp_path}/sales]" in scan
    assert scan.endswith("ReadSchema: struct<id:bigint,ts:timestamp,amount:double>")


@pytest.mark.parametrize(
    ("condition", "pushed"),
    [
        ("5 > store", "LessThan(store,5)"),
        ("store IN (1, 2) OR amount IS NULL", "Or(In(store, [1,2]),IsNull(amount))"),
        ("store = 1 OR amount > id", ""),
    ],
)
def test_only_tests_of_a_bare_column_are_pushed(sales, condition, pushed):
    assert f"PushedFilters: [{pushed}]" in plan(sales.where(condition))


def test_numbers_tell_columns_of_one_name_apart_and_repeat(sales, stores):
    frame = sales.join(stores, "store")
    left, right = re.search(r"BroadcastHashJoin \[store#(\d+)\], \[store#(\d+)\]", frame._explain_string()).groups()
    assert left != right and frame._explain_string() == frame._explain_string()


def test_a_join_is_named_by_how_it_finds_matches(sales, stores):
    def join(condition):
        return line_of(plan(sales.alias("a").join(stores.alias("b"), F.expr(condition), "left")), r"\w+Join")

    assert join("a.store = b.store") == "BroadcastHashJoin [store], [store], LeftOuter, BuildRight"
    assert join("a.store = b.store OR string(id) = city").startswith("BroadcastHashJoin [store] OR [")
    assert join("a.store BETWEEN b.store AND b.store + 2").startswith("BroadcastRangeJoin BuildRight, LeftOuter, (")
    assert join("a.store + b.store = 7").startswith("BroadcastNestedLoopJoin BuildRight, LeftOuter, (")
    assert "BroadcastNestedLoopJoin BuildRight, Cross" in plan(sales.crossJoin(stores))


def test_a_join_builds_on_the_smaller_side(spark):
    assert "LeftOuter, BuildLeft" in plan(spark.range(10).join(spark.range(10**6), "id", "left"))


def test_operators_have_sparks_names(sales):
    totals = sales.groupBy("store").agg(F.sum("amount").alias("total"))
    assert "HashAggregate(keys=[store], functions=[sum(amount)]" in plan(totals)
    assert operators(totals.orderBy("total").limit(3)) == ["TakeOrderedAndProject", "HashAggregate", "FileScan"]
    ranked = sales.withColumn("place", F.rank().over(Window.partitionBy("store").orderBy("ts")))
    assert "WindowGroupLimit [store], [ts ASC NULLS FIRST], rank(), 2" in plan(ranked.where("place <= 2"))
    assert "WindowGroupLimit" not in operators(ranked)


def test_an_exchange_shows_only_where_it_runs(sales):
    assert "Exchange" not in operators(sales.repartition(400).groupBy("store").count())
    assert "Exchange RoundRobinPartitioning(4)" in plan(sales.repartition(4).select(F.spark_partition_id()))
    frame = sales.repartition(5, "store").sortWithinPartitions("ts").mapInArrow(lambda batches: batches, sales.schema)
    assert operators(frame) == ["MapInArrow", "Sort", "Exchange", "FileScan"]
    assert "Exchange hashpartitioning(store, 5)" in plan(frame)


def test_only_what_runs_in_python_has_a_python_operator(stores):
    def shout(city):
        return city.upper()

    def shuffle(city):
        return random.choice(city)

    compiled = stores.select(F.udf(shout)("city"))
    assert "EvalPython" not in plan(compiled)
    assert re.search(r"CompilePython: Compiled .*\n    shout\(city\)", plan(compiled).split("== Rewrites ==")[1])
    for use_arrow, name in [(False, "BatchEvalPython"), (True, "ArrowEvalPython")]:
        text = plan(stores.select(F.udf(shuffle, useArrow=use_arrow)("city")))
        assert f"{name} [shuffle(city)]" in text
        assert re.search(r"Not compiled.*`random`.*\n    shuffle\(city\)", text.split("== Rewrites ==")[1])


def test_rewrites_are_merged_and_bounded(stores):
    shout = F.udf(lambda city, n: city * n)
    frame = stores.select(*[shout("city", F.lit(n // 2)) for n in range(40)])
    notes = plan(frame).split("== Rewrites ==\n")[1].split("CompilePython")
    examples = notes[1].splitlines()[1:7]
    assert len(notes) == 2 and len(set(examples)) == 6 and examples[-1].strip() == "and more"


def test_a_cache_shows_the_plan_that_fills_it(sales):
    counts = sales.groupBy("store").count().cache()
    assert operators(counts) == ["InMemoryTableScan", "InMemoryRelation", "HashAggregate", "FileScan"]


def test_a_cached_raw_frame_shows_its_scan_and_the_bytes_that_it_saved(spark, tmp_path):
    query = "SELECT sum(amount) FROM sales WHERE to_date(ts) = '1970-01-02'"
    rows = spark.range(200_000).selectExpr("timestamp_seconds(id) AS ts", "rand(1) AS amount")
    rows.write.parquet(str(tmp_path / "large"))  # a small table would be kept whole
    spark.read.parquet(str(tmp_path / "large")).cache().createOrReplaceTempView("sales")
    assert operators(spark.sql(query)) == ["HashAggregate", "InMemoryTableScan", "FileScan"]
    first, second = (analyzed(spark, query) for _ in range(2))
    assert "cached=" not in first and re.search(r"read=0.0 B, .*cached=[1-9]", second)
    assert "=> ((ts >= TIMESTAMP '1970-01-02 00:00:00')" in first.split("== Rewrites ==")[1]


@pytest.mark.parametrize(
    ("mode", "sections"),
    [
        ("extended", ["Parsed Logical Plan", "Analyzed Logical Plan", "Optimized Logical Plan", "Physical Plan"]),
        ("cost", ["Optimized Logical Plan", "Physical Plan"]),
        ("formatted", ["Physical Plan"]),
        ("codegen", ["Physical Plan"]),
    ],
)
def test_each_mode_has_its_sections_in_sql_too(spark, sales, mode, sections):
    query = "SELECT store, count(*) AS n FROM sales GROUP BY store"
    text = spark.sql(query)._explain_string(mode=mode)
    assert [heading for heading in headings(text) if heading != "Rewrites"] == sections
    assert spark.sql(f"EXPLAIN {mode} {query}").first()[0] == text


def test_what_each_mode_adds(sales, stores):
    frame = sales.join(stores, "store").select("city", "amount")
    assert "== Analyzed Logical Plan ==\ncity: string, amount: double\nProject [city, amount]" in plan(
        frame, "extended"
    )
    assert "LocalRelation [store, city], Statistics(sizeInBytes=320.0 B, rowCount=10)" in plan(frame, "cost")
    assert plan(frame, "codegen").startswith("Found 0 WholeStageCodegen subtrees.")
    formatted = plan(frame, "formatted")
    assert "BroadcastHashJoin Inner BuildRight (3)\n" in formatted and ":- Scan parquet (1)\n" in formatted
    assert "\n(1) Scan parquet\nOutput [2]: [store, amount]\n" in formatted and "PartitionFilters" not in formatted


def test_analyze_measures_each_operator(spark, sales, stores):
    text = analyzed(
        spark, "SELECT city, sum(id) FROM sales JOIN stores USING (store) WHERE day = '1970-01-02' GROUP BY 1"
    )
    assert re.search(
        rf"{{rows=100, time=[\d.]+ ms, files=1 of {DAYS}, read=[1-9].*B, skipped=[1-9]", line_of(text, "FileScan")
    )
    assert re.search(r"{rows=10, time=[\d.]+ ms, memory=.*, spill=0.0 B}", line_of(text, "HashAggregate"))


def test_analyze_shows_the_filling_of_a_cache_once(spark, sales):
    sales.groupBy("store").count().cache().createOrReplaceTempView("counts")
    assert "Plan Run Beforehand, for a Cache" in headings(analyzed(spark, "SELECT * FROM counts"))
    assert "FileScan" not in analyzed(spark, "SELECT * FROM counts")


def test_only_analyze_runs_the_query_and_it_runs_no_command(spark, stores):
    failing = "SELECT raise_error(city) FROM stores"
    assert "raise_error" in spark.sql(f"EXPLAIN {failing}").first()[0]
    with pytest.raises(PySparkException, match="city 0"):
        analyzed(spark, failing)
    with pytest.raises(PySparkException, match="EXPLAIN ANALYZE"):
        analyzed(spark, "DROP VIEW stores")
    assert spark.table("stores").count() == 10
