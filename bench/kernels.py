"""Sets the rates of the main kernels against the limit of each on this machine."""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench.engines import connect

ROWS, PAGE_BYTES, CORES = 1 << 25, 1 << 20, len(os.sched_getaffinity(0))


def _rate(action: Callable[[], object]) -> float:
    """In millions of 8-byte values a second."""
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return ROWS / min(seconds) / 1e6


def _on_all_cores(step: Callable[[int], object]) -> None:
    with ThreadPoolExecutor(CORES) as pool:
        list(
            pool.map(
                lambda core: all(step(page) is not None for page in range(core, ROWS * 8 // PAGE_BYTES, CORES)),
                range(CORES),
            )
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.kernels", description=__doc__)
    parser.add_argument("--firesteel", default="firesteel", metavar="PATH", help="the program to time")
    program = parser.parse_args().firesteel
    keys = np.random.default_rng(1).integers(0, ROWS // 4, ROWS)
    pages = keys.reshape(-1, PAGE_BYTES // 8)
    with tempfile.TemporaryDirectory() as folder, connect([program, "serve", "--port", "0"], "") as server:
        for codec in ("none", "snappy", "zstd"):
            pq.write_table(pa.table({"k": keys}), f"{folder}/{codec}", compression=codec, use_dictionary=False)
            server.session.read.parquet(f"{folder}/{codec}").createTempView(codec)

        def expanding(codec: str) -> Callable[[int], object]:
            packed = [pa.compress(page, codec) for page in pages]
            return lambda page: pa.decompress(packed[page], PAGE_BYTES, codec)

        table = np.arange(ROWS // 4 * 2).reshape(-1, 2)
        lookup = f"SELECT sum(v) FROM none JOIN (SELECT id AS k, id * 3 AS v FROM range({ROWS // 4})) USING (k)"
        with Path(folder, "none").open("rb") as file:
            cases: list[tuple[str, str, str, Callable[[int], object]]] = [
                (
                    "scan and sum",
                    "SELECT sum(k) FROM none",
                    "pread",
                    lambda page: os.pread(file.fileno(), PAGE_BYTES, page * PAGE_BYTES),
                ),
                ("with Snappy", "SELECT sum(k) FROM snappy", "Arrow's Snappy alone", expanding("snappy")),
                ("with Zstandard", "SELECT sum(k) FROM zstd", "Arrow's Zstandard alone", expanding("zstd")),
                ("join to 8M keys", lookup, "one random read", lambda page: table.take(pages[page], axis=0)),
                (
                    "8M groups",
                    "SELECT max(n) FROM (SELECT count(*) AS n FROM none GROUP BY k)",
                    "one random read",
                    lambda page: table.take(pages[page], axis=0),
                ),
            ]
            for name, query, limit, step in cases:
                ours = _rate(partial(lambda text: server.session.sql(text).collect(), query))
                print(f"{name:18}{ours:8.0f} M values/s; {limit}: {_rate(partial(_on_all_cores, step)):.0f}")


if __name__ == "__main__":
    main()
