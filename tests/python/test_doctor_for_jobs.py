"""`firesteel run --doctor` and `firesteel.doctor(df)` on Firesteel."""

import re
import subprocess
import sys

import pytest
from pyspark.errors import AnalysisException

import builtin_forms
from conftest import BINARY, ROOT

SETUP = """
import json, firesteel
from pyspark.sql import SparkSession, Window, functions as F
spark = SparkSession.builder.getOrCreate()
columns = ["id", "if(id % 10 < 3, 7, id % 1000) AS store", "timestamp_seconds(id) AS ts"]
columns += [f"id + {n} AS c{n}" for n in range(6)]
spark.range(50_000).selectExpr(*columns).write.parquet("sales")
spark.range(1000).selectExpr("id AS store", "id % 7 AS city").write.parquet("stores")
sales, stores = spark.read.parquet("sales"), spark.read.parquet("stores")
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for name in ("sales", "taxi"):
        command = [sys.executable, "-m", f"bench.{name}_data", folder / name, "--scale", "0.01"]
        subprocess.run(command, cwd=ROOT, check=True)
    return folder


def findings_of(report):
    """Each finding's rule, with the text of its line."""
    return sorted(re.findall(r"  ([a-z-]+)\n +Line +\S+\.py:\d+: (.*)", report))


def examined(run_job, example, folder):
    return run_job((ROOT / "examples" / example).read_text(), str(folder), options=["--doctor"])


def test_the_sales_reports_mistakes_are_named_at_their_lines(run_job, data):
    naive, tuned = (examined(run_job, f"sales_report_{name}.py", data / "sales") for name in ("naive", "tuned"))
    assert findings_of(naive.stderr) == [
        ("data-skew", '.join(stores, "store_id")'),
        ("filter-blocked-by-udf", '.where(F.col("region") == "EMEA")'),
        ("missed-broadcast", '.join(stores, "store_id")'),
        ("needless-repartition", ".repartition(400)"),
        ("no-partition-pruning", 'sales.where(F.to_date("sale_ts") >= "2024-05-01")'),
        ("python-udf", '.withColumn("region", region_of("country"))'),
    ]
    words = " ".join(naive.stderr.split())
    assert re.search(r"store_id = 7 has (29|30|31)% of the 18,600 rows", words)
    assert 'spark.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)' in words
    assert 'df.where(F.col("sale_date") >= "2024-05-01")' in words and "Firesteel dropped it" in words
    assert "Firesteel skipped files by their statistics, and read 31 of 366." in words
    assert findings_of(tuned.stderr) == [] and "does Spark no harm" in " ".join(tuned.stderr.split())
    assert naive.stdout == tuned.stdout and "EMEA" in naive.stdout


def test_the_zone_hour_jobs_mistakes_are_named_at_their_lines(run_job, data):
    naive, tuned = (examined(run_job, f"zone_hour_{name}.py", data / "taxi") for name in ("naive", "tuned"))
    assert findings_of(naive.stderr) == [
        ("filter-blocked-by-udf", '.where(F.col("hour") >= "2024-01-01")'),
        ("missed-broadcast", ".join(zones, trips.PULocationID == zones.LocationID)"),
        ("python-udf", 'trips.withColumn("hour", start_of_hour("tpep_pickup_datetime"))'),
    ]
    assert 'F.date_trunc("hour", F.col("tpep_pickup_datetime")' in naive.stderr
    assert findings_of(tuned.stderr) == [] and naive.stdout == tuned.stdout and "trips" in naive.stdout


# For each rule: lines that run first, a line that shows it, and lines that come after.
MISTAKES = {
    "filter-not-pushed": ("", 'slow = sales.where(F.year("ts") == 1970)', "slow.count()"),
    "cartesian-product": ("", "slow = stores.crossJoin(stores.alias('other'))", "slow.count()"),
    "nested-loop-join": ("", "slow = sales.limit(9).join(stores, sales.id > stores.city)", "slow.count()"),
    "window-without-partition": ("", 'slow = sales.select(F.rank().over(Window.orderBy("id")))', "slow.first()"),
    "too-few-partitions": ("", "slow = sales.coalesce(1)", "slow.write.parquet('one')"),
    "data-skew": ("", 'slow = sales.select(F.rank().over(Window.partitionBy("store").orderBy("id")))', "slow.first()"),
    "repeated-scan": ("", 'slow = sales.groupBy("c1").count()', "slow.count(); slow.first(); slow.tail(1)"),
    "wide-cache": ("wide = sales.where('id > 5')", "wide.cache()", "wide.agg(F.sum('c2')).first(); wide.unpersist()"),
    "fragmented-cache": ("small = stores.groupBy('city').count()", "small.cache()", "small.first(); small.unpersist()"),
    "too-many-partitions": ("", 'spark.conf.set("spark.sql.shuffle.partitions", 2000)', "stores.distinct().first()"),
    "aqe-disabled": ("", 'spark.conf.set("spark.sql.adaptive.enabled", False)', "sales.groupBy('c3').count().first()"),
}


