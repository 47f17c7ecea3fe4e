"""Casts, operators, dates and aggregates. Every expectation holds on Spark 4.1.2."""

import math
import operator
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F


class Fails(str):
    """The condition of an expected error."""


def frame(spark, types, rows, ansi=True):
    spark.conf.set("spark.sql.ansi.enabled", ansi)
    return spark.createDataFrame(rows, ", ".join(f"{name} {type_}" for name, type_ in zip("ab", types, strict=False)))


def texts(source, column):
    """The values as Spark prints them, or the condition that they raise."""
    try:
        return [row[0] for row in source.select(column.cast("string")).collect()]
    except PySparkException as error:
        return Fails(error.getCondition())


def expect(spark, types, values, column, ansi, legacy):
    """Checks one row, beside a row of nulls, with ANSI mode on and off."""
    for mode, expected in ((True, ansi), (False, legacy)):
        source = frame(spark, types, [values, (None,) * len(values)], mode)
        assert texts(source, column) == (expected if isinstance(expected, Fails) else [expected, None])


INVALID, OVERFLOW = Fails("CAST_INVALID_INPUT"), Fails("CAST_OVERFLOW")
TOO_WIDE = Fails("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION")


@pytest.mark.parametrize(
    ("source", "value", "target", "ansi", "legacy"),
    [
        ("string", " 42 ", "int", "42", "42"),
        ("string", "1.9", "int", INVALID, "1"),
        ("string", "128", "tinyint", INVALID, None),
        ("string", "1e2d", "double", "100.0", "100.0"),
        ("string", "Yes", "boolean", "true", "true"),
        ("string", "1.005", "decimal(3,2)", "1.01", "1.01"),
        ("string", "2024-3-1 junk", "date", "2024-03-01", "2024-03-01"),
        ("string", "2024-03-01T1:2:3+01:00", "timestamp", "2024-03-01 00:02:03", "2024-03-01 00:02:03"),
        ("string", "2023-02-29", "timestamp_ntz", INVALID, None),
        ("bigint", 2**32 + 5, "int", OVERFLOW, "5"),
        ("double", 1e10, "int", OVERFLOW, "2147483647"),
        ("double", math.nan, "decimal(5,2)", None, None),
        ("double", 2.675, "decimal(5,2)", "2.68", "2.68"),
        ("int", 1000, "decimal(4,2)", TOO_WIDE, None),
        ("int", -7, "decimal(30,2)", "-7.00", "-7.00"),
        ("decimal(8,7)", Decimal("0.0000001"), "string", "0.0000001", "1E-7"),
        ("decimal(30,9)", Decimal("-1.5"), "timestamp", "1969-12-31 23:59:58.5", "1969-12-31 23:59:58.5"),
        ("int", 90, "interval minute", "INTERVAL '90' MINUTE", "INTERVAL '90' MINUTE"),
        ("date", date(2024, 1, 1), "int", Fails("DATATYPE_MISMATCH.CAST_WITH_FUNC_SUGGESTION"), None),
        ("array<string>", ["1", None, "x"], "array<int>", INVALID, "[1, null, null]"),
        ("map<string,int>", {"k": 1}, "map<string,double>", "{k -> 1.0}", "{k -> 1.0}"),
        ("struct<x:int,y:array<string>>", (0, ["2"]), "struct<p:boolean,q:array<int>>", "{false, [2]}", "{false, [2]}"),
    ],
)
def test_cast(spark, source, value, target, ansi, legacy):
    expect(spark, [source], (value,), F.col("a").cast(target), ansi, legacy)


def test_try_cast_gives_null_for_what_ansi_mode_refuses(spark):
    source = frame(spark, ["string", "array<bigint>"], [("1.9", [1, 2**40]), ("7", None)], ansi=False)
    assert texts(source, F.col("a").try_cast("int")) == [None, "7"]
    assert texts(source, F.col("b").try_cast("array<int>")) == ["[1, null]", None]


ARITHMETIC = Fails("ARITHMETIC_OVERFLOW")
OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
NINES = Decimal("9" * 38)


