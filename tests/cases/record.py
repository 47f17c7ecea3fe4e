"""Records Spark's answers to the statements in AREA.sql as AREA.json.

    python tests/cases/record.py --remote sc://127.0.0.1:15002 AREA...

A statement takes one line. `-- set KEY=VALUE` changes a setting for those that follow, and `-- reset` undoes all such
lines. Rows are compared in order only where a statement ends in ORDER BY, and floats to 12 digits.
"""

import argparse
import json
import logging
import re
from pathlib import Path

from pyspark.errors import PySparkException
from pyspark.sql.connect.session import SparkSession

FOLDER = Path(__file__).parent


def plain(value):
    if isinstance(value, float):
        return repr(float(f"{value:.12g}"))
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, bytes):
        return value.hex()
    return value if value is None or isinstance(value, int | str) else str(value)


def is_ordered(statement):
    while (outer := re.sub(r"\([^()]*\)", "", statement)) != statement:
        statement = outer
    return "order by" in statement.lower()


def answer(spark, statement):
    try:
        table, schema = spark.sql(statement)._to_table()
    except PySparkException as error:
        return {"error": error.getCondition()}
    rows = [plain(row) for row in zip(*(column.to_pylist() for column in table.columns), strict=True)]
    return {
        "columns": [field.simpleString() for field in schema or []],
        "rows": rows if is_ordered(statement) else sorted(rows, key=json.dumps),
    }


def answers(spark, area):
    """Yields each statement with its answer."""
    changed = []
    for line in (FOLDER / f"{area}.sql").read_text("utf-8").split("\n"):
        if line.startswith("-- set "):
            key, value = line.removeprefix("-- set ").split("=", 1)
            changed.append((key, spark.conf.get(key)))
            spark.conf.set(key, value)
        elif line == "-- reset":
            while changed:
                spark.conf.set(*changed.pop())
        elif line and not line.startswith("--"):
            yield line, answer(spark, line)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--remote", required=True)
    parser.add_argument("areas", nargs="+")
    arguments = parser.parse_args()
    logging.disable()
    for area in arguments.areas:
        spark = SparkSession(arguments.remote)
        if not spark.conf.get("spark.driver.host", None):
            parser.error("only Apache Spark's answers are recorded")
        spark.conf.set("spark.sql.session.timeZone", "UTC")
        lines = [json.dumps(result, ensure_ascii=False) for _, result in answers(spark, area)]
        (FOLDER / f"{area}.json").write_text("[\n" + ",\n".join(lines) + "\n]\n", "utf-8")
        spark.stop()


if __name__ == "__main__":
    main()
