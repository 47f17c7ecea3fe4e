"""Shapes of data on which an engine may fall far below its usual speed."""

from pathlib import Path

from bench.queries import query, select
from bench.tables import scaled, scattered, uniform, write_table
from bench.workload import Suite

COLUMN_COUNT, FILE_COUNT, ROWS_PER_FILE, ROW_COUNT = 1000, 10_000, 100, 10_000_000
WIDE_COLUMNS = [f"v{n}" for n in range(COLUMN_COUNT)]


def _write_small_files(folder: Path, count: int) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    folder.mkdir()
    rng = np.random.default_rng(1)
    for part in range(count):
        shops, amounts = rng.integers(100, size=(2, ROWS_PER_FILE))
        pq.write_table(pa.table({"shop": shops, "amount": amounts}), folder / f"part-{part:05}.parquet")


def generate(folder: Path, scale: float) -> None:
    wide = {name: uniform(1000, seed) for seed, name in enumerate(WIDE_COLUMNS)}
    write_table(folder / "wide.parquet", scaled(50_000, scale), wide)
    _write_small_files(folder / "parts.parquet", scaled(FILE_COUNT, scale))
    # They differ only at the end, so a prefix decides no comparison.
    body = f"repeat('Lorem ipsum dolor sit amet. ', 700) || {uniform(scaled(5000, scale), 1)}"
    write_table(
        folder / "documents.parquet", scaled(10_000, scale), {"body": body}, "FORMAT parquet, ROW_GROUP_SIZE 2048"
    )
    key_count = scaled(1_000_000, scale)
    columns = {
        "id": scattered("i"),
        "amount": uniform(1000, 2),
        "no_number": "NULL::BIGINT",
        "no_text": "NULL::VARCHAR",
        "giant": f"CASE WHEN {uniform(100, 3)} = 0 THEN i ELSE 0 END",
        "collider": f"{uniform(key_count, 4)} << 32",
    }
    write_table(folder / "events.parquet", scaled(ROW_COUNT, scale), columns)
    write_table(folder / "colliders.parquet", key_count, {"multiple": "i << 32", "weight": uniform(100, 5)})


def _totals_by(keys: str, aggregate: str, table: str = "events") -> str:
    groups = f"SELECT {keys}, {aggregate} AS total FROM {{{table}}} GROUP BY {keys}"
    return f"{select('count(*)', 'max(total)', 'sum(total % 1009)')} FROM ({groups}) AS g"


SUITE = Suite(
    "cliffs",
    generate,
    [
        query("cliffs_1000_columns", select(*(f"sum({name})" for name in WIDE_COLUMNS)) + " FROM {wide}"),
        query("cliffs_10000_files", _totals_by("shop", "sum(amount)", "parts")),
        query("cliffs_long_strings", _totals_by("body", "sum(length(body))", "documents")),
        query("cliffs_all_nulls", _totals_by("no_number, no_text", "sum(coalesce(no_number, amount))")),
        query("cliffs_huge_group", _totals_by("giant", "count(DISTINCT id)")),
        query(
            "cliffs_huge_window",
            """SELECT sum(place * amount) FROM (
                   SELECT amount, row_number() OVER (PARTITION BY giant ORDER BY id) AS place
                   FROM {events} WHERE amount < 400) AS w""",
        ),
        query("cliffs_colliding_groups", _totals_by("collider", "sum(amount)")),
        query(
            "cliffs_colliding_join",
            "SELECT sum(amount * weight) FROM {events} AS e JOIN {colliders} AS c ON e.collider = c.multiple",
        ),
    ],
)
