"""Writes a synthetic year of sales, partitioned by date, and their stores. One store makes 30% of the sales."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench.data_command import generate

FIRST_DAY, DAY_COUNT = np.datetime64("2023-06-01"), 366
SALES_PER_DAY, STORE_COUNT, PRODUCT_COUNT = 60_000, 200_000, 50_000
HOT_STORE, HOT_SHARE = 7, 0.3
COUNTRIES = ["AU", "BR", "CA", "DE", "FR", "GB", "IN", "JP", "MX", "US"]
MICROS_PER_DAY = 86_400 * 10**6


def stores_table(rng: np.random.Generator, count: int) -> pa.Table:
    ids = np.arange(count)
    return pa.table({"store_id": ids, "name": [f"Shop {n}" for n in ids], "country": rng.choice(COUNTRIES, count)})


def day_of_sales(rng: np.random.Generator, day: np.datetime64, rows: int, store_count: int) -> pa.Table:
    stores = rng.integers(store_count, size=rows)
    stores[rng.random(rows) < HOT_SHARE] = HOT_STORE
    times = day + np.sort(rng.integers(MICROS_PER_DAY, size=rows)).astype("timedelta64[us]")
    return pa.table(
        {
            "sale_ts": pa.array(times, pa.timestamp("us", "UTC")),
            "store_id": stores,
            "product_id": (PRODUCT_COUNT * rng.random(rows) ** 3).astype(np.int32),
            "amount": rng.gamma(2, 15, rows).round(2),
        }
    )


def write_folder(folder: Path, scale: float) -> None:
    rng = np.random.default_rng(2)
    store_count = max(10 * HOT_STORE, int(STORE_COUNT * scale))
    for day in FIRST_DAY + np.arange(DAY_COUNT).astype("timedelta64[D]"):
        partition = folder / "sales" / f"sale_date={day}"
        partition.mkdir(parents=True, exist_ok=True)
        rows = day_of_sales(rng, day, max(1, int(SALES_PER_DAY * scale)), store_count)
        pq.write_table(rows, partition / "part-0.parquet")
    pq.write_table(stores_table(rng, store_count), folder / "stores.parquet")


if __name__ == "__main__":
    generate("bench.sales_data", __doc__, "1 gives 22 million sales in 200,000 stores", write_folder)
