"""Reading and writing plain CSV and JSON: two million orders with numbers, timestamps and text."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench.workload import Rows, Suite, Workload

ROW_COUNT = 2_000_000
TYPES = {
    "id": "BIGINT",
    "placed": "TIMESTAMP",
    "customer": "BIGINT",
    "country": "STRING",
    "product": "STRING",
    "quantity": "BIGINT",
    "price": "DOUBLE",
    "note": "STRING",
}
# Between them these need every column.
TOTALS = (
    "count(*), max(id), count(placed), max(customer), sum(quantity * price), count(note), min(product), max(country)"
)
REPORT = "SELECT country, count(*), sum(price) FROM {orders} GROUP BY country"


def read_pyspark(kind: str, infers: bool, spark: Any, folder: Path) -> Rows:
    reader = spark.read.format(kind).options(header=True, inferSchema=infers)
    if not infers:
        reader = reader.schema(", ".join(f"{name} {type_name}" for name, type_name in TYPES.items()))
    orders = reader.load(str(folder / f"orders.{kind}"))
    if not infers:
        return list(orders.selectExpr(*TOTALS.split(", ")).collect())
    from pyspark.sql import functions as F

    return list(orders.groupBy("country").agg(F.count("*"), F.sum("price")).collect())


def read_duckdb(kind: str, infers: bool, connection: Any, folder: Path) -> Rows:
    layout = "header = true, auto_detect = false" if kind == "csv" else "format = 'newline_delimited'"
    query = (
        REPORT.format(orders=f"read_{kind}($path)")
        if infers
        else f"SELECT {TOTALS} FROM read_{kind}($path, {layout}, columns = {TYPES})"
    )
    return list(connection.execute(query, {"path": str(folder / f"orders.{kind}")}).fetchall())


def read_polars(kind: str, infers: bool, pl: Any, folder: Path) -> Rows:
    types = {"BIGINT": pl.Int64, "TIMESTAMP": pl.Datetime("us"), "STRING": pl.String, "DOUBLE": pl.Float64}
    schema = None if infers else {name: types[type_name] for name, type_name in TYPES.items()}
    orders = (pl.scan_csv if kind == "csv" else pl.scan_ndjson)(folder / f"orders.{kind}", schema=schema)
    if infers:
        query = orders.group_by("country").agg(pl.len(), pl.col("price").sum())
    else:
        query = orders.select(
            pl.len(),
            pl.max("id"),
            pl.count("placed"),
            pl.max("customer"),
            (pl.col("quantity") * pl.col("price")).sum(),
            pl.count("note"),
            pl.min("product"),
            pl.max("country"),
        )
    return list(query.collect(engine="streaming").rows())


def read_datafusion(kind: str, infers: bool, context: Any, folder: Path) -> Rows:
    import pyarrow as pa

    types = {"BIGINT": pa.int64(), "TIMESTAMP": pa.timestamp("us"), "STRING": pa.string(), "DOUBLE": pa.float64()}
    schema = None if infers else pa.schema({name: types[type_name] for name, type_name in TYPES.items()})
    getattr(context, f"register_{kind}")("orders", str(folder / f"orders.{kind}"), schema=schema)
    table = context.sql(REPORT.format(orders="orders") if infers else f"SELECT {TOTALS} FROM orders").to_arrow_table()
    context.deregister_table("orders")
    return [list(row.values()) for row in table.to_pylist()]


def write_pyspark(kind: str, spark: Any, source: str, target: str) -> None:
    spark.read.parquet(source).write.format(kind).save(target)


def write_duckdb(kind: str, connection: Any, source: str, target: str) -> None:
    options = "FORMAT csv, HEADER false" if kind == "csv" else "FORMAT json"
    connection.execute(f"COPY (FROM read_parquet('{source}')) TO '{target}' ({options})")


def write_polars(kind: str, pl: Any, source: str, target: str) -> None:
    orders = pl.scan_parquet(source)
    if kind == "csv":
        orders.sink_csv(target, include_header=False)
    else:
        orders.sink_ndjson(target)


def write_datafusion(kind: str, context: Any, source: str, target: str) -> None:
    getattr(context.read_parquet(source), f"write_{kind}")(target)


def count_and_remove(scratch: Path) -> Rows:
    files = [file for file in scratch.rglob("*") if file.is_file() and not file.name.startswith(".")]
    line_count = 0
    for file in files:
        with file.open("rb") as lines:
            line_count += sum(1 for _ in lines)
    shutil.rmtree(scratch)
    return [[line_count]]


def copy(write: Callable[[str, Any, str, str], None], kind: str, session: Any, folder: Path) -> Callable[[], Rows]:
    scratch = Path(tempfile.mkdtemp(dir=folder.parent))
    write(kind, session, str(folder / "orders.parquet"), str(scratch / f"orders.{kind}"))
    return partial(count_and_remove, scratch)


def generate(folder: Path, scale: float) -> None:
    import duckdb

    folder.mkdir(parents=True, exist_ok=True)
    with duckdb.connect() as connection:
        connection.execute(f"""
            CREATE TABLE orders AS SELECT
                i AS id,
                TIMESTAMP '2024-01-01' + to_seconds(i * 4 + hash(i, 1) % 4) AS placed,
                (hash(i, 2) % 500000)::BIGINT AS customer,
                ['DE', 'FR', 'GB', 'US', 'BR', 'IN', 'JP', 'NG'][1 + (hash(i, 3) % 8)::INT] AS country,
                ['Bolt', 'Washer', 'Hinge', 'Café table', 'Lamp'][1 + (hash(i, 4) % 5)::INT]
                    || ' no. ' || hash(i, 5) % 2000 AS product,
                (1 + hash(i, 6) % 12)::BIGINT AS quantity,
                (hash(i, 7) % 50000) / 100 AS price,
                CASE hash(i, 8) % 10 WHEN 0 THEN 'Leave at the door, ring twice'
                    WHEN 1 THEN 'Ticket ' || md5(i::VARCHAR) WHEN 2 THEN 'Gift' END AS note
            FROM range({int(ROW_COUNT * scale)}) AS rows(i)
        """)
        for kind in ("csv", "json", "parquet"):
            connection.execute(f"COPY orders TO '{folder / f'orders.{kind}'}'")


def reading(name: str, kind: str, infers: bool) -> Workload:
    return Workload(
        name,
        {
            "pyspark": partial(read_pyspark, kind, infers),
            "duckdb": partial(read_duckdb, kind, infers),
            "polars": partial(read_polars, kind, infers),
            "datafusion": partial(read_datafusion, kind, infers),
        },
    )


def writing(name: str, kind: str) -> Workload:
    return Workload(
        name,
        {
            "pyspark": partial(copy, write_pyspark, kind),
            "duckdb": partial(copy, write_duckdb, kind),
            "polars": partial(copy, write_polars, kind),
            "datafusion": partial(copy, write_datafusion, kind),
        },
    )


SUITE = Suite(
    "text_files",
    generate,
    [
        reading("csv_read", "csv", infers=False),
        reading("json_read", "json", infers=False),
        reading("csv_infer", "csv", infers=True),
        reading("json_infer", "json", infers=True),
        writing("csv_write", "csv"),
        writing("json_write", "json"),
    ],
)
