"""RDDs. Where partitions and order are asserted, they are classic Spark's."""

import datetime
import decimal
import gzip
import os
import re
from operator import add

import pytest
from pyspark import RDD, StorageLevel
from pyspark.errors import PythonException
from pyspark.sql import Row
from pyspark.sql import functions as F

from firesteel import classic_support


def parts(rdd):
    return rdd.glom().collect()


def test_partitions_of_collections(sc):
    assert parts(sc.parallelize([0, 2, 3, 4, 6], 5)) == [[0], [2], [3], [4], [6]]
    assert parts(sc.parallelize(range(0, 6, 2), 5)) == [[], [0], [], [2], [4]]
    assert parts(sc.parallelize([1, 2, 3, 4, 5], 3)) == [[1], [2, 3], [4, 5]]
    assert parts(sc.parallelize([], 2)) == [[], []]
    assert parts(sc.range(1, 6, 2, 2).coalesce(1)) == [[1, 3, 5]]
    assert parts(sc.parallelize("ab", 2) + sc.emptyRDD() + sc.parallelize("c", 2)) == [["a"], ["b"], [], ["c"]]
    assert (parts(sc.emptyRDD()), sc.emptyRDD().getNumPartitions(), sc.emptyRDD().isEmpty()) == ([], 0, True)
    assert sorted(map(len, parts(sc.range(9, numSlices=1).repartition(3)))) == [3, 3, 3]
    assert sc.range(4, numSlices=4).mapPartitionsWithIndex(lambda index, _: [index]).collect() == [0, 1, 2, 3]
    assert sc.parallelize(list(range(200_000)), 3).map(str).collect() == list(map(str, range(200_000)))


