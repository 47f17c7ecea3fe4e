"""A compiled function gives what the interpreter gives. UDF_SEED and UDF_COUNT choose other random functions."""

import os
import random
import warnings

import pytest
from pyspark import cloudpickle
from pyspark.errors import PythonException
from pyspark.sql import Row
from pyspark.sql import functions as F

import etl_functions
import language_functions
import random_functions

cloudpickle.register_pickle_by_value(etl_functions)
cloudpickle.register_pickle_by_value(language_functions)
RULES = "spark.firesteel.optimizer.excludedRules"


def plan(frame):
    return frame._explain_string()


def outcome(frame):
    """Its values as exact text, or the last lines of its traceback."""
    try:
        return [row[0] for row in frame.select(F.to_json(F.struct("*"))).collect()]
    except PythonException as error:
        return str(error).strip().splitlines()[-2:]


def assert_same(spark, frame, context=""):
    compiled = outcome(frame)
    spark.conf.set(RULES, "CompilePython")
    interpreted = outcome(frame)
    spark.conf.unset(RULES)
    differing = [pair for pair in zip(compiled, interpreted, strict=False) if pair[0] != pair[1]]
    assert not differing and len(compiled) == len(interpreted), f"{context}\n{differing[:2]}"
    return compiled


def raises(function, row):
    try:
        function(*row)
    except Exception:
        return True
    return False


def check(spark, function, result_type, table, use_arrow=False):
    """On the rows where it returns, and on two where it raises. `table` has the arguments after a number."""
    call = F.udf(function, result_type, useArrow=use_arrow)(*table.columns[1:]).alias("result")
    failing = [row[0] for row in table.collect() if raises(function, row[1:])]
    frame = table.where(~F.col("n").isin(failing)).select("*", call)
    assert_same(spark, frame, getattr(function, "source", function.__name__))
    for number in failing[:2]:
        assert_same(spark, table.where(F.col("n") == number).select("*", call), getattr(function, "source", ""))
    return "<compiled>" in plan(frame)


def table_of(spark, rng, names, types, count):
    schema = ", ".join(f"{name} {kind}" for name, kind in zip(["n", *names], ["int", *types], strict=True))
    return spark.createDataFrame([(n, *row) for n, row in enumerate(random_functions.rows(rng, types, count))], schema)


def uncompiled(spark, corpus):
    rng = random.Random(1)
    tables = [table_of(spark, rng, "abcd"[: len(types)], types, 150) for _, types, _ in corpus]
    return [
        f.__name__ for (f, _, result), table in zip(corpus, tables, strict=True) if not check(spark, f, result, table)
    ]


def test_etl_functions(spark):
    assert len(etl_functions.CORPUS) == 50
    assert uncompiled(spark, etl_functions.CORPUS) == [
        "json_city",
        "host",
        "without_accents",
        "passes_luhn",
    ]


def test_language_functions(spark):
    assert uncompiled(spark, language_functions.CORPUS) == []


@pytest.mark.parametrize("zone", ["UTC", "America/New_York", "Asia/Tehran"])
def test_random_functions(start_server, zone):
    spark = start_server(TZ=zone).connect()
    rng = random.Random(f"{os.environ.get('UDF_SEED', 1)} {zone}")
    table = table_of(spark, rng, random_functions.PARAMETERS, random_functions.PARAMETERS.values(), 300).cache()
    count, compiled = int(os.environ.get("UDF_COUNT", 25)), 0
    for number in range(count):
        source, result_type = random_functions.random_function(rng)
        made = {"__name__": "generated"}
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            exec(source, made)
        made["f"].source = made["g"].source = source
        compiled += check(spark, made["f"], result_type, table, use_arrow=number % 3 == 0)
        compiled += check(spark, made["g"], "string", table)
    assert compiled > 0.8 * 2 * count


