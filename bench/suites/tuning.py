"""Four jobs, each as a beginner writes it and as an expert tunes it for Spark."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

from bench.suites.taxi import END, START, TRIPS, ZONES
from bench.workload import Rows, Suite, Target, Workload

NO_BROADCAST = {"spark.sql.autoBroadcastJoinThreshold": "-1", "spark.sql.adaptive.autoBroadcastJoinThreshold": "-1"}
REGIONS = {"DE": "EMEA", "FR": "EMEA", "GB": "EMEA", "BR": "AMER", "CA": "AMER", "MX": "AMER", "US": "AMER"}
LAST_MONTH = "2024-05-01"
SALT_COUNT = 16
CLOSE = 1.15


def _partitions(count: int) -> dict[str, str]:
    return {"spark.sql.shuffle.partitions": str(count)}


FEW_PARTITIONS = _partitions(8)


def _trips(spark: Any, folder: Path) -> Any:
    return spark.read.parquet(str(folder / TRIPS))


def _zones(spark: Any, folder: Path) -> Any:
    zones = spark.read.option("header", True).csv(str(folder / ZONES))
    return zones.selectExpr("CAST(LocationID AS INT) AS PULocationID", "Zone")


def _in_quarter(trips: Any) -> Any:
    return trips.where((trips.tpep_pickup_datetime >= START) & (trips.tpep_pickup_datetime < END))


def _by_zone_and_hour(trips: Any) -> Any:
    from pyspark.sql import functions as F

    return trips.groupBy("PULocationID", "Zone", "hour").agg(
        F.count("*").alias("trips"), F.sum("total_amount").alias("revenue")
    )


def _tuned_report(trips: Any, zones: Any) -> Any:
    from pyspark.sql import functions as F

    hour = F.date_trunc("hour", "tpep_pickup_datetime").alias("hour")
    narrow = _in_quarter(trips).select("PULocationID", "total_amount", hour)
    return _by_zone_and_hour(narrow.join(F.broadcast(zones), "PULocationID"))


def _report_totals(report: Any) -> Rows:
    return list(report.selectExpr("count(*)", "sum(trips)", "sum(revenue)", "sum(trips * trips)").collect())


def zone_hour_naive(spark: Any, folder: Path) -> Rows:
    from pyspark.sql import functions as F

    start_of_hour = F.udf(lambda time: time.replace(minute=0, second=0, microsecond=0) if time else None, "timestamp")
    trips = _trips(spark, folder).withColumn("hour", start_of_hour("tpep_pickup_datetime"))
    return _report_totals(_by_zone_and_hour(_in_quarter(trips.join(_zones(spark, folder), "PULocationID"))))


def zone_hour_tuned(spark: Any, folder: Path) -> Rows:
    return _report_totals(_tuned_report(_trips(spark, folder), _zones(spark, folder)))


def dashboard(caches: Literal["nothing", "raw", "result"], spark: Any, folder: Path) -> Rows:
    """Three actions on one report."""
    from pyspark.sql import functions as F

    trips = _trips(spark, folder)
    if caches == "raw":
        trips.cache()
    report = _tuned_report(trips, _zones(spark, folder))
    if caches == "result":
        report.cache()
    try:
        cell_count = report.count()
        totals = report.agg(F.sum("trips"), F.sum("revenue")).collect()
        by_zone = report.groupBy("PULocationID", "Zone").agg(F.sum("trips").alias("trips"))
        return [(cell_count,), *totals, *by_zone.orderBy(F.desc("trips"), "PULocationID").limit(5).collect()]
    finally:
        spark.catalog.clearCache()


def _sales_and_stores(spark: Any, folder: Path) -> tuple[Any, Any]:
    return spark.read.parquet(str(folder / "sales")), spark.read.parquet(str(folder / "stores.parquet"))


def _store_totals(sales: Any) -> Rows:
    from pyspark.sql import functions as F

    by_store = sales.groupBy("region", "store_id").agg(F.sum("amount").alias("revenue"))
    return list(by_store.selectExpr("count(*)", "sum(revenue)", "max(revenue)").collect())


def sales_naive(spark: Any, folder: Path) -> Rows:
    from pyspark.sql import functions as F

    region_of = F.udf(lambda country: REGIONS.get(country, "APAC"))
    sales, stores = _sales_and_stores(spark, folder)
    joined = sales.where(F.to_date("sale_ts") >= LAST_MONTH).join(stores, "store_id")
    return _store_totals(joined.withColumn("region", region_of("country")).where("region = 'EMEA'").repartition(400))


def sales_tuned(spark: Any, folder: Path) -> Rows:
    from pyspark.sql import functions as F

    sales, stores = _sales_and_stores(spark, folder)
    countries = [country for country, region in REGIONS.items() if region == "EMEA"]
    stores = stores.where(stores.country.isin(countries)).select("store_id", F.lit("EMEA").alias("region"))
    sales = sales.where(sales.sale_date >= LAST_MONTH).select("store_id", "amount")
    return _store_totals(sales.join(F.broadcast(stores), "store_id"))


def _country_totals(joined: Any) -> Rows:
    from pyspark.sql import functions as F

    return list(joined.groupBy("country").agg(F.count("*"), F.sum("amount"), F.max("name")).collect())


def skew_plain(spark: Any, folder: Path) -> Rows:
    sales, stores = _sales_and_stores(spark, folder)
    return _country_totals(sales.join(stores, "store_id"))


def skew_salted(spark: Any, folder: Path) -> Rows:
    """Spreads the hot store's sales over several keys, and repeats that store for each."""
    from pyspark.sql import functions as F

    from bench.sales_data import HOT_STORE

    sales, stores = _sales_and_stores(spark, folder)
    salt_count = F.when(F.col("store_id") == HOT_STORE, SALT_COUNT).otherwise(1)
    sales = sales.withColumn("salt", F.pmod("product_id", salt_count))
    stores = stores.withColumn("salt", F.explode(F.sequence(F.lit(0), salt_count - 1)))
    return _country_totals(sales.join(stores, ["store_id", "salt"]))