def test_functions_run_in_workers(sc):
    assert os.getpid() not in sc.range(4).map(lambda _: os.getpid()).collect()
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        sc.range(4).map(lambda n: 1 // n).count()
    with pytest.raises(PythonException, match="StopIteration"):
        sc.range(4).map(lambda _: next(iter(()))).collect()
    assert sc.parallelize([1, 0], 2).map(lambda n: 1 // n).first() == 1
    numbers = sc.range(2)
    with pytest.raises(Exception, match="RDD_TRANSFORM_ONLY_VALID_ON_DRIVER"):
        numbers.map(lambda _: numbers.count()).collect()


def test_actions(sc):
    numbers = sc.parallelize([3, 1, 4, 1, 5, 9], 4)
    assert (numbers.count(), numbers.sum(), numbers.max(), numbers.min(key=lambda n: -n)) == (6, 23, 9, 9)
    assert (numbers.take(4), numbers.top(2), numbers.takeOrdered(3)) == ([3, 1, 4, 1], [9, 5], [1, 1, 3])
    assert (numbers.reduce(add), numbers.fold(1, add)) == (23, 28)
    assert numbers.aggregate([], lambda seen, n: seen.append(n) or seen, add) == list(numbers.toLocalIterator())
    assert numbers.countByValue() == {3: 1, 1: 2, 4: 1, 5: 1, 9: 1}
    assert numbers.stats().mean() == pytest.approx(23 / 6)
    assert numbers.histogram(2) == ([1, 5, 9], [4, 2])
    assert numbers.zipWithIndex().collect()[-2:] == [(5, 4), (9, 5)]
    assert numbers.zip(numbers.map(str)).first() == (3, "3")
    assert sorted(numbers.takeSample(False, 9, 1)) == [1, 1, 3, 4, 5, 9]
    assert sorted(sc.range(2).cartesian(sc.parallelize("ab")).collect()) == [(0, "a"), (0, "b"), (1, "a"), (1, "b")]
    with pytest.raises(ValueError, match="empty"):
        numbers.filter(lambda _: False).reduce(add)


def test_pairs(sc):
    left, right = sc.parallelize([(1, "a"), (2, "b"), (1, "c"), (None, "d")], 2), sc.parallelize([(1, 7), (3, 8)], 1)
    assert parts(left.reduceByKey(add)) == [[(2, "b"), (None, "d")], [(1, "ac")]]
    assert left.groupByKey().mapValues(list).lookup(1) == [["a", "c"]]
    assert left.aggregateByKey([], lambda seen, v: seen.append(v) or seen, add).collectAsMap()[2] == ["b"]
    assert parts(left.join(right)) == [[], [(1, ("a", 7)), (1, ("c", 7))], []]
    assert left.fullOuterJoin(right).countByKey() == {1: 2, 2: 1, 3: 1, None: 1}
    assert left.subtractByKey(right).values().sortBy(str, False).collect() == ["d", "b"]
    assert left.keys().intersection(right.keys()).collect() == [1]
    assert left.partitionBy(3).join(right.partitionBy(3)).getNumPartitions() == 3
    scattered = sc.range(1000, numSlices=3).map(lambda n: n * 37 % 500)
    assert scattered.distinct().sortBy(lambda n: n).collect() == list(range(500))


def test_long_lineages(sc):
    totals = sc.parallelize([("k", 0)], 1)
    for step in range(30):
        totals = totals.map(lambda p: (p[0], p[1] + step)).reduceByKey(add)  # noqa: B023 - a shuffle pickles it
    assert totals.collect() == [("k", 435)]


def test_caches_and_shuffles_are_computed_once(sc):
    calls = sc.accumulator(0)
    counted = sc.range(5).map(lambda n: calls.add(1) or n)
    shuffled = counted.distinct()
    assert (shuffled.count(), shuffled.sum(), calls.value) == (5, 10, 5)
    assert counted.cache().getStorageLevel() == StorageLevel.MEMORY_ONLY
    assert (counted.count(), counted.sum(), calls.value) == (5, 10, 10)
    assert (counted.unpersist().count(), calls.value) == (5, 15)


def test_partitions_of_frames(spark):
    frame = spark.range(20).repartition(6, F.col("id") % 2)
    ids = frame.rdd.mapPartitionsWithIndex(lambda index, rows: [(row.id, index) for row in rows])
    assert sorted(ids.collect()) == sorted(frame.select("id", F.spark_partition_id()).collect())
    assert frame.rdd.getNumPartitions() == len(parts(frame.rdd)) == 6
    assert frame.coalesce(2).rdd.getNumPartitions() == 2 and frame.coalesce(2).rdd.map(len).sum() == 20
    assert spark.range(1).select(F.udf(lambda n: 1 // n)("id")).rdd.getNumPartitions() == 1
    assert frame.join(frame, "id").rdd.map(lambda row: row.id).sum() == 190


def test_rows_go_to_frames_and_back(spark, sc):
    when = datetime.datetime(2024, 2, 29, 12)
    rows = [Row(a=None, b=[1.5], c={"k": Row(d=when)}), Row(a=decimal.Decimal(2), b=None, c={})]
    frame = sc.parallelize(rows).toDF()
    assert frame.schema.simpleString() == "struct<a:decimal(38,18),b:array<double>,c:map<string,struct<d:timestamp>>>"
    assert frame.collect() == frame.rdd.collect() == rows
    assert frame.select("b", "b").rdd.map(tuple).first() == ([1.5], [1.5])
    assert sc.parallelize([(1, "x")]).toDF(["n"]).columns == ["n", "_2"]
    assert sc.parallelize([{"b": 1, "a": "x"}]).toDF("b int, a string").collect() == [(1, "x")]
    assert spark.createDataFrame(sc.range(2), "int").collect() == [Row(value=0), Row(value=1)]
    assert spark.createDataFrame(sc.emptyRDD(), frame.schema).schema == frame.schema
    halves = sc.range(4).toDF("int"), sc.range(4, 8).toDF("int")
    assert halves[0].union(halves[1]).rdd.flatMap(tuple).collect() == list(range(8))
    assert spark.createDataFrame(sc.parallelize([Row()]), "struct<>").count() == 1
    assert spark.range(1).toJSON().collect() == ['{"id":0}']
    with pytest.raises(PythonException):
        sc.parallelize([("x",)]).toDF("n int").collect()


def test_parsing_items(spark, sc):
    assert spark.read.json(sc.parallelize(['{"a":\n 1}', '[{"a": 2}, {"a": 3}]'])).collect() == [(1,), (2,), (3,)]
    assert spark.read.json(sc.parallelize(["{bad"])).collect() == [Row(_corrupt_record="{bad")]
    lines = sc.parallelize(["n,s", '1,"x\ny"', "n,s", "2,z"], 2)
    assert spark.read.option("header", True).csv(lines, inferSchema=True).collect() == [(1, "x\ny"), (2, "z")]


def test_text_files(sc, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"one\ntwo\nthree\nf\xffur\n")
    (tmp_path / "b c.txt").write_text("five")
    assert parts(sc.textFile(str(tmp_path / "a.txt"), 2)) == [["one", "two", "three"], ["f\ufffdur"], []]
    assert sc.textFile(f"{tmp_path}/a.txt,{tmp_path}/b*").count() == 5
    (tmp_path / "empty").touch()
    whole = sc.wholeTextFiles(str(tmp_path)).collect()
    assert whole[1:] == [(f"file:{tmp_path}/b c.txt", "five"), (f"file:{tmp_path}/empty", "")]

    sc.parallelize([1, (2, "x")], 3).saveAsTextFile(str(tmp_path / "out"))
    written = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert written == {"_SUCCESS": "", "part-00000": "", "part-00001": "1\n", "part-00002": "(2, 'x')\n"}
    assert sc.textFile(str(tmp_path / "out")).collect() == ["1", "(2, 'x')"]
    with pytest.raises(Exception, match="PATH_ALREADY_EXISTS"):
        sc.range(1).saveAsTextFile(str(tmp_path / "out"))
    sc.range(2, numSlices=1).saveAsTextFile(str(tmp_path / "zipped"), "org.apache.hadoop.io.compress.GzipCodec")
    assert gzip.decompress((tmp_path / "zipped/part-00000.gz").read_bytes()) == b"0\n1\n"
    assert sc.textFile(str(tmp_path / "zipped")).collect() == ["0", "1"]


def test_the_list_of_names_is_true(sc):
    for owner, instance in (("SparkContext", sc), ("RDD", sc.range(1))):
        assert {name for name in dir(instance) if name[0] != "_"} == classic_support.SUPPORTED[owner]
        for name, advice in classic_support.REFUSED[owner].items():
            with pytest.raises(NotImplementedError, match=f"`{owner}.{name}`.*{re.escape(advice)}"):
                getattr(instance, name)
    assert isinstance(sc.range(1), RDD)
