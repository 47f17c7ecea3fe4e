"""Records Spark's answers to the DataFrame expressions in frames/AREA.txt as frames/AREA.json.

    python tests/cases/record_frames.py --remote sc://127.0.0.1:15002 AREA...

A line is a Python expression, or a statement that prepares later ones. A frame's rows are compared in any order, so end
in `.collect()` where the order matters. Spark must run on one core, since some answers depend on its partitions.
"""

import argparse
import ast
import datetime
import decimal
import json
import logging
import os

from pyspark import StorageLevel
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, Observation, Row, Window, functions, types
from pyspark.sql.connect.session import SparkSession

from record import FOLDER, plain

FRAMES = FOLDER / "frames"


def answer(expression, names):
    try:
        value = eval(expression, names)
        if not isinstance(value, DataFrame):
            return {"value": plain(value)}
        columns = [field.simpleString() + ("" if field.nullable else "!") for field in value.schema]
        return {"columns": columns, "rows": sorted(plain(value.collect()), key=json.dumps)}
    except PySparkException as error:
        condition = error.getCondition() or "_LEGACY"
        return {"error": type(error).__name__ if condition.startswith("_LEGACY") else condition}


def answers(spark, area):
    """Yields each expression with its answer."""
    names = {"spark": spark, "F": functions, "T": types, "col": functions.col, "lit": functions.lit}
    names |= {item.__name__: item for item in (Observation, Row, StorageLevel, Window, datetime, decimal.Decimal)}
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    for line in (FRAMES / f"{area}.txt").read_text("utf-8").splitlines():
        statements = ast.parse(line).body
        if len(statements) == 1 and isinstance(statements[0], ast.Expr):
            yield line, json.loads(json.dumps(answer(line, names)))
        else:
            exec(line, names)


def differences(spark, area):
    """Describes each answer that is not the recorded one."""
    recorded = json.loads((FRAMES / f"{area}.json").read_text("utf-8"))
    return [
        f"{line}\n  Spark: {wanted}\n  ours:  {got}"
        for (line, got), wanted in zip(answers(spark, area), recorded, strict=True)
        if got != wanted
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--remote", required=True)
    parser.add_argument("areas", nargs="+")
    arguments = parser.parse_args()
    logging.disable()
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"  # or `functions` looks for a JVM
    for area in arguments.areas:
        spark = SparkSession.builder.remote(arguments.remote).create()
        if not spark.conf.get("spark.driver.host", None):
            parser.error("only Apache Spark's answers are recorded")
        lines = [json.dumps(result, ensure_ascii=False) for _, result in answers(spark, area)]
        (FRAMES / f"{area}.json").write_text("[\n" + ",\n".join(lines) + "\n]\n", "utf-8")
        spark.stop()


if __name__ == "__main__":
    main()
