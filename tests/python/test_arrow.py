"""Rows from the client and back to it."""

import datetime as dt
import random
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import Row
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.plan import LocalRelation

SAMPLES = {
    "boolean": [True, False],
    "tinyint": [-128, 127],
    "smallint": [-32768, 32767],
    "int": [-(2**31), 2**31 - 1],
    "bigint": [-(2**63), 2**63 - 1],
    "float": [1.5, float("inf")],
    "double": [0.1, -1e300],
    "decimal(5,2)": [Decimal("-999.99"), Decimal("0.01")],
    "decimal(38,10)": [Decimal("-" + "9" * 28 + "." + "9" * 10), Decimal(0)],
    "string": ["", "twelve bytes", "thirteen bytes", "a\0b", "żółć 🔥" * 5],
    "binary": [b"", b"\xff\0" * 20],
    "date": [dt.date(1, 1, 1), dt.date(9999, 12, 31)],
    "timestamp": [dt.datetime(1969, 12, 31, 23, 59, 59, 999999), dt.datetime(2024, 2, 29, 12)],
    "timestamp_ntz": [dt.datetime(1, 1, 1), dt.datetime(2024, 2, 29, 12, 0, 0, 1)],
    "interval day to second": [dt.timedelta(days=-3, microseconds=1)],
    "interval hour": [dt.timedelta(hours=5)],
    "void": [None],
    "array<string>": [[], ["a", None, "a string that is not inline"]],
    "array<array<boolean>>": [[[], None, [True, None]], [[False] * 70]],
    "map<string,array<int>>": [{}, {"a": [1, None], "b": None}],
    "struct<a:int,b:struct<c:array<date>>>": [Row(a=None, b=None), Row(a=1, b=Row(c=[dt.date(2020, 1, 2)]))],
}
SCHEMA = ", ".join(f"c{index} {name}" for index, name in enumerate(SAMPLES))


def sample_rows(count):
    generator = random.Random(count)
    return [tuple(generator.choice([None, *values]) for values in SAMPLES.values()) for _ in range(count)]


@pytest.mark.parametrize("count", [0, 1, 65, 9000])
def test_every_type_comes_back(spark, count):
    rows = sample_rows(count)
    frame = spark.createDataFrame(rows, SCHEMA)
    assert [tuple(row) for row in frame.collect()] == rows
    assert frame.schema == spark._parse_ddl(SCHEMA)
    frame.toArrow().validate(full=True)


def test_selected_and_repeated_rows_come_back(spark):
    rows = [(number, *row) for number, row in enumerate(sample_rows(300))]
    frame = spark.createDataFrame(rows, f"n int, {SCHEMA}")
    assert [tuple(row) for row in frame.where(F.col("n") % 3 == 1).collect()] == rows[1::3]
    assert [tuple(row) for row in frame.orderBy(F.desc("n")).collect()] == rows[::-1]
    repeated = spark.range(5000).crossJoin(frame.where(F.col("n") == 7)).drop("id")
    assert [tuple(row) for row in repeated.collect()] == [rows[7]] * 5000


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        5,
        2**40,
        0.5,
        "a\0b" * 9,
        b"\0\xff",
        dt.date(2020, 1, 2),
        dt.datetime(2020, 1, 2, 3),
        dt.timedelta(1),
    ],
)
def test_literals(spark, value):
    assert spark.range(3).select(F.lit(value)).collect() == [(value,)] * 3


def test_a_decimal_literal_has_connects_type(spark):
    frame = spark.range(1).select(F.lit(Decimal("0.175")).alias("a"), F.lit(Decimal("1E+20")).alias("b"))
    assert frame.dtypes == [("a", "decimal(10,3)"), ("b", "decimal(21,0)")]
    assert frame.first() == (Decimal("0.175"), Decimal(10**20))


def test_a_variant_comes_back(spark):
    frame = spark.createDataFrame([(T.VariantVal.parseJson('{"a":[1,2]}'),), (None,)], "v variant")
    assert [row.v and row.v.toJson() for row in frame.collect()] == ['{"a":[1,2]}', None]
    assert T.VariantType() == spark.createDataFrame(frame.toArrow()).schema["v"].dataType


def test_repeated_names_and_metadata(spark):
    inner = T.StructType().add("x", "integer").add("y", "integer").add("x", "string")
    schema = T.StructType().add("a", inner).add("a", "long", False, {"unit": "m"})
    frame = spark.createDataFrame([((1, 2, "z"), 3)], schema)
    assert frame.schema == schema
    assert frame.collect() == [((1, 2, "z"), 3)]


def test_no_columns(spark):
    assert spark.range(3).select().collect() == [()] * 3


def test_large_offsets_and_slices(spark):
    spark.conf.set("spark.sql.execution.arrow.useLargeVarTypes", True)
    table = pa.table({"s": ["a", None, "c" * 20, "d"], "l": [[1], [2, 3], None, [4]]}).slice(1, 3)
    assert spark.createDataFrame(table).toArrow().to_pylist() == table.to_pylist()


def test_a_large_frame_is_uploaded(spark):
    data = pd.DataFrame({"n": range(600_000), "text": [f"row {n:030}" for n in range(600_000)]})
    pd.testing.assert_frame_equal(spark.createDataFrame(data).toPandas(), data)


def test_wide_rows_are_split_over_messages(spark):
    text = "x" * 100_000
    table = spark.range(1500).select(F.lit(text).alias("text")).toArrow()
    assert table.num_rows == 1500 and table["text"].unique().to_pylist() == [text]


def test_a_given_schema_wins(spark):
    schema = T.StructType().add("a.b", "long").add("a.b", "string")
    frame = DataFrame(LocalRelation(pa.table({"x": pa.array([1], pa.int8()), "y": [2]}), schema.json()), spark)
    assert frame.schema == schema
    assert frame.collect() == [(1, "2")]


def test_invalid_utf8_is_kept(spark):
    raw = [b"ok", b"a\xffb", b"\xc3", b"\xa9", None, b"long enough to leave the view \xe2\x82"]
    table = pa.table({"s": pa.array(raw).view(pa.string())})
    assert DataFrame(LocalRelation(table), spark).toArrow()["s"].cast(pa.binary()).to_pylist() == raw


@pytest.mark.parametrize(
    ("table", "schema", "condition"),
    [
        (pa.table({"a": pa.array([1], pa.uint8())}), None, "UNSUPPORTED_ARROWTYPE"),
        (pa.table({"a": pa.array(["x"]).dictionary_encode()}), None, "UNSUPPORTED_ARROWTYPE"),
        (pa.table({"a": [1, None]}), "a long not null", "NOT_NULL_ASSERT_VIOLATION"),
        (pa.table({"a": [1]}), "a long, b long", "CONNECT_INVALID_PLAN.CANNOT_PARSE"),
    ],
)
def test_data_that_does_not_fit_is_refused(spark, table, schema, condition):
    with pytest.raises(PySparkException) as raised:
        DataFrame(LocalRelation(table, schema), spark).collect()
    assert raised.value.getCondition() == condition


def test_damaged_data_gives_rows_or_an_error(spark):
    plan = spark.createDataFrame(sample_rows(20), SCHEMA)._plan.to_proto(spark.client)
    whole, generator, refusals = plan.root.local_relation.data, random.Random(1), 0
    for _ in range(150):
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
        plan.root.local_relation.data = bytes(damaged)
        try:
            spark.client.to_table(plan, {})[0].validate()
        except PySparkException:
            refusals += 1
    assert 0 < refusals < 150
    assert spark.range(3).count() == 3
