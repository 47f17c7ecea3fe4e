"""What frames tell of their files and partitions, large local data, and calls that the recorded cases cannot hold."""

import pandas
import pyarrow
import pyarrow.parquet
import pytest
from pyspark.errors import AnalysisException, UnsupportedOperationException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F


@pytest.fixture
def folder(tmp_path):
    for key in ("x%3Ay", "é"):
        (tmp_path / f"k={key}").mkdir()
        pyarrow.parquet.write_table(
            pyarrow.table({"v": [1, 2, 3]}), tmp_path / f"k={key}/p 1.parquet", row_group_size=2
        )
    return tmp_path


def values(frame):
    return sorted(row[0] for row in frame.collect())


def test_rows_know_their_files(spark, folder):
    frame, name = spark.read.parquet(str(folder)), F.input_file_name()
    uris = [f"file://{folder}/k=x%253Ay/p%201.parquet", f"file://{folder}/k=é/p%201.parquet"]
    size = (folder / "k=é/p 1.parquet").stat().st_size
    assert frame.union(frame).inputFiles() == uris
    assert sorted(frame.groupBy(name).count().collect()) == [(uri, 3) for uri in uris]
    assert frame.select(F.input_file_block_start(), F.input_file_block_length()).first() == (0, size)
    assert frame.where(name.contains("x%")).select("k").distinct().collect() == [("x:y",)]
    assert values(frame.where("v = 1").select("v").union(spark.range(1)).select(name)) == ["", *uris]
    assert values(frame.join(F.broadcast(spark.range(2)), F.expr("v = id")).select(name)) == uris
    assert set(values(frame.repartition(2).select(name)) + values(frame.limit(1).select(name))) == {""}
    with pytest.raises(AnalysisException, match="MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION"):
        frame.join(frame, "v").select(name).collect()


def test_the_metadata_column(spark, folder):
    frame = spark.read.parquet(str(folder)).where("k = 'é'")
    size = (folder / "k=é/p 1.parquet").stat().st_size
    last = frame.where("v = 3").select("_metadata").first()[0]
    assert last[:5] == (f"file:{folder}/k=é/p%201.parquet", "p%201.parquet", size, 0, size)
    assert last.row_index == 2
    assert last.file_modification_time.timestamp() == pytest.approx((folder / "k=é/p 1.parquet").stat().st_mtime, abs=1)
    assert values(frame.select("v").where(frame.metadataColumn("_metadata").row_index == 1)) == [2]
    assert frame.cache().count() == 3
    assert values(frame.orderBy("v").select("_metadata.row_index")) == [0, 1, 2]


def test_a_million_local_rows(spark):
    count = 1_000_000
    table = pandas.DataFrame({"n": range(count)})
    table["text"] = "a long enough string " + (table.n % 1000).astype(str)
    frame = spark.createDataFrame(table).cache()
    assert frame.agg(F.sum("n"), F.count_distinct("text")).first() == (count * (count - 1) // 2, 1000)
    assert frame.toPandas().equals(table)
    assert [row.n for row in frame.where("n % 10 = 0").select("n").toLocalIterator()] == list(range(0, count, 10))
    assert frame.approxQuantile("n", [0.25, 1], 0) == [249_999, 999_999]
    assert 7 in frame.selectExpr("if(n % 3 = 0, 7, n) v").freqItems(["v"], 0.3).first()[0]


def test_many_rows_are_spread_evenly(spark):
    def sizes(frame):
        return values(frame.groupBy(F.spark_partition_id()).count().select("count"))

    rows = spark.range(0, 600_000, 1, 2)
    assert sizes(rows.repartition(3)) == sizes(rows.repartitionByRange(3, F.desc("id"))) == [200_000] * 3
    assert spark.range(600_000).coalesce(1).select(F.monotonically_increasing_id()).tail(1) == [(599_999,)]


def test_a_repartitioning_that_cannot_be_seen_does_not_run(spark):
    frame = spark.range(9).repartition(3)
    assert "Exchange" not in frame.select(F.rand(2**60)).groupBy().sum()._explain_string()
    assert "Exchange" in frame.select(F.rand(1))._explain_string()


@pytest.mark.parametrize(
    ("build", "name"),
    [
        (lambda frame: frame.repartition(7, "id").coalesce(3), "`coalesce` after a `repartition`"),
        (lambda frame: frame.repartition(3, "id").join(frame, "id"), "after a join"),
        (lambda frame: frame.repartition(3, F.create_map("id", "id")), "by a map"),
        (lambda frame: frame.repartition(2**30), "partitions apart"),
        (lambda frame: frame.sample(True, 50.0), "fraction of 40"),
    ],
)
def test_what_would_differ_from_spark_is_refused(spark, build, name):
    with pytest.raises(UnsupportedOperationException, match=name):
        build(spark.range(9)).select(F.spark_partition_id()).collect()


@pytest.mark.skipif(not hasattr(DataFrame, "zip"), reason="needs the client of Spark 4.3")
def test_calls_of_newer_clients(spark):
    base = spark.createDataFrame([(1, 10.0), (2, 20.0), (3, None)], "k int, x double").where("k > 0")
    zipped = base.select((F.col("k") * 2).alias("a")).withColumn("b", F.col("a") + 1).zip(base.select("x", "k"))
    assert (zipped.columns, zipped.collect()) == (list("abxk"), [(2, 3, 10.0, 1), (4, 5, 20.0, 2), (6, 7, None, 3)])
    assert base.zip(base).first() == (1, 10.0, 1, 10.0)
    with pytest.raises(AnalysisException, match="ZIP_PLANS_NOT_MERGEABLE"):
        base.zip(base.limit(1)).collect()
    assert base.select("k").zipWithIndex().collect() == [(1, 0), (2, 1), (3, 2)]
    assert values(base.toJSON())[-1] == '{"k":3}'
    points = spark.createDataFrame([("p", 11.0), ("q", 22.0), ("r", 5.0)], "name string, y double")
    near = base.where("k < 3").nearestByJoin(points, F.abs(base.x - points.y), 2, "exact", "distance")
    assert sorted(near.select("k", "name").collect()) == [(1, "p"), (1, "r"), (2, "p"), (2, "q")]


def test_classic_meanings(run_job):
    job = """
        from pyspark.sql import SparkSession
        spark = SparkSession.builder.getOrCreate()
        frame = spark.createDataFrame([(None, 1), (None, 2)], "s string, n int")
        print(frame.na.fill({"s": 0}).first().s, *(frame.limit(n).dropDuplicates([]).count() for n in (2, 0)))
        spark.sparkContext.setCheckpointDir("unused")
        kept = frame.checkpoint()
        print(kept.where(kept.n > 1).count())
    """
    assert run_job(job).stdout == "0 1 0\n1\n"
