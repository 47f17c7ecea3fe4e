"""zone_hour_naive.py, as the doctor advises."""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.appName("zone-hour").getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "UTC")

trips = spark.read.parquet(f"{sys.argv[1]}/yellow_tripdata_*.parquet")
zones = spark.read.csv(f"{sys.argv[1]}/taxi_zone_lookup.csv", header=True, inferSchema=True)

report = (
    trips.where(F.col("tpep_pickup_datetime") >= "2024-01-01")
    .withColumn("hour", F.date_trunc("hour", "tpep_pickup_datetime"))
    .join(F.broadcast(zones), trips.PULocationID == zones.LocationID)
    .groupBy("Zone", "hour")
    .agg(F.count("*").alias("trips"), F.round(F.sum("total_amount"), 2).alias("revenue"))
)

if "--explain" in sys.argv:
    report.explain("formatted")
else:
    report.orderBy(F.desc("trips"), "Zone", "hour").show(5)
