"""The classic API, and the flags of `spark-submit`."""

import subprocess
import sys
from pathlib import Path

import pytest

from conftest import PATIENCE_SECONDS, environment


def firesteel_run(*arguments, folder):
    command = [sys.executable, "-m", "firesteel", "run", *arguments]
    return subprocess.run(
        command, cwd=folder, env=environment(), capture_output=True, text=True, timeout=3 * PATIENCE_SECONDS
    )


def test_a_pytest_suite_runs(tmp_path):
    suite = Path(__file__).with_name("classic_suite")
    options = ["-q", "--confcutdir", suite, "-p", "no:cacheprovider", "--basetemp", tmp_path / "files"]
    result = firesteel_run("-m", "pytest", *options, *suite.glob("check_*.py"), folder=tmp_path)
    assert result.returncode == 0 and " passed" in result.stdout, result.stdout + result.stderr
    assert "Sanitizer" not in result.stderr and "runtime error:" not in result.stderr, result.stderr


def test_submit_flags_and_a_second_context(run_job, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/shipped.py").write_text("def read(path): return open(path).read()")
    (tmp_path / "lib/rates.txt").write_text("7")
    (tmp_path / "defaults.conf").write_text("# spark.c no\nspark.a  file\nspark.b=file\n")
    flags = """
        --master local[3] --name nightly --properties-file defaults.conf --conf spark.b=x=y --conf spark.c=flag
        --conf spark.executorEnv.STAGE=test --py-files lib/shipped.py --files lib/rates.txt --driver-memory 4g
        --deploy-mode client --num-executors 9 --packages io.delta:delta-spark_2.13:4.0.0
    """
    script = """
        import os, shipped
        from pyspark import *

        for _ in range(2):
            with SparkContext(conf=SparkConf().set("spark.c", "script")) as sc:
                print(sc.appName, sc.defaultParallelism, *(sc.getConf().get(f"spark.{key}") for key in "abc"))
                found = sc.range(1).map(lambda _: (shipped.read(SparkFiles.get("rates.txt")), os.getenv("STAGE")))
                print(*found.first())
    """
    assert run_job(script, options=flags.split()).stdout == "nightly 3 file x=y script\n7 test\n" * 2


@pytest.mark.parametrize("flag", ["--class Main", "--jars mine.jar", "--packages org.x:y:1", "--conf novalue"])
def test_flags_that_cannot_work_are_refused(tmp_path, flag):
    result = firesteel_run(*flag.split(), "-m", "this", folder=tmp_path)
    assert result.returncode == 2 and flag.split()[0] in result.stderr.splitlines()[-1]
