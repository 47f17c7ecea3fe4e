"""Python functions over half a million rows: those of the tests' corpus that do not compile, and four that do."""

import runpy
from functools import partial
from pathlib import Path
from typing import Any

from bench.workload import Rows, Suite, Workload

ROW_COUNT = 500_000
CORPUS = Path(__file__).parents[2] / "tests" / "udfs" / "etl_functions.py"
# The columns that each function takes. Nearly all their values differ.
INTERPRETED = {
    "json_city": ["document"],
    "host": ["url"],
    "without_accents": ["name"],
    "passes_luhn": ["phone"],
}
COMPILED = {
    "line_total": ["price", "quantity"],
    "clean_name": ["name"],
    "format_phone": ["phone"],
    "age_group": ["quantity"],
}


def apply(name: str, columns: list[str], use_arrow: bool, spark: Any, folder: Path) -> Rows:
    from pyspark.sql import functions as F

    corpus = runpy.run_path(str(CORPUS))["CORPUS"]
    [(function, result_type)] = [(function, result) for function, _, result in corpus if function.__name__ == name]
    result = F.udf(function, result_type, useArrow=use_arrow)(*columns)
    return list(spark.read.parquet(str(folder)).agg(F.sum(F.hash(result))).collect())


def generate(folder: Path, scale: float) -> None:
    import duckdb

    folder.mkdir(parents=True, exist_ok=True)
    for part in range(4):
        duckdb.execute(f"""
            COPY (SELECT
                '{{"id": ' || i || ', "address": {{"city": "Town ' || hash(i) % 900 || '"}}}}' AS document,
                'https://shop' || hash(i) % 5000 || '.example/item/' || i || '?from=mail' AS url,
                ' zoë ' || md5(i::VARCHAR)[:8] || ' lefèvre' AS name,
                (2000000000 + hash(i, 1) % 7000000000)::VARCHAR AS phone,
                (hash(i, 2) % 1000000 / 100)::DECIMAL(12, 2) AS price,
                (hash(i, 3) % 90)::INT AS quantity
            FROM range({part}, {int(ROW_COUNT * scale)}, 4) AS rows(i)) TO '{folder}/{part}.parquet'
        """)


SUITE = Suite(
    "udfs",
    generate,
    [
        Workload(f"udf_{name}{'_arrow' * use_arrow}", {"pyspark": partial(apply, name, columns, use_arrow)})
        for name, columns in (INTERPRETED | COMPILED).items()
        for use_arrow in (False, True)
    ],
)
