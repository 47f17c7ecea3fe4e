"""Which files a read finds, in what order, and with what partition columns."""

import datetime as dt

import pytest
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import functions as F


@pytest.fixture
def root(tmp_path):
    return str(tmp_path)


@pytest.fixture
def make(tmp_path):
    def make(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)

    return make


def texts(frame):
    return [row[0] for row in frame.collect()]


def test_a_folder_gives_its_visible_files_largest_first(spark, make, root):
    make({"a.csv": "a", "b.csv": "bbb", "c.txt": "cc", "empty": "", "_SUCCESS": "x", ".crc": "x", "sub/d.csv": "dddd"})
    assert texts(spark.read.csv(root)) == ["bbb", "cc", "a"]
    assert texts(spark.read.csv(f"file://{root}/sub/../a.csv")) == ["a"]
    assert texts(spark.read.csv(root, recursiveFileLookup=True, pathGlobFilter="*.csv")) == ["dddd", "bbb", "a"]


def test_files_of_one_size_come_in_the_order_given(spark, make, root):
    make({name: name for name in "abc"})
    assert texts(spark.read.csv([f"{root}/{name}" for name in "bcab"])) == list("bcab")


@pytest.mark.parametrize(
    ("pattern", "found"),
    [("*/1", "ac"), ("x/?", "ab"), ("x/[^1]", "b"), ("{x/2,y/{1,9}}", "bc"), ("{x,x}/1", "a"), ("y/\\[1\\]", "d")],
)
def test_globs(spark, make, root, pattern, found):
    make({"x/1": "a", "x/2": "b", "y/1": "c", "y/[1]": "d"})
    assert sorted(texts(spark.read.csv(f"{root}/{pattern}"))) == list(found)


def test_nothing_to_read(spark, root):
    for path in (f"{root}/missing", f"{root}/*.parquet"):
        with pytest.raises(AnalysisException, match="PATH_NOT_FOUND"):
            spark.read.parquet(path).collect()
    with pytest.raises(AnalysisException, match="UNABLE_TO_INFER_SCHEMA"):
        spark.read.parquet(root).collect()
    assert spark.read.schema("a int").parquet(root).collect() == []


def test_an_unknown_scheme_or_format_is_named(spark, root):
    with pytest.raises(PySparkException, match=r"UNSUPPORTED_BY_FIRESTEEL.*`nowhere`"):
        spark.read.parquet("nowhere:///data").collect()
    with pytest.raises(PySparkException, match=r"UNSUPPORTED_BY_FIRESTEEL.*`orc`"):
        spark.read.format("orc").load(root).collect()


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("007", "__HIVE_DEFAULT_PARTITION__", "int"),
        ("1", "3000000000", "bigint"),
        ("1e3", "3000000000", "decimal(20,0)"),
        ("1", "1.5", "double"),
        ("3000000000", "1.5", "string"),
        ("2024-01-01", "2024-01-02", "date"),
        ("2024-01-01", "2024-01-01 10%3A00%3A00", "timestamp"),
        ("true", "false", "string"),
    ],
)
def test_partition_types(spark, make, root, first, second, kind):
    make({f"p={first}/f": "a", f"p={second}/f": "b"})
    assert spark.read.csv(root).dtypes == [("_c0", "string"), ("p", kind)]


def test_partition_values(spark, make, root):
    make({"day=2024-02-28/tag=a%2Fb/f": "11", "day=2024-02-29/tag=__HIVE_DEFAULT_PARTITION__/f": "2", "stray": "3"})
    first, second = dt.date(2024, 2, 28), dt.date(2024, 2, 29)
    assert spark.read.csv(root).collect() == [("11", first, "a/b"), ("2", second, None)]
    assert spark.read.csv(root, "day string, n int").first() == (11, "2024-02-28", "a/b")
    assert spark.read.csv(f"{root}/day=2024-02-28").columns == ["_c0", "tag"]
    assert spark.read.option("basePath", root).csv(f"{root}/day=2024-02-28").collect() == [("11", first, "a/b")]


def test_a_pruned_partition_is_not_opened(spark, make, root):
    make({"p=1/f": "1\n2", "p=2/f": "3", "p=3/f.gz": "not gzip"})
    frame = spark.read.csv(root, "n int")
    assert texts(frame.where((F.col("p") < 3) & ((F.col("p") == 2) | (F.col("n") == 1)))) == [1, 3]
    with pytest.raises(PySparkException, match=r"FAILED_READ_FILE.*f\.gz"):
        frame.collect()


@pytest.mark.parametrize(
    ("other", "condition"),
    [("b=1/f", "CONFLICTING_PARTITION_COLUMN_NAMES"), ("b/f", "CONFLICTING_DIRECTORY_STRUCTURES")],
)
def test_conflicting_folders(spark, make, root, other, condition):
    make({"a=1/f": "x", other: "y"})
    with pytest.raises(PySparkException, match=condition):
        spark.read.csv(root).collect()


def test_a_frame_outlives_its_file(run_job, root):
    job = run_job(
        f"""
        import os
        import pyarrow as pa, pyarrow.parquet as pq
        from pyspark.sql import SparkSession

        path = "{root}/data.parquet"
        pq.write_table(pa.table({{"a": [1]}}), path)
        frame = SparkSession.builder.getOrCreate().read.parquet(path)
        print(frame.first().a)
        pq.write_table(pa.table({{"b": ["x", "y"], "a": [2, 3]}}), path)
        print([row.a for row in frame.collect()])
        os.remove(path)
        frame.collect()
    """,
        status=1,
    )
    assert job.stdout == "1\n[2, 3]\n"
    assert "FAILED_READ_FILE.FILE_NOT_EXIST" in job.stderr
