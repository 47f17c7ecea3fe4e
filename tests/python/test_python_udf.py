"""Plain Python functions. The expected values are Spark 4.1.2's."""

import datetime as dt
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pytest
from pyspark.errors import PythonException
from pyspark.sql import Row
from pyspark.sql import functions as F

from processes import descendants, is_running, wait_until
from test_arrow import SAMPLES, SCHEMA, sample_rows


def result_of(spark, value, result_type, use_arrow=False):
    return spark.range(1).select(F.udf(lambda _: value, result_type, useArrow=use_arrow)("id")).first()[0]


def worker_id(spark):
    return spark.range(1).select(F.udf(os.getpid, "int")()).first()[0]


@pytest.mark.parametrize("use_arrow", [False, True])
def test_every_type_goes_in_and_comes_out(spark, use_arrow):
    rows = sample_rows(200)
    frame = spark.createDataFrame(rows, SCHEMA)
    seen = frame.select([F.udf(lambda value: repr(value), useArrow=use_arrow)(name) for name in frame.columns])
    assert seen.collect() == [tuple(map(repr, row)) for row in frame.collect()]
    same = [F.udf(lambda value: value, kind, useArrow=use_arrow)(f"c{index}") for index, kind in enumerate(SAMPLES)]
    assert [tuple(row) for row in frame.select(same).collect()] == rows


@pytest.mark.parametrize(
    ("result_type", "value", "expected"),
    [
        ("boolean", 1, None),
        ("tinyint", 300, 44),
        ("int", "1", None),
        ("int", True, None),
        ("int", 1.5, None),
        ("int", 2**32 + 5, 5),
        ("bigint", 2**63, None),
        ("double", 1, None),
        ("float", 1e300, float("inf")),
        ("string", True, "true"),
        ("string", 2**63, "9223372036854775808"),
        ("string", 1e20, "1.0E20"),
        ("string", 1e-5, "1.0E-5"),
        ("string", [None, "a", 1.0, True], "[null, a, 1.0, true]"),
        ("string", {"a": 1}, "{a=1}"),
        ("binary", "a", b"a"),
        ("binary", bytearray(b"ab"), b"ab"),
        ("decimal(10,2)", Decimal("1.555"), Decimal("1.56")),
        ("decimal(10,2)", 1, None),
        ("date", dt.datetime(2020, 1, 2, 3), dt.date(2020, 1, 2)),
        ("timestamp", dt.datetime.fromisoformat("2020-01-02T03:00+01:00"), dt.datetime(2020, 1, 2, 2)),
        ("array<int>", [1, True], [1, None]),
        ("array<int>", b"ab", [97, 98]),
        ("array<int>", {1}, None),
        ("struct<a:int,b:int>", {"a": 1}, (1, None)),
        ("struct<a:int,b:int>", Row(x=1, y=2), (1, 2)),
    ],
)
def test_plain_results_are_not_cast(spark, result_type, value, expected):
    assert result_of(spark, value, result_type) == expected


@pytest.mark.parametrize(
    ("result_type", "value", "expected"),
    [
        ("int", "1", 1),
        ("int", 1.5, 1),
        ("double", 1, 1.0),
        ("string", True, "true"),
        ("string", [1, True], "[1, True]"),
        ("decimal(10,2)", Decimal("1.555"), Decimal("1.56")),
    ],
)
def test_arrow_optimized_results_are_cast(spark, result_type, value, expected):
    assert result_of(spark, value, result_type, use_arrow=True) == expected


@pytest.mark.parametrize(
    ("result_type", "value", "complaint"),
    [
        ("decimal(10,2)", Decimal("1E+30"), "NUMERIC_VALUE_OUT_OF_RANGE"),
        ("struct<a:int,b:int>", [1], "STRUCT_ARRAY_LENGTH_MISMATCH"),
        ("double", np.float64(1), "numpy.float64"),
        ("string", (1, 2), "tuple"),
    ],
)
def test_results_that_cannot_be_stored(spark, result_type, value, complaint):
    with pytest.raises(PythonException, match=complaint):
        result_of(spark, value, result_type)