def test_every_character(spark):
    def classes(c):
        flags = f"{c.isdigit():d}{c.isnumeric():d}{c.isalpha():d}{c.isalnum():d}{c.isspace():d}"
        flags += f"{c.islower():d}{c.isupper():d}"
        return flags + f"{c.lower()}{c.upper()}{c.swapcase()}{(c + 'a' + c).title()}{(c + c).capitalize()}"

    def numbers(c):
        try:
            return f"{(c + '1' + c).strip()} {float('1' + c)} {int(c + '1')}"
        except ValueError:
            return f"{len(('a' + c + 'b').split())}"

    characters = spark.createDataFrame([(chr(code),) for code in range(0x3100)], "c string")
    frame = characters.select("c", F.udf(classes)("c"), F.udf(numbers)("c"))
    assert plan(frame).count("<compiled>") == 2
    assert_same(spark, frame)


def test_rounding_and_printing_of_floats(spark):
    rng = random.Random(3)
    values = [
        (rng.randrange(-(10**6), 10**6) * 5 / 10 ** rng.randrange(9) * rng.choice([1, 1, 1e12]),) for _ in range(5000)
    ]
    show = F.udf(lambda x: f"{round(x)} {round(x, 1)} {round(x, 2)} {round(x, 5)} {x:.2f} {x} {x // 0.3} {x % -0.7}")
    frame = spark.createDataFrame(values, "x double").select(show("x"))
    assert "<compiled>" in plan(frame)
    assert_same(spark, frame)


def test_a_result_in_a_repeated_or_skipped_hour(start_server):
    spark = start_server(TZ="America/New_York").connect()
    hour = F.udf(lambda at: at.replace(minute=0, second=0, microsecond=0), "timestamp")
    walls = spark.sql("values timestamp_ntz'2024-03-10 02:30', timestamp_ntz'2024-11-03 01:30'")
    assert assert_same(spark, walls.select(hour("col1").alias("at"))) == [
        '{"at":"2024-03-10T07:00:00.000Z"}',
        '{"at":"2024-11-03T05:00:00.000Z"}',
    ]


def test_a_filter_on_a_compiled_function_reaches_the_scan(spark, tmp_path):
    spark.range(100).selectExpr("id", "if(id % 10 = 0, 'DE', 'US') country").write.parquet(str(tmp_path / "t"))
    region = F.udf(lambda code: {"DE": "EMEA"}.get(code, "OTHER"))
    frame = (
        spark.read.parquet(str(tmp_path / "t"))
        .join(spark.range(50), "id")
        .withColumn("r", region("country"))
        .where("r = 'EMEA'")
    )
    assert any("FileScan" in line and "<compiled>" in line for line in plan(frame).splitlines())
    assert frame.count() == 5


def test_side_effects_keep_a_function_in_python(spark):
    seen, counter = [], iter(range(10))

    def prints(n):
        try:
            return n * 2**62
        except OverflowError:
            print("never")

    def remembers(n):
        seen.append(n)
        return len(seen)

    def draws(n):
        import random

        return random.randrange(n + 1)

    for function, reason in [
        (prints, rf"test_udf_compiler.py:{prints.__code__.co_firstlineno + 4}: it uses `print`"),
        (remembers, "it changes a collection with `append`"),
        (draws, "it uses `random`"),
        (lambda n: next(counter), "it uses `counter`"),
    ]:
        text = plan(spark.range(3).select(F.udf(function, "long")("id")))
        assert "<runs in Python: " in text and reason in text
    marked = F.udf(lambda n: n, "long").asNondeterministic()
    assert "marked non-deterministic" in plan(spark.range(3).select(marked("id")))
    assert spark.range(3, numPartitions=1).select(F.udf(remembers, "long")(F.lit(1))).collect() == [(1,), (2,), (3,)]


def test_a_pure_function_is_called_once_for_each_distinct_input(spark):
    slow = F.udf(lambda n: sum(k * k for k in range(300_000 + n)) % 1000, "long")  # per row, this would take an hour
    frame = spark.range(200_000).select(slow(F.col("id") % 2).alias("r")).groupBy("r").count().orderBy("r")
    assert "once for each distinct input" in plan(frame)
    assert frame.collect() == [(0, 200_000)]


def test_a_row_as_the_result(spark):
    pair = F.udf(lambda n: Row(half=n // 2, text=str(n)) if n % 3 else Row(n, None), "half long, text string")
    frame = spark.range(9).select(pair("id"))
    assert "<compiled>" in plan(frame)
    assert_same(spark, frame)
