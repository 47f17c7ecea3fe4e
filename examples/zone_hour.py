"""Taxi trips and revenue by zone and hour. An ordinary PySpark job: Spark runs it too.

    python -m bench.taxi_data build/taxi
    firesteel run examples/zone_hour.py build/taxi

The folder holds yellow_tripdata_*.parquet and taxi_zone_lookup.csv, as New York's TLC publishes them.
"""

import argparse
from datetime import datetime
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

parser = argparse.ArgumentParser(description="Reports taxi trips and revenue by zone and hour.")
parser.add_argument("folder", type=Path)
parser.add_argument("--start", type=datetime.fromisoformat, default="2024-01-01", help="the first day")
parser.add_argument("--end", type=datetime.fromisoformat, default="2024-04-01", help="the day after the last")
arguments = parser.parse_args()

spark = SparkSession.builder.appName("zone-hour").master("local[*]").getOrCreate()
spark.sparkContext.setLogLevel("ERROR")

trips = spark.read.parquet(str(arguments.folder / "yellow_tripdata_*.parquet"))
zones = spark.read.option("header", True).csv(str(arguments.folder / "taxi_zone_lookup.csv"))
zones = zones.withColumn("LocationID", F.col("LocationID").cast("int"))

pickup = F.col("tpep_pickup_datetime")
report = (
    trips.withColumn("hour", F.date_trunc("hour", pickup))
    .join(zones, trips.PULocationID == zones.LocationID)
    .where((pickup >= F.lit(arguments.start)) & (pickup < F.lit(arguments.end)))
    .groupBy("PULocationID", "Zone", "hour")
    .agg(F.count(F.lit(1)).alias("trips"), F.sum("total_amount").alias("revenue"))
)

cells, trip_count, revenue = report.agg(F.count("*"), F.sum("trips"), F.sum("revenue")).collect()[0]
print(f"From {arguments.start:%Y-%m-%d} to {arguments.end:%Y-%m-%d}:")
print(f"{trip_count or 0:,} trips and ${revenue or 0:,.2f} in {cells:,} zone-hours")

print("The busiest zones:")
(
    report.groupBy("PULocationID", "Zone")
    .agg(F.sum("trips").alias("trips"), F.sum("revenue").cast("decimal(18,2)").alias("revenue"))
    .orderBy(F.desc("trips"), "PULocationID")
    .show(5, truncate=False)
)
spark.stop()
