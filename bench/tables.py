"""Generates tables from SQL expressions of the row number `i`. The same scale always gives the same rows."""

from collections.abc import Mapping
from pathlib import Path


def scaled(count: int, scale: float) -> int:
    return max(1, int(count * scale))


def uniform(count: int, seed: int) -> str:
    """An integer below `count`. Expressions with different seeds are independent."""
    return f"(hash(hash(i) // 2 + {seed}) % {count})::BIGINT"


def skewed(count: int, seed: int) -> str:
    """An integer below `count`, whose frequency falls as in Zipf's law."""
    return f"(floor(pow({count + 1}, {uniform(10**9, seed)} / 1e9)) - 1)::BIGINT"


def scattered(number: str) -> str:
    """A key for each number, from too wide a range to index an array."""
    return f"(hash({number}) >> 1)::BIGINT"


def label(number: str) -> str:
    """A string of 16 to 24 characters for each number."""
    return f"'key-' || left(md5(({number})::VARCHAR), 12 + ({number}) % 9)"


def one_of(words: str, seed: int) -> str:
    return f"{words.split()}[1 + {uniform(len(words.split()), seed)}]"


def write_table(path: Path, row_count: int, columns: Mapping[str, str], options: str = "FORMAT parquet") -> None:
    import duckdb

    selected = ", ".join(f'{expression} AS "{name}"' for name, expression in columns.items())
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"COPY (SELECT {selected} FROM range({row_count}) AS rows(i)) TO '{path}' ({options})")