@pytest.mark.parametrize(
    ("function", "types", "values", "ansi", "legacy"),
    [
        ("+", ("int", "int"), (2**31 - 1, 1), ARITHMETIC, "-2147483648"),
        ("*", ("tinyint", "tinyint"), (64, 2), Fails("BINARY_ARITHMETIC_OVERFLOW"), "-128"),
        ("try_add", ("bigint", "int"), (2**63 - 1, 1), None, None),
        ("+", ("string", "int"), ("1", 2), "3", "3.0"),
        ("+", ("float", "int"), (0.1, 1), "1.1000000014901161", "1.1"),
        ("/", ("int", "int"), (1, 0), Fails("DIVIDE_BY_ZERO"), None),
        ("%", ("double", "double"), (1.0, 0.0), Fails("REMAINDER_BY_ZERO"), None),
        ("div", ("bigint", "int"), (-(2**63), -1), ARITHMETIC, str(-(2**63))),
        ("pmod", ("int", "int"), (-7, 3), "2", "2"),
        ("-", ("decimal(4,1)", "decimal(5,3)"), (Decimal("1.5"), Decimal("0.125")), "1.375", "1.375"),
        ("-", ("decimal(24,1)", "decimal(5,3)"), (Decimal("1.5"), Decimal("0.125")), "1.375", "1.375"),
        ("*", ("decimal(15,2)", "decimal(15,2)"), (Decimal("1.25"), Decimal("-3.5")), "-4.3750", "-4.3750"),
        ("/", ("decimal(4,2)", "int"), (Decimal(2), 3), "0.6666666666667", "0.6666666666667"),
        ("+", ("decimal(38,0)", "int"), (NINES, 1), TOO_WIDE, None),
        ("+", ("date", "int"), (date(2024, 2, 28), 2), "2024-03-01", "2024-03-01"),
        ("-", ("date", "date"), (date(2024, 3, 1), date(2024, 2, 1)), "INTERVAL '29' DAY", "INTERVAL '29' DAY"),
        ("=", ("double", "float"), (math.nan, math.nan), "true", "true"),
        (">", ("double", "double"), (math.nan, math.inf), "true", "true"),
        ("=", ("string", "int"), ("1.5", 1), INVALID, "true"),
        ("=", ("boolean", "int"), (True, 1), Fails("DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES"), "true"),
        ("<", ("array<int>", "array<int>"), ([1, None], [1, 0]), "true", "true"),
        ("greatest", ("int", "decimal(3,1)"), (2, None), "2.0", "2.0"),
        ("least", ("string", "string"), ("a string that is not inline", "b"), *["a string that is not inline"] * 2),
        ("year", ("int",), (1,), *[Fails("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE")] * 2),
        ("abs", ("int", "int"), (1, 2), *[Fails("WRONG_NUM_ARGS.WITHOUT_SUGGESTION")] * 2),
        ("abs", ("int",), (-(2**31),), ARITHMETIC, "-2147483648"),
        ("weekofyear", ("string",), ("2021-01-03",), "53", "53"),
        ("to_date", ("string",), ("nope",), INVALID, None),
    ],
)
def test_function(spark, function, types, values, ansi, legacy):
    arguments = [F.col(name) for name in "ab"[: len(types)]]
    column = OPERATORS[function](*arguments) if function in OPERATORS else F.call_function(function, *arguments)
    expect(spark, types, values, column, ansi, legacy)


def test_null_safe_equality(spark):
    source = frame(spark, ["int", "int"], [(1, 1), (1, None), (None, None), (2, 1)])
    assert texts(source, F.col("a").eqNullSafe(F.col("b"))) == ["true", "false", "true", "false"]
    assert texts(source, F.col("a").eqNullSafe(None)) == ["false", "false", "true", "false"]
    assert texts(source, F.col("a").eqNullSafe(9)) == ["false"] * 4


def test_rounding_follows_the_decimal_digits(spark):
    source = frame(spark, ["double", "decimal(4,2)"], [(2.675, Decimal("99.95")), (-0.001, Decimal("-0.25"))])
    assert texts(source, F.round("a", 2)) == ["2.68", "0.0"]
    assert texts(source, F.bround("b", 1)) == ["100.0", "-0.2"]
    assert texts(source, F.floor("a")) == ["2", "-1"]
    assert texts(source, F.ceil("b", -1)) == ["100", "0"]


def test_default_names_and_types(spark):
    source = frame(spark, ["decimal(4,2)", "date"], [])
    a, b = F.col("a"), F.col("b")
    assert source.select(F.round(a), a * 100, a % 2, F.ceil(a), b - 1, b.isNull(), F.date_trunc("day", b)).dtypes == [
        ("round(a, 0)", "decimal(3,0)"),
        ("(a * 100)", "decimal(8,2)"),
        ("(a % 2)", "decimal(3,2)"),
        ("CEIL(a)", "decimal(3,0)"),
        ("date_sub(b, 1)", "date"),
        ("(b IS NULL)", "boolean"),
        ("date_trunc(day, b)", "timestamp"),
    ]
    assert source.select(F.sum(a), F.avg(a), F.first(b, ignorenulls=True)).dtypes == [
        ("sum(a)", "decimal(14,2)"),
        ("avg(a)", "decimal(8,6)"),
        ("first(b)", "date"),
    ]


def seconds(text):
    return int(datetime.fromisoformat(text + "+00:00").timestamp())