@contextmanager
def _configured(spark: Any, settings: Mapping[str, str]) -> Iterator[None]:
    try:
        for key, value in settings.items():
            spark.conf.set(key, value)
        yield
    finally:
        for key in settings:
            spark.conf.unset(key)


def _run_with(settings: Mapping[str, str], job: Callable[[Any, Path], Rows], spark: Any, folder: Path) -> Rows:
    with _configured(spark, settings):
        return job(spark, folder)


def _version(question: str, name: str, job: Callable[[Any, Path], Rows], settings: Mapping[str, str]) -> Workload:
    return Workload(f"tuning_{question}_{name}", {"pyspark": partial(_run_with, settings, job)}, question)


def generate(folder: Path, scale: float) -> None:
    from bench import sales_data, taxi_data

    taxi_data.write_folder(folder, scale)
    sales_data.write_folder(folder, scale)


SUITE = Suite(
    "tuning",
    generate,
    [
        _version("zone_hour", "naive", zone_hour_naive, NO_BROADCAST),
        _version("zone_hour", "tuned", zone_hour_tuned, FEW_PARTITIONS),
        _version("dashboard", "uncached", partial(dashboard, "nothing"), {}),
        _version("dashboard", "raw_cached", partial(dashboard, "raw"), {}),
        _version("dashboard", "cached_200", partial(dashboard, "result"), _partitions(200)),
        _version("dashboard", "cached_2000", partial(dashboard, "result"), _partitions(2000)),
        _version("dashboard", "tuned", partial(dashboard, "result"), FEW_PARTITIONS),
        _version("sales", "naive", sales_naive, NO_BROADCAST),
        _version("sales", "tuned", sales_tuned, FEW_PARTITIONS),
        _version("skew", "plain", skew_plain, NO_BROADCAST),
        _version("skew", "salted", skew_salted, NO_BROADCAST),
    ],
    targets=[
        Target("tuning_zone_hour_naive", "tuning_zone_hour_tuned", CLOSE),
        Target("tuning_dashboard_uncached", "tuning_zone_hour_tuned", CLOSE, baseline_repeats=3),
        Target("tuning_dashboard_raw_cached", "tuning_dashboard_uncached", 1.0),
        Target("tuning_dashboard_cached_200", "tuning_dashboard_tuned", CLOSE),
        Target("tuning_dashboard_cached_2000", "tuning_dashboard_tuned", CLOSE),
        Target("tuning_sales_naive", "tuning_sales_tuned", CLOSE),
        Target("tuning_skew_plain", "tuning_skew_salted", CLOSE),
    ],
)
