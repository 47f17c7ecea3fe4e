"""Trips and revenue by zone and hour, over a quarter of taxi trips."""

from datetime import datetime
from pathlib import Path
from typing import Any

from bench.workload import Rows, Suite, Workload

START, END = datetime(2024, 1, 1), datetime(2024, 4, 1)
TRIPS, ZONES = "yellow_tripdata_*.parquet", "taxi_zone_lookup.csv"

# The report has a quarter of a million rows. These totals depend on all of them and cost little to fetch.
ZONE_HOUR_SQL = f"""
    SELECT count(*), sum(trips), sum(revenue), sum(trips * trips), max(revenue)
    FROM (
        SELECT "PULocationID", "Zone", date_trunc('hour', tpep_pickup_datetime) AS hour,
               count(*) AS trips, sum(total_amount) AS revenue
        FROM {{trips}} JOIN {{zones}} ON "PULocationID" = "LocationID"
        WHERE tpep_pickup_datetime >= TIMESTAMP '{START}' AND tpep_pickup_datetime < TIMESTAMP '{END}'
        GROUP BY 1, 2, 3
    )
"""


def zone_hour_pyspark(spark: Any, folder: Path) -> Rows:
    from pyspark.sql import functions as F

    zones = spark.read.option("header", True).csv(str(folder / ZONES))
    zones = zones.select(F.col("LocationID").cast("int").alias("LocationID"), "Zone")
    pickup = F.col("tpep_pickup_datetime")
    report = (
        spark.read.parquet(str(folder / TRIPS))
        .withColumn("hour", F.date_trunc("hour", pickup))
        .join(zones, F.col("PULocationID") == F.col("LocationID"))
        .filter((pickup >= F.lit(START)) & (pickup < F.lit(END)))
        .groupBy("PULocationID", "Zone", "hour")
        .agg(F.count(F.lit(1)).alias("trips"), F.sum("total_amount").alias("revenue"))
    )
    trips = F.col("trips")
    return list(
        report.agg(F.count("*"), F.sum(trips), F.sum("revenue"), F.sum(trips * trips), F.max("revenue")).collect()
    )


def zone_hour_duckdb(connection: Any, folder: Path) -> Rows:
    query = ZONE_HOUR_SQL.format(trips="read_parquet($trips)", zones="read_csv($zones)")
    return list(connection.execute(query, {"trips": str(folder / TRIPS), "zones": str(folder / ZONES)}).fetchall())


def zone_hour_polars(pl: Any, folder: Path) -> Rows:
    zones = pl.scan_csv(folder / ZONES, schema_overrides={"LocationID": pl.Int32})
    pickup, trips, revenue = pl.col("tpep_pickup_datetime"), pl.col("trips"), pl.col("revenue")
    totals = (
        pl.scan_parquet(folder / TRIPS)
        .filter(pickup.is_between(START, END, closed="left"))
        .join(zones, left_on="PULocationID", right_on="LocationID")
        .group_by("PULocationID", "Zone", hour=pickup.dt.truncate("1h"))
        .agg(trips=pl.len().cast(pl.Int64), revenue=pl.col("total_amount").sum())
        .select(pl.len(), trips.sum(), revenue.sum(), squares=(trips * trips).sum(), best=revenue.max())
    )
    return list(totals.collect(engine="streaming").rows())


def zone_hour_datafusion(context: Any, folder: Path) -> Rows:
    context.register_parquet("trips", str(folder / TRIPS))
    context.register_csv("zones", str(folder / ZONES))
    table = context.sql(ZONE_HOUR_SQL.format(trips="trips", zones="zones")).to_arrow_table()
    context.deregister_table("trips")
    context.deregister_table("zones")
    return [list(row.values()) for row in table.to_pylist()]


def generate(folder: Path, scale: float) -> None:
    from bench.taxi_data import write_folder

    write_folder(folder, scale)


SUITE = Suite(
    "taxi",
    generate,
    [
        Workload(
            "zone_hour",
            {
                "pyspark": zone_hour_pyspark,
                "duckdb": zone_hour_duckdb,
                "polars": zone_hour_polars,
                "datafusion": zone_hour_datafusion,
            },
        )
    ],
)
