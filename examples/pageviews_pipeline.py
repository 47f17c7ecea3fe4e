"""From hourly page counts to Parquet and a Delta table. An ordinary PySpark job.

    python examples/pageviews_data.py build/pageviews
    firesteel run examples/pageviews_pipeline.py build/pageviews build/lake

The input folder holds pageviews-YYYYMMDD-HH0000.gz, as Wikimedia publishes them. Either location can be on S3.
"""

import argparse
import os

from delta.tables import DeltaTable
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

parser = argparse.ArgumentParser(description="Ranks each day's pages, and keeps the ranks in a Delta table.")
parser.add_argument("input")
parser.add_argument("output")
arguments = parser.parse_args()
output = arguments.output if "://" in arguments.output else os.path.abspath(arguments.output)

spark = (
    SparkSession.builder.appName("pageviews")
    .config("spark.jars.packages", "io.delta:delta-spark_4.1_2.13:4.3.0")
    .config("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
    .config("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
    .getOrCreate()
)
spark.sparkContext.setLogLevel("ERROR")

# Hourly text to Parquet, in a folder for each day.
stamp = F.regexp_extract(F.input_file_name(), r"pageviews-(\d{8}-\d\d)0000\.gz$", 1)
(
    spark.read.schema("site string, title string, views long, bytes long")
    .options(sep=" ", quote="")
    .csv(f"{arguments.input}/pageviews-*.gz")
    .withColumn("stamp", stamp)
    .dropna(subset=["views"])
    .select(
        F.substring_index("site", ".", 1).alias("language"),
        "title",
        "views",
        F.substring("stamp", 10, 2).cast("int").alias("hour"),
        F.to_date(F.substring("stamp", 1, 8), "yyyyMMdd").alias("day"),
    )
    .write.mode("overwrite")
    .partitionBy("day")
    .parquet(f"{output}/hourly")
)
hourly = spark.read.parquet(f"{output}/hourly")
lines, views, days = hourly.agg(F.count("*"), F.sum("views"), F.count_distinct("day")).first()
print(f"Parquet: {lines} lines and {views} views on {days} days")

# Each page's place on its day, and its change since it was last seen.
daily = (
    hourly.groupBy("day", "language", "title")
    .agg(F.sum("views").alias("views"))
    .withColumn("place", F.rank().over(Window.partitionBy("day", "language").orderBy(F.desc("views"))))
    .withColumn("change", F.col("views") - F.lag("views").over(Window.partitionBy("language", "title").orderBy("day")))
)
daily.repartition(4).write.format("delta").mode("overwrite").save(f"{output}/daily")

table = DeltaTable.forPath(spark, f"{output}/daily")
written = table.history(1).first().version
table.delete(F.col("title").startswith("Special:") | (F.col("title") == "Main_Page"))
table.optimize().executeZOrderBy("title", "day")

before = spark.read.format("delta").option("versionAsOf", written).load(f"{output}/daily")
now = spark.read.format("delta").load(f"{output}/daily")
print(f"Delta: {before.count()} rows before the delete and {now.count()} after")
print("History:", ", ".join(row.operation for row in table.history(3).orderBy("version").collect()))
print("The largest rises:")
for row in now.orderBy(F.desc("change"), "day", "language", "title").limit(5).collect():
    print(row.day, row.language, row.title, row.views, row.place, row.change)
spark.stop()
