"""Checks the doctor's advice on real Spark: each job shows a finding, and loses it once the advised fix is applied.

Run it with a Python that has `pyspark` and Java. `gc-pressure` is missing, since no small job shows it reliably.
"""

import argparse
import contextlib
import gzip
import io
import os
import sys
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "python"))
os.environ.setdefault("FIRESTEEL_BINARY", str(ROOT / "build/dev/firesteel"))
os.environ["PYSPARK_PYTHON"] = sys.executable

import firesteel  # noqa: E402
from firesteel.doctor.report import Report  # noqa: E402

NO_BROADCAST = {"spark.sql.autoBroadcastJoinThreshold": "-1"}
NO_COALESCING = {"spark.sql.adaptive.coalescePartitions.enabled": "false"}
PLAN_JOBS, LOG_JOBS = {}, {}


def shows(jobs, rule, **settings):
    """Registers `job(spark, fixed)`. A plan's job returns a frame; a log's job runs."""
    return lambda job: jobs.setdefault(rule, (job, settings))[0]


def start(folder, **settings):
    defaults = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "ERROR"}
    builder = SparkSession.builder.master("local[2]")
    return builder.config(map={**defaults, "spark.sql.warehouse.dir": folder, **settings}).getOrCreate()


def path_of(spark, name):
    return f"{spark.conf.get('spark.sql.warehouse.dir')}/{name}"


def table(spark, name):
    return spark.read.parquet(path_of(spark, name))


def make_tables(spark, folder):
    moment = "timestamp'2024-05-01' + make_interval(0, 0, 0, id % 4, 0, 0, id % 1000) sale_ts"
    sales = spark.range(100_000).selectExpr("id sale_id", "int(id % 50) store_id", "id / 7 amount", moment)
    sales.withColumn("sale_date", F.to_date("sale_ts")).write.partitionBy("sale_date").parquet(f"{folder}/sales")
    sales.write.parquet(f"{folder}/orders")
    spark.range(50).selectExpr("int(id) store_id", "'c' || id % 5 country").write.parquet(f"{folder}/stores")
    spark.range(100).selectExpr(*(f"id + {n} f{n}" for n in range(40))).write.parquet(f"{folder}/profiles")
    with gzip.open(f"{folder}/requests.csv.gz", "wt") as file:
        file.writelines(f"{n % 9},{n}\n" for n in range(1000))


def run(frame):
    frame.write.format("noop").mode("overwrite").save()


@shows(PLAN_JOBS, "python-udf")
def shout(spark, fixed):
    upper = F.upper if fixed else F.udf(lambda text: text.upper())
    return table(spark, "stores").select(upper("country"))


@shows(PLAN_JOBS, "filter-blocked-by-udf")
def one_country(spark, fixed):
    is_wanted = F.col("country") == "c1" if fixed else F.udf(lambda text: text == "c1", "boolean")("country")
    return table(spark, "stores").where(is_wanted)


@shows(PLAN_JOBS, "no-partition-pruning")
def recent_sales(spark, fixed):
    sales = table(spark, "sales").where(F.col("sale_ts") >= "2024-05-03")
    return sales.where(F.col("sale_date") >= "2024-05-03") if fixed else sales


@shows(PLAN_JOBS, "filter-not-pushed")
def one_month(spark, fixed):
    in_range = (F.col("sale_ts") >= "2024-05-01") & (F.col("sale_ts") < "2024-06-01")
    return table(spark, "orders").where(in_range if fixed else F.date_format("sale_ts", "yyyy-MM") == "2024-05")


@shows(PLAN_JOBS, "missed-broadcast", **NO_BROADCAST)
def lookup(spark, fixed):
    stores = table(spark, "stores")
    return table(spark, "orders").join(F.broadcast(stores) if fixed else stores, "store_id")


@shows(PLAN_JOBS, "broadcast-too-large")
def two_large_sides(spark, fixed):
    other = spark.range(600_000_000)
    return spark.range(9_000_000_000).join(other if fixed else F.broadcast(other), "id")


@shows(PLAN_JOBS, "cartesian-product")
def all_pairs(spark, fixed):
    orders, stores = table(spark, "orders"), table(spark, "stores")
    return orders.join(stores, "store_id") if fixed else orders.crossJoin(stores)


@shows(PLAN_JOBS, "nested-loop-join")
def bands(spark, fixed):
    orders, ranges = table(spark, "orders"), spark.range(200).selectExpr("id * 100 low", "id * 100 + 100 high")
    in_band = (F.col("amount") >= F.col("low")) & (F.col("amount") < F.col("high"))
    if not fixed:
        return orders.join(ranges, in_band)
    bins = F.explode(F.sequence(F.floor(F.col("low") / 100), F.floor(F.col("high") / 100)))
    return (
        orders.withColumn("bin", F.floor(F.col("amount") / 100))
        .join(ranges.withColumn("bin", bins), "bin")
        .where(in_band)
    )


@shows(PLAN_JOBS, "needless-repartition")
def totals(spark, fixed):
    orders = table(spark, "orders")
    return (orders if fixed else orders.repartition(40)).groupBy("store_id").sum("amount")


@shows(PLAN_JOBS, "window-without-partition")
def running_total(spark, fixed):
    window = (Window.partitionBy("store_id") if fixed else Window).orderBy("sale_ts")
    return table(spark, "orders").withColumn("so_far", F.sum("amount").over(window))


