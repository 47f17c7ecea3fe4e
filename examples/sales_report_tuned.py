"""sales_report_naive.py, as the doctor advises."""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

EMEA = ["DE", "FR", "GB"]

spark = SparkSession.builder.appName("sales-report").getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "UTC")

sales = spark.read.parquet(f"{sys.argv[1]}/sales")
stores = spark.read.parquet(f"{sys.argv[1]}/stores.parquet")

report = (
    sales.where(F.col("sale_date") >= "2024-05-01")
    .join(F.broadcast(stores.where(F.col("country").isin(EMEA))), "store_id")
    .withColumn("region", F.lit("EMEA"))
    .groupBy("region", "store_id")
    .agg(F.round(F.sum("amount"), 2).alias("revenue"))
)

if "--explain" in sys.argv:
    report.explain("formatted")
else:
    report.orderBy(F.desc("revenue"), "store_id").show(5)
