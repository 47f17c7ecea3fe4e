"""Times a group-by, a join, a sort and a window over 2.5 GB of Parquet, with and without a memory limit."""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

from bench.engine_process import peak_bytes
from bench.engines import connect

ROWS = 44_000_000
TABLE = """
    SELECT id, xxhash64(id) AS key, CAST(pmod(xxhash64(id, 1), {rows} DIV 20) AS INT) AS customer,
           xxhash64(id, 2) / 1e9 AS amount, md5(string(id)) AS note
    FROM range({rows})"""
# Each answer depends on every column of every row, and that of the sort on their order.
QUERIES = {
    "group_by": """SELECT count(*), sum(hash(key, note, n, most))
                   FROM (SELECT key, note, count(*) AS n, max(amount) AS most FROM rows GROUP BY ALL)""",
    "join": """SELECT count(*), sum(hash(a.key, a.note, a.amount, b.note, b.amount, b.customer))
               FROM rows a JOIN rows b ON a.id = pmod(b.key, {rows})""",
    "sort": "SELECT * FROM rows ORDER BY amount",
    "window": """SELECT count(*), sum(hash(id, key, note, place, before)) FROM (
                     SELECT *, rank() OVER w AS place, lag(note) OVER w AS before FROM rows
                     WINDOW w AS (PARTITION BY customer ORDER BY amount, id))""",
}


def answer(spark: Any, name: str, rows: int, output: Path) -> tuple[float, object]:
    frame = spark.sql(QUERIES[name].format(rows=rows))
    start = time.perf_counter()
    if name != "sort":
        result = frame.first()
        return time.perf_counter() - start, result
    frame.write.mode("overwrite").parquet(str(output))
    seconds = time.perf_counter() - start
    places = [spark.read.parquet(str(path)) for path in sorted(output.glob("*.parquet"))]
    return seconds, checksum_in_order(places)


def checksum_in_order(files: list[Any]) -> tuple[int, int]:
    count, total = 0, 0
    for file in files:
        size, part = file.selectExpr("count(*)", f"sum(hash(_metadata.row_index + {count}L, *))").first()
        count, total = count + size, total + part
    return count, total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", nargs="*", default=list(QUERIES))
    parser.add_argument("--firesteel", default="firesteel")
    parser.add_argument("--data", type=Path, default=Path("build/bench/spilling"))
    parser.add_argument("--memory-limit", default="256MB")
    parser.add_argument("--runs", type=int, default=2)
    options = parser.parse_args()
    serve, table = [options.firesteel, "serve", "--port", "0"], options.data.resolve() / "rows"
    if not table.exists():
        with connect(serve, "") as running:
            running.session.sql(TABLE.format(rows=ROWS)).write.parquet(str(table))
    print(f"{sum(file.stat().st_size for file in table.iterdir()) / 1e9:.2f} GB")
    print(f"{'':10}{'no limit s':>12}{'peak MB':>10}{'limited s':>12}{'peak MB':>10}{'ratio':>8}")
    are_equal = True
    for name in options.queries:
        seconds, peaks, answers = [], [], []
        for limit in ([], ["--memory-limit", options.memory_limit]):
            with connect(serve + limit, "") as running:
                running.session.read.parquet(str(table)).createOrReplaceTempView("rows")
                runs = [answer(running.session, name, ROWS, table.with_name("sorted")) for _ in range(options.runs)]
                seconds.append(min(run[0] for run in runs))
                answers += [run[1] for run in runs]
                peaks.append(peak_bytes(running.pid) / 1e6)
        is_equal = all(other == answers[0] for other in answers)
        are_equal &= is_equal
        figures = f"{seconds[0]:12.2f}{peaks[0]:10.0f}{seconds[1]:12.2f}{peaks[1]:10.0f}{seconds[1] / seconds[0]:8.2f}"
        print(f"{name:10}{figures}{'' if is_equal else '  WRONG'}", flush=True)
    return 0 if are_equal else 1


if __name__ == "__main__":
    sys.exit(main())
