"""Generates queries from a seed, and compares Firesteel's answers with its own by other routes, or with Spark's.

    python tests/differential/compare.py --remote URL [--spark URL] [--seed N] [--count N]

Each query runs on dictionary columns, and again on flat columns with the optimizer off. An expression also runs on one
row's values as literals. With --spark, a Spark Connect server on this machine must agree too.
"""

import argparse
import json
import logging
import math
import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from expressions import Calls
from pyspark.errors import PySparkException
from pyspark.sql.connect.session import SparkSession
from queries import Queries
from tables import COLUMNS, ROW_COUNT, make_rows, write_files

NUMBER = re.compile(r"-?\d+\.\d+(?:[eE][-+]?\d+)?")


def answer(spark, query):
    """The column types and the sorted rows as text, or an error's condition."""
    try:
        frame = spark.sql(query)
        texts = ", ".join(f"hex(CAST(_{i} AS STRING))" for i in range(len(frame.columns)))
        rows = frame.toDF(*(f"_{i}" for i in range(len(frame.columns)))).selectExpr(f"array({texts})").collect()
    except PySparkException as error:
        return error.getCondition() or "an error without a condition"
    cells = [[cell and bytes.fromhex(cell).decode(errors="backslashreplace") for cell in row[0]] for row in rows]
    return [kind for _, kind in frame.dtypes], sorted(json.dumps(row, ensure_ascii=False) for row in cells)


def rows_agree(a, b, tolerance):
    numbers = zip(NUMBER.findall(a), NUMBER.findall(b), strict=False)
    return NUMBER.sub("", a) == NUMBER.sub("", b) and all(
        x == y or (tolerance and math.isclose(float(x), float(y), rel_tol=tolerance, abs_tol=1e-15)) for x, y in numbers
    )


def difference(ours, theirs):
    """Any two errors agree, since which row fails first is not defined."""
    if isinstance(ours, str) or isinstance(theirs, str):
        both = isinstance(ours, str) and isinstance(theirs, str) and ours != "INTERNAL_ERROR"
        return None if both else f"{str(ours)[:150]} against {str(theirs)[:150]}"
    if ours[0] != theirs[0] or len(ours[1]) != len(theirs[1]):
        return f"{len(ours[1])} rows of {ours[0]} against {len(theirs[1])} of {theirs[0]}"
    tolerance = 1e-6 if "float" in str(ours[0]) else 1e-11 if re.search("double|string", str(ours[0])) else 0
    return next(
        (f"{a} against {b}" for a, b in zip(ours[1], theirs[1], strict=True) if not rows_agree(a, b, tolerance)), None
    )


class Tester:
    def __init__(self, connect, seed, folder, spark=None, row_group_size=None):
        self.rng = random.Random(seed)
        self.optimized, self.plain, self.spark = connect(), connect(), spark
        self.sessions = [session for session in (self.optimized, self.plain, spark) if session]
        self.configure("spark.sql.session.timeZone", "UTC")
        self.plain.conf.set("spark.firesteel.optimizer.excludedRules", "*")
        self.rows = make_rows(self.rng)
        write_files(self.optimized, self.rows, folder, row_group_size)
        for session in self.sessions:
            for name in ("flat", "dictionary"):
                session.read.parquet(str(folder / f"{name}.parquet")).createOrReplaceTempView(name)
        self.calls, self.queries = Calls(self.optimized, self.rng), Queries(self.rng)
        self.counts = Counter()

    def configure(self, key, value):
        for session in self.sessions:
            session.conf.set(key, value)

    def compare(self, query):
        ours = answer(self.optimized, query.replace("{t}", "dictionary"))
        self.counts["rows" if not isinstance(ours, str) else "refused" if "FIRESTEEL" in ours else "errors"] += 1
        if ours == "UNSUPPORTED_BY_FIRESTEEL":
            return
        for label, session in (("flat and unoptimized", self.plain), ("Spark", self.spark)):
            theirs = session and answer(session, query.replace("{t}", "flat"))
            is_beyond_spark = session is self.spark and re.match("UNSUPPORTED_SUBQUERY|INTERNAL|an error", str(theirs))
            if theirs and not is_beyond_spark and (found := difference(ours, theirs)):
                yield f"{query}\n  {label}: {found}"

    def compare_literals(self, expression):
        row = self.rng.choice(self.rows)
        folded = re.sub(r"\bc\d+[ab]\b", lambda name: row[name[0]] if name[0] in COLUMNS else name[0], expression)
        on_columns = answer(self.optimized, f"SELECT {expression} FROM flat WHERE id = {row['id']}")
        on_literals = answer(self.optimized, f"SELECT {folded}")
        # A constant may give a narrower type, or be required.
        if (
            not isinstance(on_columns, str)
            and on_columns[0] == on_literals[0]
            and (found := difference(on_columns, on_literals))
        ):
            yield f"SELECT {folded}\n  columns against literals: {found}"

    def expression_case(self):
        is_ansi, zone = self.rng.random() < 0.4, self.rng.choice(["UTC", "America/New_York"])
        self.configure("spark.sql.ansi.enabled", str(is_ansi).lower())
        self.configure("spark.sql.session.timeZone", zone)
        call = self.calls.find()
        expression = self.calls.fill(call)
        # Few rows are likelier to hold no error.
        first = self.rng.randrange(ROW_COUNT)
        source = (
            "{t}"
            if self.rng.random() < (0.3 if is_ansi else 0.7)
            else f"{{t}} WHERE id BETWEEN {first} AND {first + 2}"
        )
        query = (
            f"SELECT k, {expression} FROM {source} GROUP BY k"
            if call.is_aggregate
            else f"SELECT id, {expression} FROM {source}"
        )
        found = [*self.compare(query), *([] if call.is_aggregate else self.compare_literals(expression))]
        return [f"ansi={is_ansi} {zone}: {text}" for text in found]

    def run(self, count):
        """Yields a description of each disagreement."""
        for number in range(count):
            yield from (
                self.expression_case()
                if number % 3
                else self.compare(self.queries.relation(self.rng.choice([1, 2, 2, 3])))
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--remote", required=True)
    parser.add_argument("--spark")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=1000)
    arguments = parser.parse_args()
    logging.disable()

    def connect(url=arguments.remote):
        session = SparkSession(url)
        session.client.set_retry_policies([])
        return session

    with tempfile.TemporaryDirectory() as folder:
        tester = Tester(connect, arguments.seed, Path(folder), arguments.spark and connect(arguments.spark))
        for found in tester.run(arguments.count):
            tester.counts["disagreements"] += 1
            print(found, flush=True)
    print(dict(tester.counts))
    return 1 if tester.counts["disagreements"] else 0


if __name__ == "__main__":
    sys.exit(main())
