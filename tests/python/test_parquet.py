"""Parquet files that PyArrow writes must read back equal."""

import datetime as dt
import random
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F


@pytest.fixture
def write(tmp_path):
    def write(columns, name="data.parquet", **options):
        pq.write_table(pa.table(columns), tmp_path / name, **options)
        return str(tmp_path / name)

    return write


def assert_reads(frame, table):
    got = frame.toArrow()
    assert got.column_names == table.column_names
    for name in table.column_names:
        assert got[name].cast(table[name].type).to_pylist() == table[name].to_pylist(), name


def values(frame):
    return [row[0] for row in frame.collect()]


def mixed_table(rows):
    rng = random.Random(1)

    def maybe(make):
        return None if rng.random() < 0.15 else make()

    def column(make, kind):
        return pa.array([maybe(make) for _ in range(rows)], kind)

    def several(make):
        return [maybe(make) for _ in range(rng.randrange(4))]

    def small():
        return rng.randrange(-100, 100)

    def word():
        return "é" * rng.randrange(3) + "x" * rng.randrange(20)

    point = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
    return pa.table(
        {
            "id": pa.array(range(rows), pa.int64()),
            "flag": column(lambda: rng.random() < 0.5, pa.bool_()),
            "byte": column(small, pa.int8()),
            "short": column(small, pa.int16()),
            "int": column(lambda: rng.randrange(-(2**31), 2**31), pa.int32()),
            "long": column(lambda: rng.randrange(-(2**63), 2**63), pa.int64()),
            "u32": column(lambda: rng.randrange(2**32), pa.uint32()),
            "float": column(lambda: small() / 4, pa.float32()),
            "double": column(rng.random, pa.float64()),
            "text": column(word, pa.string()),
            "bytes": column(lambda: rng.randbytes(rng.randrange(16)), pa.binary()),
            "price": column(lambda: Decimal(small()) / 100, pa.decimal128(7, 2)),
            "huge": column(lambda: Decimal(rng.randrange(-(10**37), 10**37)), pa.decimal128(38, 0)),
            "day": column(small, pa.date32()),
            "wall": column(small, pa.timestamp("ms")),
            "instant": column(lambda: rng.randrange(2**50), pa.timestamp("us", "UTC")),
            "nothing": pa.nulls(rows, pa.string()),
            "lists": column(lambda: several(lambda: several(small)), pa.list_(pa.list_(pa.int32()))),
            "point": column(lambda: {"x": maybe(small), "tags": maybe(lambda: several(word))}, point),
            "map": column(lambda: list(enumerate(several(word))), pa.map_(pa.int32(), pa.string())),
        }
    )


