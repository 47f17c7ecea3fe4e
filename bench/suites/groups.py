"""Group-bys with 100 to 50 million keys: integers and strings, uniform and skewed."""

from pathlib import Path

from bench.queries import query, select
from bench.tables import label, scaled, scattered, skewed, uniform, write_table
from bench.workload import Suite, Workload

ROW_COUNT, UNIQUE_COUNT = 10_000_000, 50_000_000


def generate(folder: Path, scale: float) -> None:
    numbers = {
        "100": uniform(100, 1),
        "100k": uniform(scaled(100_000, scale), 2),
        "5m": uniform(scaled(5_000_000, scale), 3),
        "skewed": skewed(scaled(5_000_000, scale), 4),
    }
    amount = {"amount": uniform(1000, 5)}
    integers = {f"int_{name}": scattered(number) for name, number in numbers.items()}
    strings = {f"string_{name}": label(number) for name, number in numbers.items()}
    dense = {"int_dense": uniform(scaled(1_000_000, scale), 6)}
    write_table(folder / "events.parquet", scaled(ROW_COUNT, scale), integers | strings | dense | amount)
    write_table(folder / "uniques.parquet", scaled(UNIQUE_COUNT, scale), {"id": scattered("i")} | amount)


def grouping(name: str, keys: str, table: str = "events") -> Workload:
    groups = f"SELECT {keys}, count(*) AS n, sum(amount) AS total FROM {{{table}}} GROUP BY {keys}"
    return query(f"groups_{name}", f"{select('count(*)', 'max(n)', 'sum(total % 1009 * n)')} FROM ({groups}) AS g")


KEYS = [f"{kind}_{spread}" for kind in ("int", "string") for spread in ("100", "100k", "5m", "skewed")]
SUITE = Suite(
    "groups",
    generate,
    [
        *(grouping(key, key) for key in KEYS),
        grouping("int_dense", "int_dense"),
        grouping("two_keys", "int_100, string_100"),
        grouping("int_50m", "id", "uniques"),
    ],
)
