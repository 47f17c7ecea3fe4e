"""What `df.write` leaves on disk, also when it fails."""

import concurrent.futures
import time

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import functions as F

from test_parquet import MIXED, assert_reads, values


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def files(folder):
    return sorted(folder.rglob("part-*"))


def ids(spark, folder):
    return sorted(values(spark.read.parquet(str(folder)).select("id")))


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "lz4", "lz4_raw", "brotli"])
def test_others_read_our_parquet(spark, tmp_path, out, codec):
    pq.write_table(MIXED, tmp_path / "in.parquet")
    spark.read.parquet(str(tmp_path / "in.parquet")).write.parquet(str(out), compression=codec)
    [file] = files(out)
    assert_reads(spark.read.parquet(str(out)), MIXED)
    assert pq.read_table(file).cast(MIXED.schema).to_pylist() == MIXED.to_pylist()
    if codec != "lz4":  # DuckDB lacks Hadoop's framing
        differing = f"from '{file}' except all from '{tmp_path}/in.parquet'"
        assert duckdb.sql(differing).fetchall() == []


def test_dictionaries_and_statistics(spark, out):
    columns = ["id - 5 as n", "concat('k', id % 7) as k", "if(id % 2 = 0, null, id / 2) as d", "double('nan') as nan"]
    spark.range(1000).selectExpr(*columns).write.parquet(str(out))
    group = pq.read_metadata(files(out)[0]).row_group(0)
    n, k, d, nan = (group.column(i) for i in range(4))
    assert [(c.statistics.min, c.statistics.max, c.statistics.null_count) for c in (n, k, d)] == [
        (-5, 994, 0),
        ("k0", "k6", 0),
        (0.5, 499.5, 500),
    ]
    assert k.has_dictionary_page and not n.has_dictionary_page and not nan.statistics.has_min_max


def test_types_that_only_sparks_schema_tells(spark, out):
    frame = spark.sql("""select interval '1-2' year to month m, interval '3' hour h, parse_json('{"a":[1]}') v""")
    frame.write.parquet(str(out))
    back = spark.read.parquet(str(out))
    assert back.dtypes == frame.dtypes
    assert back.selectExpr("string(m)", "string(h)", "to_json(v)").first() == (
        "INTERVAL '1-2' YEAR TO MONTH",
        "INTERVAL '03' HOUR",
        '{"a":[1]}',
    )


@pytest.mark.parametrize("format_name", ["parquet", "csv", "json"])
def test_rows_keep_their_order_on_any_threads(start_server, out, format_name):
    spark = start_server("--threads", "5").connect()
    spark.range(700_000).orderBy(F.desc("id")).write.format(format_name).save(str(out))
    assert len(files(out)) == 1
    back = spark.read.schema("id long").format(format_name).load(str(out)).toArrow()
    assert back["id"].equals(pa.chunked_array([range(699_999, -1, -1)]))


def test_save_modes(spark, out):
    spark.range(2).write.parquet(str(out))
    with pytest.raises(AnalysisException, match="PATH_ALREADY_EXISTS"):
        spark.range(9).write.parquet(str(out))
    spark.range(9).write.parquet(str(out), mode="ignore")
    spark.range(2, 4).write.parquet(str(out), mode="append")
    assert ids(spark, out) == [0, 1, 2, 3]
    spark.range(0).write.parquet(str(out), mode="overwrite")
    assert ids(spark, out) == []
    assert (out / "_SUCCESS").exists()


@pytest.mark.parametrize(("mode", "expected"), [("static", [3]), ("dynamic", [1, 2, 3])])
def test_partition_overwrite(spark, out, mode, expected):
    def save(frame):
        writer = frame.withColumn("p", F.col("id") % 3).write.option("partitionOverwriteMode", mode)
        writer.parquet(str(out), mode="overwrite", partitionBy="p")

    save(spark.range(3))
    save(spark.range(3, 4))
    assert ids(spark, out) == expected