MIXED = mixed_table(5000)
DELTAS = dict.fromkeys(["id", "int", "long"], "DELTA_BINARY_PACKED")
LAYOUTS = {
    "zstd": {"compression": "zstd"},
    "brotli": {"compression": "brotli"},
    "gzip, small pages": {"compression": "gzip", "data_page_size": 300, "write_batch_size": 37},
    "lz4, plain": {"compression": "lz4", "use_dictionary": False},
    "uncompressed, row groups": {"compression": "none", "row_group_size": 777},
    "dictionary overflows": {"dictionary_pagesize_limit": 200, "write_batch_size": 100},
    "version 2": {"data_page_version": "2.0", "data_page_size": 2000, "store_decimal_as_integer": True},
    "deltas": {
        "use_dictionary": False,
        "column_encoding": DELTAS | {"text": "DELTA_BYTE_ARRAY", "bytes": "DELTA_LENGTH_BYTE_ARRAY"},
    },
    "split streams": {"use_dictionary": False, "use_byte_stream_split": ["float", "double"]},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_type_reads_back(spark, write, layout):
    frame = spark.read.parquet(write(MIXED, **LAYOUTS[layout]))
    assert_reads(frame, MIXED)
    assert_reads(frame.where(F.col("id") >= 4500), MIXED.slice(4500))
    assert frame.count() == len(MIXED)


def test_types_are_sparks(spark, write):
    columns = {name: pa.array([1], kind) for name, kind in [("a", pa.uint8()), ("b", pa.uint16()), ("c", pa.uint32())]}
    columns |= {"d": pa.array([2**64 - 1], pa.uint64()), "e": MIXED["wall"][:1], "f": MIXED["instant"][:1]}
    frame = spark.read.parquet(write(columns))
    assert [kind for _, kind in frame.dtypes] == [
        "smallint",
        "int",
        "bigint",
        "decimal(20,0)",
        "timestamp_ntz",
        "timestamp",
    ]
    assert values(frame.select("d")) == [2**64 - 1]


def test_int96(spark, write):
    table = pa.table({"at": pa.array([0, None, -1, 2**50], pa.timestamp("us", "UTC"))})
    assert_reads(spark.read.parquet(write(table, use_deprecated_int96_timestamps=True)), table)


def test_one_large_row_group_is_shared_among_threads(start_server, write):
    spark = start_server("--threads", "5").connect()
    ids = np.arange(700_000)
    lists = pa.ListArray.from_arrays(np.concatenate([[0], np.cumsum(ids % 3)]), np.repeat(ids, ids % 3))
    table = pa.table(
        {"id": ids, "code": pa.array(ids % 1000, mask=ids % 7 == 0), "text": ids.astype(str), "list": lists}
    )
    frame = spark.read.parquet(write(table))
    assert frame.toArrow().cast(table.schema).equals(table)
    assert_reads(frame.where(F.col("id") % 99_991 == 0), table.take(ids[::99_991]))


def test_a_given_schema_widens_and_fills(spark, write):
    path = write({"N": pa.array([7], pa.int32()), "f": pa.array([0.5], pa.float32()), "s": [{"a": 1}]})
    frame = spark.read.schema("n decimal(12,2), f double, absent string, s struct<b:int,A:long>").parquet(path)
    assert frame.collect() == [(Decimal("7.00"), 0.5, None, (None, 1))]


def test_a_type_mismatch_fails_only_when_the_column_is_read(spark, write):
    frame = spark.read.schema("a long, b int").parquet(write({"a": [1], "b": ["x"]}))
    assert values(frame.select("a")) == [1]
    with pytest.raises(PySparkException, match=r"PARQUET_COLUMN_DATA_TYPE_MISMATCH.*data\.parquet.*\[b\]"):
        frame.collect()


def test_schemas_merge_on_request(spark, write, tmp_path):
    write({"a": [1]}, "1.parquet")
    write({"b": ["x"], "a": [2]}, "2.parquet")
    assert spark.read.parquet(str(tmp_path)).columns == ["a"]
    assert spark.read.option("mergeSchema", True).parquet(str(tmp_path)).collect() == [(2, "x"), (1, None)]


def test_old_calendar(spark, write):
    path = write({"day": [dt.date(1582, 10, 14), dt.date(1000, 1, 6), dt.date(2000, 1, 1)]})
    legacy = spark.read.option("datetimeRebaseMode", "LEGACY").parquet(path)
    assert values(legacy) == [dt.date(1582, 10, 4), dt.date(1000, 1, 1), dt.date(2000, 1, 1)]
    assert values(spark.read.parquet(path))[1] == dt.date(1000, 1, 6)
    with pytest.raises(PySparkException, match="READ_ANCIENT_DATETIME"):
        spark.read.option("datetimeRebaseMode", "EXCEPTION").parquet(path).collect()


def ruin_chunk(path, row_group, column):
    chunk = pq.read_metadata(path).row_group(row_group).column(column)
    with open(path, "r+b") as file:
        file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
        file.write(b"\xff" * chunk.total_compressed_size)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (lambda n: n < 3, [1, 2]),
        (lambda n: n > F.lit(4).cast("long"), [5]),
        (lambda n: (n == 2) | (n >= 5), [2, 5]),
        (lambda n: n.isin(1, 5, 9), [1, 5]),
        (lambda n: n.isNull(), [None]),
        (lambda n: F.col("text") <= "b", [1, 2]),
    ],
)
def test_statistics_skip_a_row_group(spark, write, condition, expected):
    path = write({"n": pa.array([1, 2, 3, 4, 5, None], pa.int32()), "text": list("abcdef")}, row_group_size=2)
    ruin_chunk(path, 1, 0)
    ruin_chunk(path, 1, 1)
    assert values(spark.read.parquet(path).where(condition(F.col("n")))) == expected


def test_statistics_hide_no_rows(spark, write):
    columns = {"x": [1.0, float("nan"), -0.0], "u": pa.array([1, 2**32 - 1, 2], pa.uint32()), "s": ["a", "é", "b"]}
    frame = spark.read.parquet(write(columns))
    for condition in (F.col("x") > 5.0, F.col("x") == 0.0, F.col("u") > 2**31, F.col("s") > "z"):
        assert frame.where(condition).count() == 1


def test_a_corrupt_page_is_named_and_a_count_reads_none(spark, write):
    path = write({"a": [1, 2, 3, 4], "b": [5, 6, 7, 8]}, row_group_size=2)
    ruin_chunk(path, 1, 1)
    frame = spark.read.parquet(path)
    with pytest.raises(PySparkException, match=r"FAILED_READ_FILE.*data\.parquet.*Row group 1, column `b`"):
        frame.collect()
    assert frame.count() == 4
    assert values(frame.select("a")) == [1, 2, 3, 4]


