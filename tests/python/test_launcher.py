"""Classic scripts under `firesteel run`."""

import signal
import subprocess
import sys
import textwrap

import pytest

from conftest import environment
from processes import descendants, is_running, wait_until, wait_until_busy, wait_until_idle

PREAMBLE = """\
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.master("local[*]").getOrCreate()
"""


def job(body):
    return PREAMBLE + textwrap.dedent(body).lstrip("\n")


def test_arguments_and_exit_status(run_job):
    script = job("import sys; print(__name__, sys.argv, spark.range(3).count()); sys.exit(7)")
    assert run_job(script, "--threads", "x", status=7).stdout == "__main__ ['job.py', '--threads', 'x'] 3\n"


def test_a_missing_script_is_a_usage_error():
    command = [sys.executable, "-m", "firesteel", "run", "no-such-job.py"]
    result = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert result.returncode == 2 and "no-such-job.py" in result.stderr


def test_a_mistyped_column_raises_on_its_own_line(run_job):
    body = """
        frame = spark.range(3)
        frame = frame.select("idd")
        print("not reached")
    """
    result = run_job(job(body), status=1)
    assert result.stdout == ""
    assert result.stderr.splitlines()[1].endswith('job.py", line 4, in <module>')
    assert "AnalysisException: [UNRESOLVED_COLUMN.WITH_SUGGESTION]" in result.stderr


def test_frames_are_analysed_when_they_are_made(run_job):
    run_job(job("""
        import gc, pytest
        from decimal import Decimal
        from pyspark.errors import AnalysisException

        spark.range(1, 4).createOrReplaceTempView("stage")
        first = spark.table("stage")
        for _ in range(2):
            step = spark.table("stage").select((F.col("id") * 10).alias("id"))
            step.createOrReplaceTempView("stage")
        assert [row.id for row in step.collect()] == [100, 200, 300]
        assert [row.id for row in first.collect()] == [1, 2, 3]

        for attempt in (lambda: first["typo"], lambda: spark.read.parquet("missing"), lambda: spark.table("missing")):
            pytest.raises(AnalysisException, attempt)
        assert not hasattr(first, "typo") and first.select(first["ID"]).count() == 3

        scaled = spark.range(1, 2)
        for factor in (2, 3, 5):
            scaled = scaled.withColumn(f"x{factor}", F.udf(lambda value: value * factor, "long")("id"))
        assert scaled.collect() == [(1, 2, 3, 5)]

        assert first.select(F.lit(Decimal("0.175"))).dtypes[0][1] == "decimal(3,3)"
        other = first.where(first.id > 1)
        assert first.join(other, first.id == other.id).count() == 2
        assert first.join(first, "id").select(first.id).count() == 3

        # The frames that a frame was made from may go, and then their handles are released.
        column, handle, kept = first.id, first._plan.plan(None), first.limit(2)
        del first, other
        gc.collect()
        assert kept.select(column).collect() == [(1,), (2,)]
        pytest.raises(Exception, spark.client.pin, handle)
    """))  # fmt: skip


def test_long_chains(run_job):
    run_job(job("""
        import functools, operator

        frame = spark.range(2).withColumn("c0", F.col("id"))
        for step in range(2000):
            frame = frame.withColumn("c0", frame.c0 + 1)
        assert frame.collect() == [(0, 2000), (1, 2001)]
        assert len(frame._plan.plan(None).SerializeToString()) < 100

        condition = functools.reduce(operator.or_, (F.col("id") == 7 * n for n in range(150)))
        assert spark.range(1000).where(condition).count() == 143
    """))  # fmt: skip


def test_the_classic_entry_points(run_job):
    run_job(
        """
        import os, time, pytest
        os.environ["TZ"] = "Asia/Tehran"
        time.tzset()
        from pyspark import SparkConf, SparkContext
        from pyspark.sql import DataFrame, SparkSession

        conf = SparkConf().setAppName("report").setMaster("local[3]").set("spark.driver.memory", "1g")
        spark = SparkSession.builder.config(conf=conf).enableHiveSupport().getOrCreate()
        context = spark.sparkContext
        context.setLogLevel("error")
        assert isinstance(spark, SparkSession) and isinstance(spark.range(1), DataFrame)
        assert (context.appName, context.master, context.defaultParallelism) == ("report", "local[3]", 3)
        assert context.getConf().get("spark.driver.memory") == "1g"
        assert spark.conf.get("spark.sql.session.timeZone") == "Asia/Tehran"
        assert SparkContext.getOrCreate() is context and SparkSession(context) is spark
        assert SparkSession.getActiveSession() is spark

        assert spark.conf.get("a", None) is None
        assert SparkSession.builder.config("a", 1).getOrCreate() is spark and spark.conf.get("a", None) == "1"
        assert spark.newSession().conf.get("a", None) is None
        with pytest.raises(NotImplementedError, match="SparkContext.binaryFiles"):
            context.binaryFiles("x")

        context.stop()
        again = SparkSession.builder.getOrCreate()
        assert again is not spark and again.range(2).count() == 2
        """
    )


def test_paths_follow_the_working_directory(run_job, tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "data.csv").write_text(f"{name}\n")
    body = """
        import os
        os.chdir("a")
        first = spark.read.csv("data.csv")
        os.chdir("../b")
        print(first.first()[0], spark.read.csv("data.csv").first()[0])
    """
    assert run_job(job(body)).stdout == "a b\n"


def test_functions_import_modules_beside_the_script_and_print(run_job, tmp_path):
    (tmp_path / "helpers.py").write_text("def double(n):\n    print('doubling', n)\n    return 2 * n\n")
    result = run_job(job("import helpers; print(spark.range(4, 5).select(F.udf(helpers.double)('id')).first()[0])"))
    assert (result.stdout, result.stderr) == ("8\n", "doubling 4\n")


def test_exit_hooks_can_use_the_session(run_job):
    assert run_job(job("import atexit; atexit.register(lambda: print(spark.range(2).count()))")).stdout == "2\n"


def test_ctrl_c_stops_the_query(start_job):
    body = """
        import time
        endless = spark.range(10**15).where(F.col("id") % 7 == 9)
        print("running", flush=True)
        try:
            endless.collect()
        except KeyboardInterrupt:
            print(spark.range(3).count(), flush=True)
        time.sleep(600)
    """
    process = start_job(job(body))
    assert process.stdout.readline() == "running\n"
    [server] = descendants(process.pid)
    wait_until_busy(server)
    process.send_signal(signal.SIGINT)
    assert process.stdout.readline() == "3\n"
    wait_until_idle(server)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == -signal.SIGINT
    assert not is_running(server)


def test_nothing_outlives_a_killed_script(start_job):
    body = """
        import time
        spark.range(1).select(F.udf(lambda _: (print("running", flush=True), time.sleep(600)))("id")).collect()
    """
    process = start_job(job(body))
    assert process.stderr.readline() == "running\n"
    processes = descendants(process.pid)
    assert len(processes) == 3
    process.kill()
    wait_until(lambda: not any(map(is_running, processes)))


@pytest.mark.parametrize("option", [("--memory-limit", "lots"), ("--threads", "0")])
def test_a_server_that_cannot_start_is_reported(run_job, option):
    stderr = run_job(PREAMBLE, options=option, status=1).stderr
    assert option[0] in stderr and "server has ended with status 2" in stderr


def test_a_session_for_a_notebook():
    script = (
        "import firesteel; spark = firesteel.session(); print(spark.range(4).count(), spark is firesteel.session())"
    )
    result = subprocess.run([sys.executable, "-c", script], env=environment(), capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("4 True\n", "")
