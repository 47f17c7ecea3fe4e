"""Checks Delta tables against a Spark that has Delta and sees the same files.

Each engine takes a table of its own through every step, and they take turns on a third. After each step both must read
the same from all three.
"""

import argparse
import os
import sys
import tempfile

os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"

from pyspark.sql.connect.session import SparkSession

from delta_steps import FILTERS, STEPS, rows_of


def read(spark, path):
    """One query, since Spark takes seconds for each."""
    table = spark.read.format("delta").load(path)
    rows = table.selectExpr("'all'", "*")
    for number, condition in enumerate(FILTERS):
        rows = rows.union(table.where(condition).selectExpr(f"'{number}'", "*"))
    return table.schema.json(), rows_of(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--remote", required=True, help="Spark's URL")
    parser.add_argument("--firesteel", required=True, help="Firesteel's URL")
    parser.add_argument("--property", metavar="KEY=VALUE", action="append", default=[], help="without `delta.`")
    options = parser.parse_args()
    ours, spark = engines = SparkSession(options.firesteel), SparkSession(options.remote)
    for engine in engines:
        engine.conf.set("spark.sql.session.timeZone", "UTC")
        for key, value in (item.split("=") for item in options.property):
            engine.conf.set(f"spark.databricks.delta.properties.defaults.{key}", value)
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, step) in enumerate(STEPS.items()):
            writers = {"spark": spark, "firesteel": ours, "both": engines[number % 2]}
            results = {table: step(writer, f"{folder}/{table}") for table, writer in writers.items()}
            problems = [f"the result on `{table}`" for table in writers if results[table] != results["spark"]]
            expected = read(spark, f"{folder}/spark")
            for table in writers:
                if read(ours, f"{folder}/{table}") != expected:
                    problems.append(f"`{table}` as Firesteel reads it")
                if table != "spark" and read(spark, f"{folder}/{table}") != expected:
                    problems.append(f"`{table}` as Spark reads it")
            print(f"{name}: {'differs in ' + ', '.join(problems) if problems else 'equal'}", flush=True)
            failures += bool(problems)
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