def test_each_rule_points_at_its_line(run_job):
    source = SETUP + "\n".join(line for lines in MISTAKES.values() for line in lines)
    report = run_job(source, options=["--doctor"]).stderr
    # The script's sums and windows read the same rows often enough to be a repeated scan as well.
    assert set(findings_of(report)) >= {(rule, lines[1]) for rule, lines in MISTAKES.items()}
    assert {rule for rule, _ in findings_of(report)} == set(MISTAKES)
    assert 'df.select("c2").cache()' in report


def test_sound_code_has_no_finding(run_job):
    sound = """
sales.where("ts >= '1970-01-01 01:00' AND year(ts) = 1970").join(stores, "store").groupBy("city").count().show()
sales.crossJoin(stores.agg(F.max("city"))).select("id").repartition(4, "id").groupBy("id").count().first()
stores.groupBy("city").count().coalesce(1).write.parquet("one")
stores.alias("a").join(stores.alias("b")).where("a.store = b.store").count()
stores.withColumn("unused", F.udf(str)("city")).count()
stores.limit(5).select(F.rank().over(Window.orderBy("store"))).first()
"""
    report = run_job(SETUP + sound, options=["--doctor"]).stderr
    assert findings_of(report) == [] and "store = 7 has 30%" in " ".join(report.split())


def test_the_doctor_changes_nothing_that_the_job_sees(run_job):
    source = """
calls = spark.sparkContext.accumulator(0)
def counted(store):
    calls.add(1)
    with open("calls", "a") as file:
        file.write(".")
    return store
stores.groupBy(F.udf(counted, "long")("store")).count().collect()
print(calls.value, len(open("calls").read()))
sales.select(F.raise_error(F.lit("the job's own"))).collect()
"""
    done = run_job(SETUP + source, options=["--doctor"], status=1)
    assert done.stdout == "1000 1000\n" and "the job's own" in done.stderr
    assert [rule for rule, _ in findings_of(done.stderr)] == ["python-udf"] and "did not compile it" in done.stderr


def test_one_frame_is_examined_with_its_lines(run_job):
    source = """
report = firesteel.doctor(sales.repartition(9).groupBy("id").count())
print([finding.rule for finding in report.findings], "job.py:" in repr(report), "job.py:" in report._repr_html_())
"""
    assert run_job(SETUP + source).stdout == "['needless-repartition'] True True\n"


@pytest.fixture
def doctor(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "python")
    monkeypatch.setenv("FIRESTEEL_BINARY", str(BINARY))
    import firesteel

    return firesteel.doctor


def test_a_plain_connect_session_is_examined_too(spark, doctor):
    (finding,) = doctor(spark.range(9).crossJoin(spark.range(9))).findings
    assert finding.rule == "cartesian-product" and finding.firesteel == "Firesteel tried every pair too."
    with pytest.raises(AnalysisException, match="nothing"):
        doctor(spark.table("nothing"))


def test_each_printed_expression_equals_its_function(spark, doctor):
    forms = builtin_forms.advised_forms(spark)
    assert len(forms) >= 50 and set(builtin_forms.STEPS) <= set(forms)
    assert not {"clean_name", "to_celsius", "is_valid_email", "json_city"} & set(forms)
    assert {
        name: wrong[:2] for name, code in forms.items() if (wrong := builtin_forms.differences(spark, name, code))
    } == {}


@pytest.mark.parametrize(("text", "status"), [('[{"findings": [{"rule": 1}, 2], "scans": [3]}]}', 0), ("[{", 2)])
def test_damaged_examinations_are_passed_over_or_refused(text, status):
    done = subprocess.run([BINARY, "doctor", "-"], input=f'{{"firesteel_job": {text}', capture_output=True, text=True)
    assert done.returncode == status and ("not JSON" in done.stderr if status else "No findings" in done.stdout)