@pytest.mark.parametrize(
    ("shape", "options", "row_counts"),
    [
        (lambda frame: frame, {}, [100]),
        (lambda frame: frame.repartition(4), {}, [25] * 4),
        (lambda frame: frame.repartition(4).coalesce(1), {}, [100]),
        (lambda frame: frame, {"maxRecordsPerFile": 30}, [30, 30, 30, 10]),
    ],
)
def test_layout(spark, out, shape, options, row_counts):
    shape(spark.range(100)).write.options(**options).parquet(str(out))
    assert [pq.read_metadata(file).num_rows for file in files(out)] == row_counts
    assert ids(spark, out) == list(range(100))


def test_a_partition_value_stays_in_its_folder(spark, tmp_path, out):
    texts = ["../../up", "/", "..", "a=b", "50%", "x y", "é\n", "*?[]", None]
    spark.createDataFrame(enumerate(texts), "id int, `x/../p` string").write.partitionBy("x/../p").parquet(str(out))
    assert [file.parent.parent for file in files(tmp_path)] == [out] * len(texts)
    assert [row[1] for row in sorted(spark.read.parquet(str(out)).collect())] == texts


def test_many_partitions_get_one_file_each(spark, out):
    spark.range(300_000).withColumn("p", F.col("id") % 300).write.partitionBy("p").parquet(str(out))
    assert len(files(out)) == 300
    assert spark.read.parquet(str(out)).where("id % 300 = p").select("id").distinct().count() == 300_000


def test_overwriting_what_is_read_loses_nothing(spark, out):
    spark.range(3).write.parquet(str(out))
    spark.read.parquet(str(out)).selectExpr("id + 10 as id").write.parquet(str(out), mode="overwrite")
    assert ids(spark, out) == [10, 11, 12]


@pytest.mark.parametrize("mode", ["append", "overwrite"])
def test_a_failed_write_leaves_the_old_data(spark, tmp_path, out, mode):
    spark.range(3).write.parquet(str(out))
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        spark.range(900_000).selectExpr("1 div (id - 800000) as id").write.parquet(str(out), mode=mode)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_killed_write_leaves_the_old_data(spark, start_job, tmp_path, out):
    spark.range(3).write.parquet(str(out))
    job = start_job("""
        from pyspark.sql import SparkSession
        SparkSession.builder.getOrCreate().range(10**10).selectExpr("id % 2 as id").write.parquet("out", "overwrite")
    """)
    while len(files(tmp_path)) < 2:
        assert job.poll() is None
        time.sleep(0.01)
    job.kill()
    job.wait()
    assert ids(spark, out) == [0, 1, 2]


def test_a_reader_never_sees_a_mixture(spark, start_server, out):
    def save(session, version):
        frame = session.range(40).selectExpr(f"{version} as version", "id % 8 as p")
        frame.write.parquet(str(out), mode="overwrite", partitionBy="p")

    save(spark, 0)
    writer = start_server().connect()
    with concurrent.futures.ThreadPoolExecutor() as pool:
        writing = pool.submit(lambda: [save(writer, version) for version in range(1, 30)])
        while not writing.done():
            try:
                seen = values(spark.read.parquet(str(out)))
            except PySparkException as error:
                assert "FAILED_READ_FILE" in str(error)
            else:
                assert len(seen) == 40 and len(set(seen)) == 1
        writing.result()


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda frame, path: frame.write.partitionBy("nope").parquet(path), "nope"),
        (lambda frame, path: frame.write.partitionBy("id").parquet(path), "ALL_PARTITION_COLUMNS_NOT_ALLOWED"),
        (lambda frame, path: frame.select("id", "id").write.json(path), "COLUMN_ALREADY_EXISTS"),
        (lambda frame, path: frame.write.parquet(path, compression="rar"), "CODEC_NOT_AVAILABLE"),
        (lambda frame, path: frame.select(F.array("id")).write.csv(path), "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"),
        (lambda frame, path: frame.write.orc(path), "orc"),
        (lambda frame, path: frame.write.parquet(path + "\0x"), "NUL"),
    ],
)
def test_a_bad_request_writes_nothing(spark, tmp_path, out, save, message):
    with pytest.raises(PySparkException, match=message):
        save(spark.range(3), str(out))
    assert list(tmp_path.iterdir()) == []