@pytest.mark.parametrize(
    ("zone", "unit", "instant", "expected"),
    [
        # 01:30 comes twice, and each keeps its own offset.
        ("America/New_York", "hour", "2024-11-03 05:30", "2024-11-03 05:00"),
        ("America/New_York", "hour", "2024-11-03 06:30", "2024-11-03 06:00"),
        ("America/New_York", "day", "2024-03-10 15:00", "2024-03-10 05:00"),
        ("America/New_York", "month", "2024-11-20 00:00", "2024-11-01 04:00"),
        ("Asia/Tehran", "hour", "2024-01-01 00:10", "2023-12-31 23:30"),
        # These days have no midnight.
        ("Asia/Tehran", "day", "2021-03-22 10:00", "2021-03-21 20:30"),
        ("America/Sao_Paulo", "day", "2017-10-15 12:00", "2017-10-15 03:00"),
        # This one has two: a day keeps the offset, a month takes the first.
        ("America/Havana", "day", "2020-11-01 12:00", "2020-11-01 05:00"),
        ("America/Havana", "month", "2020-11-01 12:00", "2020-11-01 04:00"),
        # The clocks go forward half an hour, so this hour has no start.
        ("Australia/Lord_Howe", "hour", "2024-10-05 15:40", "2024-10-05 15:30"),
    ],
)
def test_date_trunc_around_changes_of_offset(spark, zone, unit, instant, expected):
    spark.conf.set("spark.sql.session.timeZone", zone)
    truncated = F.date_trunc(unit, F.col("id").cast("timestamp")).cast("long")
    at = seconds(instant)
    # Alone, among neighbours, and among times that span a year, which take different paths.
    for step, reach in ((1, 0), (10, 500), (30_000, 500)):
        rows = spark.range(at - step * reach, at + step * reach + 1, step, 1).select("id", truncated).collect()
        assert dict(rows)[at] == seconds(expected)


def test_wall_clock_times_in_gaps_and_overlaps(spark):
    spark.conf.set("spark.sql.session.timeZone", "America/New_York")
    source = frame(spark, ["string"], [("2024-03-10 02:30",), ("2024-11-03 01:30",), ("2024-03-09 12:00",)])
    instant = F.col("a").cast("timestamp_ntz").cast("timestamp")
    assert [row[0] for row in source.select(instant.cast("long")).collect()] == [
        seconds("2024-03-10 07:30"),
        seconds("2024-11-03 05:30"),
        seconds("2024-03-09 17:00"),
    ]
    # A day moves the wall clock, and hours are elapsed time.
    assert texts(source, instant + timedelta(days=1))[2] == "2024-03-10 12:00:00"
    assert texts(source, instant + timedelta(hours=23))[2] == "2024-03-10 12:00:00"


def test_aggregates_skip_nulls(spark):
    long_text = "z" * 40
    rows = [(1, None), (1, "b"), (1, long_text), (1, None), (2, None)]
    b = F.col("b")
    picks = [F.count(b), F.min(b), F.max(b), F.first(b), F.first(b, True), F.last(b, True), F.max(b.cast("binary"))]
    result = frame(spark, ["int", "string"], rows).coalesce(1).groupBy("a").agg(*picks).sort("a").collect()
    assert [tuple(row) for row in result] == [
        (1, 2, "b", long_text, None, "b", long_text, long_text.encode()),
        (2, 0, None, None, None, None, None, None),
    ]


def test_extremes_of_nested_values(spark):
    source = frame(spark, ["array<string>"], [(["b"],), (None,), (["a", "z"],), (["b", None],)])
    assert source.select(F.min("a"), F.max("a")).first() == (["a", "z"], ["b", None])


@pytest.mark.parametrize(
    ("function", "type_", "values", "ansi", "legacy"),
    [
        (F.sum, "int", [2**31 - 1, 1, None], "2147483648", "2147483648"),
        (F.sum, "bigint", [2**63 - 1, 1], ARITHMETIC, str(-(2**63))),
        (F.try_sum, "bigint", [2**63 - 1, 1], None, None),
        (F.sum, "double", [None], None, None),
        (F.avg, "int", [1, 2, None], "1.5", "1.5"),
        (F.avg, "decimal(3,1)", [Decimal(1), Decimal(1), Decimal(0)], "0.66667", "0.66667"),
        (F.max, "double", [math.inf, math.nan, 1.0], "NaN", "NaN"),
    ],
)
def test_aggregate(spark, function, type_, values, ansi, legacy):
    for mode, expected in ((True, ansi), (False, legacy)):
        source = frame(spark, [type_], [(value,) for value in values], mode)
        assert texts(source, function("a")) == (expected if isinstance(expected, Fails) else [expected])