@shows(PLAN_JOBS, "too-few-partitions")
def export(spark, fixed):
    return table(spark, "orders") if fixed else table(spark, "orders").coalesce(1)


@shows(PLAN_JOBS, "unsplittable-file")
def requests(spark, fixed):
    rows = spark.read.csv(path_of(spark, "requests.csv.gz"), "route int, size int")
    return (rows.repartition(8) if fixed else rows).groupBy("route").count()


@shows(PLAN_JOBS, "repeated-scan")
def three_stores(spark, fixed):
    orders = table(spark, "orders")
    if fixed:
        return orders.agg(*(F.sum(F.when(F.col("store_id") == n, F.col("amount"))) for n in range(3)))
    first, second, third = (orders.where(F.col("store_id") == n).agg(F.sum("amount")) for n in range(3))
    return first.union(second).union(third)


@shows(PLAN_JOBS, "fragmented-cache")
def cached_totals(spark, fixed):
    if fixed:
        spark.conf.set("spark.sql.shuffle.partitions", 8)
    return table(spark, "orders").groupBy("store_id").count().cache().where("count > 1")


@shows(PLAN_JOBS, "wide-scan")
def ranked_profiles(spark, fixed):
    profiles = table(spark, "profiles")
    return (profiles.select("f0", "f1") if fixed else profiles).orderBy("f1")


@shows(PLAN_JOBS, "aqe-disabled")
def counts(spark, fixed):
    spark.conf.set("spark.sql.adaptive.enabled", fixed)
    return table(spark, "orders").groupBy("store_id").count()


@shows(LOG_JOBS, "data-skew", **NO_BROADCAST, **NO_COALESCING)
def hot_key(spark, fixed):
    spark.conf.set("spark.sql.shuffle.partitions", 8)
    spark.conf.set("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "1m")
    spark.conf.set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "256k")
    spark.conf.set("spark.sql.adaptive.skewJoin.enabled", fixed)
    events = spark.range(0, 200_000, 1, 16).selectExpr("if(id % 10 < 8, 0, id) key", "md5(string(id)) payload")
    run(events.join(spark.range(200_000).toDF("key"), "key"))


@shows(LOG_JOBS, "spill", **NO_COALESCING, **{"spark.memory.fraction": "0.05", "spark.buffer.pageSize": "1m"})
def large_sort(spark, fixed):
    spark.conf.set("spark.sql.shuffle.partitions", 32 if fixed else 2)
    run(spark.range(600_000).selectExpr("id", "sha2(string(id), 256) payload").orderBy("payload"))


@shows(LOG_JOBS, "too-many-partitions")
def tiny_tasks(spark, fixed):
    spark.conf.set("spark.sql.shuffle.partitions", 1000)
    spark.conf.set("spark.sql.adaptive.coalescePartitions.enabled", fixed)
    run(table(spark, "orders").groupBy("store_id").count())


@shows(LOG_JOBS, "small-files")
def scattered_write(spark, fixed):
    orders = table(spark, "orders").repartition(4)
    orders = orders.repartition("store_id") if fixed else orders
    orders.write.partitionBy("store_id").mode("overwrite").parquet(path_of(spark, "by_store"))


@shows(LOG_JOBS, "large-collect", **{"spark.driver.maxResultSize": "4m"})
def download(spark, fixed):
    orders = table(spark, "orders")
    (orders.groupBy("store_id").sum("amount") if fixed else orders).collect()


@shows(LOG_JOBS, "exploding-join")
def many_to_many(spark, fixed):
    left, right = (spark.range(count).selectExpr("id % 5 key", f"id id{count}") for count in (5000, 2000))
    run(left.join(right.dropDuplicates(["key"]) if fixed else right, "key"))


def explained(frame, mode):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        frame.explain(mode)
    return text.getvalue()


def reports_of_plan(folder, job, settings, fixed):
    """Only cost mode has the sizes that one rule needs."""
    with start(folder, **settings) as spark:
        frame = job(spark, fixed)
        modes = [] if job is two_large_sides else ["simple", "extended", "formatted"]
        reports = [firesteel.doctor(frame), *(Report.of_text(explained(frame, mode)) for mode in modes)]
        spark.catalog.clearCache()
        return reports


def reports_of_log(folder, job, settings, fixed):
    with tempfile.TemporaryDirectory() as logs:
        with start(folder, **settings, **{"spark.eventLog.enabled": "true", "spark.eventLog.dir": logs}) as spark:
            job(spark, fixed)
        return [Report.of_path(next(Path(logs).iterdir()))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", nargs="*", help="by default, all")
    wanted = parser.parse_args().rules
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        with start(folder) as spark:
            make_tables(spark, folder)
        for jobs, reports_of in (PLAN_JOBS, reports_of_plan), (LOG_JOBS, reports_of_log):
            for rule in (rule for rule in jobs if not wanted or rule in wanted):
                before, after = (
                    [any(finding.rule == rule for finding in report.findings) for report in reports]
                    for reports in (reports_of(folder, *jobs[rule], fixed) for fixed in (False, True))
                )
                verdict = "not found" if not all(before) else "still there" if any(after) else "ok"
                failures += verdict != "ok"
                print(f"{rule}: {verdict}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
