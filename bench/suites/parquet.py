"""Reading and writing Parquet, and reading Delta Lake. The sums cannot be had from the files' statistics."""

from pathlib import Path
from typing import Any

from bench.queries import query, scan, select
from bench.tables import label, one_of, scaled, uniform, write_table
from bench.workload import Suite
from bench.writes import writing

ROW_COUNT, DELTA_COMMITS = 10_000_000, 10
CODECS = ["snappy", "zstd"]
PLAIN = select("sum(id)", "sum(account)", "sum(price)")
READS = {
    "plain": f"{PLAIN} FROM {{table}}",
    "dictionary": f"{select('sum(quantity)', 'sum(length(city))', 'sum(discount)')} FROM {{table}}",
    "strings": f"{select('sum(length(note))', 'max(note)')} FROM {{table}}",
    "selective": f"{select('count(*)', 'sum(price)', 'max(note)')} FROM {{table}} WHERE account < 100000",
}
NESTED = select("sum(place.x)", "sum(length(place.city))", "sum(array_max(readings))") + " FROM {nested}"
COPIED = "SELECT count(*), sum(hash(id, account, price, quantity, discount, city, note)) FROM {written}"


def _write_delta(source: Path, table: Path) -> None:
    import pyarrow.parquet as pq
    from deltalake import write_deltalake

    rows = pq.read_table(source, columns=["id", "account", "price"])
    for batch in rows.to_batches(max_chunksize=max(1, len(rows) // DELTA_COMMITS)):
        write_deltalake(table, batch, mode="append")


def generate(folder: Path, scale: float) -> None:
    count, city = scaled(ROW_COUNT, scale), one_of("Lisbon Oslo Zürich Kraków Nairobi Lima Osaka Montréal", 1)
    columns = {
        "id": "i",
        "account": uniform(10**9, 2),
        "price": f"{uniform(10**8, 3)} / 100",
        "quantity": uniform(50, 4),
        "discount": f"nullif({uniform(20, 5)}, 0) / 100",
        "city": city,
        "note": f"{city} || ' ' || {label('i')}",
    }
    for codec in CODECS:
        write_table(folder / f"{codec}.parquet", count, columns, f"FORMAT parquet, COMPRESSION {codec}")
    write_table(folder / "source.parquet", scaled(count, 0.3), columns)
    nested = {
        "place": f"struct_pack(x := {uniform(10**6, 6)}, city := {city})",
        "readings": f"[{', '.join(uniform(10**4, seed) for seed in range(7, 11))}][:{uniform(5, 11)}]",
    }
    write_table(folder / "nested.parquet", scaled(count, 0.5), nested)
    _write_delta(folder / "snappy.parquet", folder / "delta")


def nested_polars(pl: Any, folder: Path) -> Any:
    place = pl.col("place").struct
    totals = place["x"].sum(), place["city"].str.len_chars().sum(), pl.col("readings").list.max().sum()
    return scan(pl, folder, "nested").select(totals)


SUITE = Suite(
    "parquet",
    generate,
    [
        *(
            query(f"parquet_{name}_{codec}", sql.replace("table", codec))
            for name, sql in READS.items()
            for codec in CODECS
        ),
        query("parquet_nested", NESTED, duckdb=NESTED.replace("array_max", "list_max"), polars=nested_polars),
        *(writing(f"parquet_write_{codec}", "SELECT * FROM {source}", COPIED, codec) for codec in CODECS),
        query(
            "parquet_delta",
            lambda spark, folder: spark.read.format("delta").load(str(folder / "delta")).groupBy().sum(),
            duckdb=lambda connection, folder: connection.sql(f"{PLAIN} FROM delta_scan('{folder}/delta')"),
            polars=lambda pl, folder: pl.scan_delta(str(folder / "delta")).sum(),
            datafusion=None,
            spark=None,  # it needs Delta's jars
        ),
    ],
)
