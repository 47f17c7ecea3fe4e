"""`firesteel check` and `firesteel compare`. SPARK_COMMAND names a real Spark; by default Firesteel stands in."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

from conftest import ROOT, environment

SPARK = os.environ.get("SPARK_COMMAND", f"{sys.executable} -m firesteel run")


@pytest.fixture
def firesteel(tmp_path):
    def run(*arguments):
        variables = environment()
        del variables["SPARK_CONNECT_MODE_ENABLED"]
        command = [sys.executable, "-m", "firesteel", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)

    return run


@pytest.fixture
def compare(firesteel, tmp_path):
    def run(body):
        start = "import os, shutil\nfrom pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n"
        (tmp_path / "job.py").write_text(start + textwrap.dedent(body))
        (tmp_path / "out").mkdir()
        (tmp_path / "out" / "precious").write_text("data")
        done = firesteel("compare", "--spark", SPARK, "job.py")
        assert sorted(file.name for file in tmp_path.rglob("*") if file.is_file()) == ["job.py", "precious"]
        assert (tmp_path / "out" / "precious").read_text() == "data"
        return done

    return run


def test_check_names_the_file_and_line(firesteel, tmp_path):
    (tmp_path / "etl").mkdir()
    (tmp_path / "etl" / "job.py").write_text(
        textwrap.dedent("""\
        from pyspark.ml.feature import Tokenizer as Splitter
        import pyspark.sql.functions as F
        open("ran", "w")
        Splitter(inputCol="text")
        spark.conf.set("spark.sql.legacy.timeParserPolicy", "LEGACY")
        (spark.read
            .format("avro").load("a").select(F.xpath("doc", "b"), F.upper("c")))
        spark.sql(f'''select 'from_xml(' -- xpath(
            , to_xml(s) from {table}''')
        spark._jvm.org.apache.spark.Foo("a")
        spark._jvm.org.apache.log4j.LogManager.getLogger("a")
        tree.xpath("a"), "{}".format("avro"), spark.conf.set("spark.sql.shuffle.partitions", 4)
        rows.countApprox(5), table.pipe(len)
        """)
    )
    cells = [
        {"cell_type": "markdown", "source": ["# Title"]},
        {"cell_type": "code", "source": ["%time x\n", "spark.readStream"]},
    ]
    (tmp_path / "etl" / "notes.ipynb").write_text(json.dumps({"cells": cells}))
    (tmp_path / "etl" / "table.sql").write_text("create table t\nusing ORC")
    done = firesteel("check", "etl")
    assert done.stdout.splitlines() == [
        "etl/job.py:1: `pyspark.ml.feature.Tokenizer`: MLlib is not supported",
        "etl/job.py:4: `pyspark.ml.feature.Tokenizer`: MLlib is not supported",
        "etl/job.py:5: the setting spark.sql.legacy.timeParserPolicy=LEGACY is not supported",
        "etl/job.py:7: the format `avro` is not supported",
        "etl/job.py:7: the function `xpath` is not supported",
        "etl/job.py:9: the function `to_xml` is not supported",
        "etl/job.py:10: `_jvm.org.apache.spark.Foo` is not supported. There is no JVM.",
        "etl/job.py:13: `RDD.countApprox` is not supported. Use `count()`.",
        "etl/notes.ipynb:cell 2:2: `readStream`: streaming is not supported",
        "etl/table.sql:2: the format `ORC` is not supported",
    ]
    assert done.returncode == 1 and not (tmp_path / "ran").exists()


def test_check_is_silent_on_what_runs(firesteel):
    done = firesteel("check", str(ROOT / "examples"))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_check_names_what_it_cannot_read(firesteel, tmp_path):
    (tmp_path / "old.py").write_text("print 'x'")
    done = firesteel("check", "old.py", "gone.py")
    assert done.returncode == 2
    assert "old.py: cannot be checked: SyntaxError" in done.stderr and "gone.py" in done.stderr


def test_compare_passes_an_equal_job(compare):
    done = compare("""
        shutil.rmtree("out", ignore_errors=True)
        rows = spark.range(100).selectExpr("id % 3 as p", "id / 7 as x", "map('k', id) as m")
        rows.write.partitionBy("p").parquet("out", mode="overwrite")
        totals = spark.read.parquet("out").groupBy("p").sum("x")
        totals.write.format("csv").option("header", True).option("path", "totals").save()
        totals.toDF("p", "total").write.saveAsTable("totals")
        with open("out/precious", "w") as file:
            file.write(str(spark.sql("select count(*) from totals").first()[0]))
        print(open("out/precious").read())
        os.remove(file.name)
    """)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Firesteel: " in done.stdout and "Spark: " in done.stdout
    assert done.stdout.splitlines()[3:] == [
        "out, 100 rows: the same",
        "table totals, 3 rows: the same",
        "totals, 3 rows: the same",
        "printed lines: the same",
    ]


def test_compare_reports_a_differing_row(compare):
    done = compare("""
        spark.range(5).selectExpr("id", f"if(id = 3, {os.getpid()}, 0) as n").write.json("out", mode="overwrite")
    """)
    assert done.returncode == 1 and "out, 5 rows: DIFFERENT" in done.stdout
    assert done.stdout.count('{"id":3,"n":') == 2 and '"id":2' not in done.stdout


@pytest.mark.parametrize(
    "write",
    [
        "spark.sql(\"with t as (select 1) insert overwrite directory 'out' using csv select * from t\")",
        "spark.range(1).writeTo('t').create()",
        "os.remove('out/precious')",
    ],
)
def test_compare_stops_at_a_write_that_it_cannot_redirect(compare, write):
    done = compare(f"try:\n    {write}\nexcept Exception:\n    pass")
    assert done.returncode == 2 and "cannot be sent to a scratch folder" in done.stderr


def test_compare_redirects_a_write_to_shared_memory(compare):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        (Path(folder) / "precious").write_text("kept")
        done = compare(f"spark.range(3).write.json({folder!r}, mode='overwrite')")
        assert [path.name for path in Path(folder).iterdir()] == ["precious"]
    assert done.returncode == 0 and f"{folder}, 3 rows: the same" in done.stdout
