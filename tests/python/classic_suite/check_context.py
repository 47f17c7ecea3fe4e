"""What scripts use around DataFrames. Workers import this module, and so these names."""

import threading
import time
from pathlib import Path

import pytest
from pyspark import AccumulatorParam, SparkContext, SparkFiles
from pyspark.sql import HiveContext, SQLContext
from pyspark.sql import functions as F
from pyspark.testing import assertDataFrameEqual


class Union(AccumulatorParam):
    def zero(self, value):
        return set()

    def addInPlace(self, left, right):
        return left | right


def read_added(name):
    return Path(SparkFiles.get(name)).read_text()


def test_frames_compare(spark):
    assertDataFrameEqual(spark.range(2), spark.createDataFrame([(1,), (0,)], "id long"))
    with pytest.raises(AssertionError):
        assertDataFrameEqual(spark.range(2), spark.range(3))


def test_older_entry_points(spark, sc):
    assert SparkContext.getOrCreate() is sc
    context = SQLContext(sc)
    context.registerDataFrameAsTable(context.createDataFrame([(1,)], ["n"]), "older")
    assert "older" in context.tableNames() and HiveContext(sc).read.table("older").count() == 1
    sc._jsc.hadoopConfiguration().set("my.key", "1")
    assert spark.conf.get("spark.hadoop.my.key") == "1"


@pytest.mark.parametrize("size", [3, 100_000])
def test_broadcast(spark, sc, size):
    squares = sc.broadcast({n: n * n for n in range(size)})
    frame = spark.range(2, 3).select(F.udf(lambda n: squares.value.get(n), "long")("id"))
    assert frame.collect() == [(4,)] and sc.range(3).map(lambda n: squares.value[n]).sum() == 5
    assert size > 3 or "<compiled>" in frame._explain_string()
    squares.destroy()
    with pytest.raises(Exception, match="destroyed"):
        sc.range(1).map(lambda _: squares.value).collect()


def test_accumulators(spark, sc, tmp_path):
    total, seen = sc.accumulator(10), sc.accumulator(set(), Union())
    sc.range(4).foreach(lambda n: (total.add(n), seen.add({n % 2})))
    assert (total.value, seen.value) == (16, {0, 1})
    spark.range(3).select(F.udf(lambda _: total.add(1))("id")).write.parquet(str(tmp_path / "out"))
    assert total.value == 19


def test_added_files(spark, sc, tmp_path):
    (tmp_path / "folder").mkdir()
    for name, text in {"rates.txt": "7", "folder/inner.txt": "8", "added_later.py": "FACTOR = 9"}.items():
        (tmp_path / name).write_text(text)
    sc.addFile(str(tmp_path / "rates.txt"))
    sc.addFile(str(tmp_path / "folder"), recursive=True)
    sc.addPyFile(str(tmp_path / "added_later.py"))
    names = ["rates.txt", "folder/inner.txt"]
    assert sc.parallelize(names).map(read_added).collect() == list(map(read_added, names)) == ["7", "8"]
    factor = F.udf(lambda: __import__("added_later").FACTOR, "int")
    assert spark.range(1).select(factor()).first()[0] == __import__("added_later").FACTOR == 9


def test_log4j(spark, sc, capsys):
    log4j = spark._jvm.org.apache.log4j
    logger = log4j.LogManager.getLogger("jobs.daily")
    sc.setLogLevel("warn")
    logger.info("hidden")
    logger.warn("shown")
    log4j.Logger.getLogger("jobs").setLevel(log4j.Level.OFF)
    logger.error("hidden")
    assert [line.split(" ", 2)[2] for line in capsys.readouterr().err.splitlines()] == ["WARN jobs.daily: shown"]
    with pytest.raises(NotImplementedError, match="shutil"):
        sc._jvm.org.apache.hadoop.fs.Path("x")


def test_cancelling_a_job_group(spark, sc):
    cancelled = threading.Event()

    def work():
        sc.setJobGroup("slow, endless", "never ends")
        with pytest.raises(Exception, match="CANCEL"):
            spark.range(10**15).where("id % 7 = 9").collect()
        cancelled.set()

    thread = threading.Thread(target=work)
    thread.start()
    while thread.is_alive():
        sc.cancelJobGroup("slow, endless")
        time.sleep(0.02)
    assert cancelled.is_set()
