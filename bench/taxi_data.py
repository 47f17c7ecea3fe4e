"""Writes synthetic taxi trips and zones.

The trips have the columns, row counts, encodings and codec of New York's yellow-taxi files for the first quarter of
2024. The zones are invented.
"""

import csv
import itertools
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.parquet as pq

from bench.data_command import generate

Array = npt.NDArray[Any]

ROWS_BY_MONTH = {"2024-01": 2_964_624, "2024-02": 3_007_526, "2024-03": 3_582_628}
TRIPS_BY_HOUR = [27, 18, 13, 8, 6, 6, 14, 28, 39, 43, 47, 51, 55, 57, 61, 63, 64, 69, 72, 62, 54, 54, 48, 37]
ZONE_COUNT = 265
BOROUGHS = ["Downtown", "Eastside", "Harbor", "Northside", "Westside"]
TREES = "Alder Ash Beech Birch Cedar Elm Hawthorn Hazel Juniper Laurel Linden Maple Oak Pine Rowan Sycamore Willow"
PLACES = "Bay Bridge Circle Ferry Gardens Green Heights Hill Junction Market Park Point Square Station Village Wharf"


def shares(weights: Array) -> Array:
    return np.asarray(weights / weights.sum())


def taxi_month(rng: np.random.Generator, month: str, rows: int, zones: Array) -> pa.Table:
    start = np.datetime64(month, "M")
    first = start.astype("datetime64[s]").astype(np.int64)
    hours = ((start + np.timedelta64(1, "M")).astype("datetime64[s]").astype(np.int64) - first) // 3600
    hour = np.sort(rng.choice(hours, rows, p=shares(np.resize(np.array(TRIPS_BY_HOUR, float), hours))))
    # As in the published files: ordered by hour only, with the rows that lack
    # passenger details in a second pass at the end, and a few wrong clocks.
    sparse = rng.random(rows) < 0.07
    hour = np.concatenate([hour[~sparse], hour[sparse]])
    missing = np.arange(rows) >= rows - sparse.sum()
    pickup = first + hour * 3600 + rng.integers(0, 3600, rows)
    pickup[rng.integers(0, rows, 7)] -= 15 * 365 * 86400
    rank = np.arange(len(zones))
    popularity = shares(np.exp(-((rank / 30) ** 1.6)) + 0.012 * np.exp(-rank / 70))
    miles = np.round(rng.lognormal(0.6, 0.9, rows), 2)
    fare = np.round(3 + 0.7 * np.round(miles * 5.5 + rng.exponential(3, rows)), 2)
    payment = np.where(missing, 0, rng.choice([1, 2, 3, 4], rows, p=[0.82, 0.155, 0.008, 0.017]))
    extra = rng.choice([0, 1, 2.5, 3.5, 5], rows, p=[0.43, 0.18, 0.24, 0.08, 0.07])
    tolls = np.where(miles > 9, 6.94, 0.0)
    congestion = np.where(rng.random(rows) < 0.92, 2.5, 0.0)
    airport = np.where(miles > 10, 1.75, 0.0)
    charged = fare + extra + tolls + congestion + airport + 1.5
    tip = np.round(charged * rng.choice([0, 0.1, 0.15, 0.2, 0.25], rows) * (payment == 1), 2)
    seconds = (miles * 200 + rng.exponential(240, rows)).astype(np.int64)
    return pa.table(
        {
            "VendorID": rng.choice([1, 2], rows, p=[0.25, 0.75]).astype(np.int32),
            "tpep_pickup_datetime": (pickup * 10**6).astype("datetime64[us]"),
            "tpep_dropoff_datetime": ((pickup + seconds) * 10**6).astype("datetime64[us]"),
            "passenger_count": pa.array(1 + rng.geometric(0.75, rows) // 2, mask=missing),
            "trip_distance": miles,
            "RatecodeID": pa.array(np.where(miles > 15, 2, 1), mask=missing),
            "store_and_fwd_flag": pa.array(["N", "Y"], pa.large_string()).take(
                pa.array((rng.random(rows) < 0.004).astype(np.int8), mask=missing)
            ),
            "PULocationID": rng.choice(zones, rows, p=popularity),
            "DOLocationID": rng.choice(zones, rows, p=shares(popularity**0.7)),
            "payment_type": payment,
            "fare_amount": fare,
            "extra": extra,
            "mta_tax": np.full(rows, 0.5),
            "tip_amount": tip,
            "tolls_amount": tolls,
            "improvement_surcharge": np.full(rows, 1.0),
            "total_amount": np.round(charged + tip, 2),
            "congestion_surcharge": pa.array(congestion, mask=missing),
            "Airport_fee": pa.array(airport, mask=missing),
        }
    )


def write_zones(path: Path) -> None:
    names = (f"{tree} {place}" for place, tree in itertools.product(PLACES.split(), TREES.split()))
    with path.open("w", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["LocationID", "Borough", "Zone", "service_zone"])
        for zone, name in enumerate(itertools.islice(names, ZONE_COUNT), start=1):
            writer.writerow([zone, BOROUGHS[zone % len(BOROUGHS)], name, "Boro Zone" if zone % 4 else "Yellow Zone"])


def write_folder(folder: Path, scale: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(1)
    zones_by_popularity = rng.permutation(np.arange(1, ZONE_COUNT + 1, dtype=np.int32))
    for month, rows in ROWS_BY_MONTH.items():
        table = taxi_month(rng, month, max(1, int(rows * scale)), zones_by_popularity)
        path = folder / f"yellow_tripdata_{month}.parquet"
        pq.write_table(table, path, compression="zstd", write_statistics=False, row_group_size=1 << 20)
    write_zones(folder / "taxi_zone_lookup.csv")


if __name__ == "__main__":
    generate("bench.taxi_data", __doc__, "1 gives 9.5 million trips in 155 MB", write_folder)
