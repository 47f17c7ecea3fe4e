"""May's revenue by store in one region, with the usual mistakes that make it slow on Spark.

    python -m bench.sales_data build/sales
    firesteel run --doctor examples/sales_report_naive.py build/sales

sales_report_tuned.py follows the doctor's advice. With --explain, either prints its plan instead.
"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StringType

REGIONS = {"DE": "EMEA", "FR": "EMEA", "GB": "EMEA", "CA": "AMER", "US": "AMER"}
region_of = F.udf(lambda country: REGIONS.get(country, "OTHER"), StringType())

spark = SparkSession.builder.appName("sales-report").getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "UTC")
spark.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)

sales = spark.read.parquet(f"{sys.argv[1]}/sales")
stores = spark.read.parquet(f"{sys.argv[1]}/stores.parquet")

report = (
    sales.where(F.to_date("sale_ts") >= "2024-05-01")
    .join(stores, "store_id")
    .withColumn("region", region_of("country"))
    .where(F.col("region") == "EMEA")
    .repartition(400)
    .groupBy("region", "store_id")
    .agg(F.round(F.sum("amount"), 2).alias("revenue"))
)

if "--explain" in sys.argv:
    report.explain("formatted")
else:
    report.orderBy(F.desc("revenue"), "store_id").show(5)
