"""Joins of ten million facts to 1,000 to 50 million keys: integers and strings, uniform and skewed."""

from pathlib import Path

from bench.queries import query, select
from bench.tables import label, scaled, scattered, skewed, uniform, write_table
from bench.workload import Suite, Workload

FACT_COUNT = 10_000_000
KEY_COUNTS = {"few": 1000, "many": 2_000_000, "huge": 50_000_000}


def generate(folder: Path, scale: float) -> None:
    counts = {table: count if table == "few" else scaled(count, scale) for table, count in KEY_COUNTS.items()}
    facts = {"amount": uniform(1000, 1)}
    for seed, (table, count) in enumerate(counts.items(), start=2):
        number = uniform(count + count // 10, seed)  # so that some facts match nothing
        columns = {"id": scattered("i"), "weight": uniform(100, 5)}
        facts[f"int_{table}"] = scattered(number)
        if table != "huge":
            columns |= {"name": label("i"), "serial": "i"}
            facts[f"string_{table}"] = label(number)
        write_table(folder / f"{table}.parquet", count, columns)
    popular = skewed(counts["many"], 6)
    facts |= {"int_skewed": scattered(popular), "string_skewed": label(popular), "dense": uniform(counts["many"], 7)}
    write_table(folder / "facts.parquet", scaled(FACT_COUNT, scale), facts)


def joining(name: str, table: str, condition: str, kind: str = "INNER") -> Workload:
    totals = select("count(*)", "sum(amount)" if kind == "LEFT ANTI" else "sum(amount * weight)")
    sql = f"{totals} FROM {{facts}} AS f {kind} JOIN {{{table}}} AS d ON {condition}"
    return query(f"joins_{name}", sql, duckdb=sql.replace("LEFT ANTI", "ANTI"))


SUITE = Suite(
    "joins",
    generate,
    [
        joining("int_1k", "few", "f.int_few = d.id"),
        joining("int_2m", "many", "f.int_many = d.id"),
        joining("int_50m", "huge", "f.int_huge = d.id"),
        joining("int_dense", "many", "f.dense = d.serial"),
        joining("int_skewed", "many", "f.int_skewed = d.id"),
        joining("string_1k", "few", "f.string_few = d.name"),
        joining("string_2m", "many", "f.string_many = d.name"),
        joining("string_skewed", "many", "f.string_skewed = d.name"),
        joining("left", "many", "f.int_many = d.id", "LEFT"),
        joining("anti", "many", "f.int_many = d.id", "LEFT ANTI"),
    ],
)