@pytest.mark.parametrize("kept", [0, 3, 100, -1])
def test_a_file_cut_short(spark, write, tmp_path, kept):
    path = tmp_path / write(MIXED.slice(0, 10))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(PySparkException, match=r"CANNOT_READ_FILE_FOOTER.*data\.parquet"):
        spark.read.parquet(str(path)).collect()


def test_types_that_spark_lacks(spark, write):
    name = uuid.UUID("80000000-0000-4000-8000-0000000000ab")
    halves = np.array([-1.5, 65504, 2**-24, np.inf], np.float16)
    columns = {
        "nanos": pa.array([-1, 1999, None, 0], pa.timestamp("ns")),
        "millis_of_day": pa.array([dt.time(1, 2, 3, 4000)] * 4, pa.time32("ms")),
        "nanos_of_day": pa.array([dt.time(23, 59, 59, 999999)] * 4, pa.time64("ns")),
        "half": pa.array(halves),
        "uuid": pa.array([name.bytes] * 4, pa.uuid()),
    }
    frame = spark.read.parquet(write(columns))
    micro = dt.timedelta(microseconds=1)
    epoch = dt.datetime(1970, 1, 1)
    assert values(frame) == [epoch - micro, epoch + micro, None, epoch]
    assert values(frame.select("half")) == halves.tolist()
    assert frame.first()[1:3] == (dt.timedelta(seconds=3723.004), dt.timedelta(days=1) - micro)
    assert frame.where(F.col("uuid") == str(name)).count() == 4


@pytest.mark.parametrize(
    "condition",
    ["n = 70000", "n in (5, 99999)", "n < 10 or n > 99000", "gap is null and n > 15000", "text <= '000100'"],
)
def test_the_page_index_skips_pages(spark, write, condition):
    numbers = np.arange(100_000)
    table = pa.table(
        {"n": numbers, "gap": pa.array(numbers, mask=numbers // 10_000 == 1), "text": [f"{n:06}" for n in numbers]}
    )
    path = write(table, write_page_index=True, data_page_size=4096, use_dictionary=False, compression="none")
    # Give row 50,000 a value that each condition would accept. Only the index can hide it.
    with open(path, "r+b") as file:
        data = file.read()
        at = data.index(np.arange(50_000, 50_002).tobytes())
        file.seek(at)
        file.write(np.int64(70_000 if "=" in condition else 5).tobytes())
        file.seek(data.index(b"050000"))
        file.write(b"000000")
    expected = [row[0] for row in duckdb.from_arrow(table).filter(condition).fetchall()]
    assert values(spark.read.parquet(path).where(condition)) == expected


def test_a_bloom_filter_skips_a_row_group(spark, tmp_path):
    path = str(tmp_path / "data.parquet")
    duckdb.sql(
        "select (n % 50 * 2)::int small, n % 50 * 2 large, 'k' || n % 50 * 2 \"text\" from range(5000) t(n)"
    ).write_parquet(path)
    frame = spark.read.parquet(path)
    for n in range(0, 100, 14):
        assert frame.where(f"small = {n} and large = {n} and text in ('k{n}', 'k1')").count() == 100
    for column in range(3):
        ruin_chunk(path, 0, column)
    assert spark.read.parquet(path).where("small = 7 or large in (9, 11) or text = 'k13'").count() == 0


def test_a_shredded_variant_is_put_together(spark, write):
    def level(typed):
        return pa.struct([("value", pa.binary()), ("typed_value", typed)])

    fields = pa.struct([("n", level(pa.int64())), ("list", level(pa.list_(level(pa.string()))))])
    stored = pa.struct([("metadata", pa.binary()), *level(fields)])
    keys, true, object_z_true = b"\x01\x01\x00\x01z", b"\x04", b"\x02\x01\x00\x00\x01\x04"
    rows = [
        {"typed_value": {"n": {"typed_value": 1}, "list": {"typed_value": [{"typed_value": "a"}, {"value": true}]}}},
        {"typed_value": {"n": {"value": true}, "list": {}}, "value": object_z_true},
        {"value": true},
    ]
    path = write({"v": pa.array([*({"metadata": keys} | row for row in rows), None], stored)})
    assert values(spark.read.schema("v variant").parquet(path).select(F.to_json("v"))) == [
        '{"list":["a",true],"n":1}',
        '{"n":true,"z":true}',
        "true",
        None,
    ]