def test_timestamps_are_in_the_workers_zone(start_server):
    spark = start_server(TZ="Asia/Tehran").connect()
    frame = spark.createDataFrame([(dt.datetime(2024, 1, 1, 10, 10),), (None,)], "t timestamp")
    floor_hour = F.udf(lambda t: t and t.replace(minute=0), "timestamp")
    rows = frame.select(F.udf(lambda t: t and str(t))("t"), floor_hour("t")).collect()
    assert rows == [("2024-01-01 13:40:00", dt.datetime(2024, 1, 1, 9, 30)), (None, None)]


def test_many_rows_keywords_and_no_arguments(spark):
    describe = F.udf(lambda a, b=0, c=0: a - b - 2 * c, "long")
    frame = spark.range(30_000).select(describe("id", c=F.lit(1), b="id"), F.udf(lambda: "x")())
    assert frame.collect() == [(-2, "x")] * 30_000


def test_large_arguments(spark):
    lengths = spark.range(300).select(F.udf(lambda n, text: n + len(text), "long")("id", F.lit("x" * 100_000)))
    assert [row[0] for row in lengths.collect()] == list(range(100_000, 100_300))


def test_an_exception_shows_its_traceback_and_the_worker_lives_on(start_server):
    def explode(value):
        raise ValueError(f"bad value {value} " + "and more " * 300)

    spark = start_server().connect()
    before = worker_id(spark)
    with pytest.raises(PythonException, match=r"(?s)in explode.*ValueError: bad value 0 (and more ){299}") as raised:
        spark.range(1).select(F.udf(explode)("id")).collect()
    assert "firesteel/worker" not in str(raised.value)
    for function in (lambda _: next(iter(())), lambda _: sys.exit(3)):
        with pytest.raises(PythonException, match=r"StopIteration|SystemExit"):
            spark.range(2).select(F.udf(function)("id")).collect()
    assert worker_id(spark) == before


def test_a_dying_worker_fails_only_its_query(spark):
    with pytest.raises(PythonException, match="exited unexpectedly"):
        spark.range(1).select(F.udf(lambda _: os._exit(1))("id")).collect()
    idle = worker_id(spark)
    os.kill(idle, signal.SIGKILL)
    wait_until(lambda: not is_running(idle))
    assert worker_id(spark) != idle


def test_a_dead_fork_server_is_replaced(start_server):
    server = start_server()
    spark = server.connect()
    worker_id(spark)
    for process in descendants(server.process.pid):
        os.kill(process, signal.SIGKILL)
        wait_until(lambda process=process: not is_running(process))
    assert result_of(spark, 1, "int") == 1


def start_stuck_function(pool, spark, tmp_path):
    """Returns the query's future, and the ids of the worker and of a process that it has started."""
    note = tmp_path / "ids"

    def stuck(_):
        note.write_text(f"{os.getpid()} {subprocess.Popen(['sleep', '600']).pid}")
        time.sleep(600)

    running = pool.submit(spark.range(1).select(F.udf(stuck)("id")).collect)
    return running, list(map(int, wait_until(lambda: note.exists() and note.read_text()).split()))


def test_an_interrupt_kills_the_worker(spark, tmp_path):
    with ThreadPoolExecutor() as pool:
        running, processes = start_stuck_function(pool, spark, tmp_path)
        spark.interruptAll()
        assert running.exception(60).getCondition() == "OPERATION_CANCELED"
    wait_until(lambda: not any(map(is_running, processes)))


def test_no_worker_outlives_the_server(start_server, tmp_path):
    server = start_server()
    with ThreadPoolExecutor() as pool:
        start_stuck_function(pool, server.connect(), tmp_path)
        processes = descendants(server.process.pid)
        server.process.terminate()
    assert len(processes) == 3
    wait_until(lambda: not any(map(is_running, processes)))


def test_another_python_version_is_named(spark):
    call = F.udf(lambda value: value)("id")
    call._expr._function._python_ver = "2.7"
    with pytest.raises(PythonException, match=r"PYTHON_VERSION_MISMATCH.*Python 2\.7"):
        spark.range(1).select(call).collect()


def test_a_missing_interpreter_is_named(start_server):
    with pytest.raises(PythonException, match="/no/such/python"):
        result_of(start_server(FIRESTEEL_PYTHON="/no/such/python").connect(), 1, "int")
