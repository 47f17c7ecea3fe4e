"""Taxi trips and revenue by zone and hour, with three mistakes that make it slow on Spark.

    python -m bench.taxi_data build/taxi
    firesteel run --doctor examples/zone_hour_naive.py build/taxi

zone_hour_tuned.py follows the doctor's advice. With --explain, either prints its plan instead.
"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import TimestampType

start_of_hour = F.udf(lambda time: time.replace(minute=0, second=0, microsecond=0) if time else None, TimestampType())

spark = SparkSession.builder.appName("zone-hour").getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "UTC")
spark.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)

trips = spark.read.parquet(f"{sys.argv[1]}/yellow_tripdata_*.parquet")
zones = spark.read.csv(f"{sys.argv[1]}/taxi_zone_lookup.csv", header=True, inferSchema=True)

report = (
    trips.withColumn("hour", start_of_hour("tpep_pickup_datetime"))
    .join(zones, trips.PULocationID == zones.LocationID)
    .where(F.col("hour") >= "2024-01-01")
    .groupBy("Zone", "hour")
    .agg(F.count("*").alias("trips"), F.round(F.sum("total_amount"), 2).alias("revenue"))
)

if "--explain" in sys.argv:
    report.explain("formatted")
else:
    report.orderBy(F.desc("trips"), "Zone", "hour").show(5)
