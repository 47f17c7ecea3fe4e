"""Makes a workload that writes a query's rows as Parquet. DuckDB reads them back after the clock has stopped."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench.queries import Form, build, from_forms
from bench.workload import Api, Rows, Workload

ZSTD_LEVEL = 3  # the default of all but DataFusion


def _save(api: Api, session: Any, frame: Any, target: Path, codec: str, partition: str | None) -> None:
    keys = [partition] if partition else []
    path = str(target if partition else target / "rows.parquet")
    if api == "pyspark":
        frame.write.parquet(str(target), mode="overwrite", partitionBy=keys or None, compression=codec)
    elif api == "duckdb":
        frame.write_parquet(path, compression=codec, partition_by=keys or None)
    elif api == "polars":
        frame.sink_parquet(session.PartitionBy(path, key=keys) if keys else path, compression=codec, mkdir=True)
    else:
        from datafusion import DataFrameWriteOptions

        level = ZSTD_LEVEL if codec == "zstd" else None
        options = DataFrameWriteOptions(single_file_output=not keys, partition_by=keys or None)
        frame.write_parquet(path, codec, level, options)


def _check_and_remove(check: str, target: Path) -> Rows:
    import duckdb

    try:
        files = f"read_parquet('{target}/**/*.parquet', filename = true, file_row_number = true)"
        return duckdb.connect().execute(check.format(written=files)).fetchall()
    finally:
        shutil.rmtree(target)


def writing(name: str, sql: str, check: str, codec: str = "snappy", partition: str | None = None) -> Workload:
    """`check` is DuckDB's SQL over `{written}`, which also has the columns `filename` and `file_row_number`."""

    def write(api: Api, form: Form, session: Any, folder: Path) -> Callable[[], Rows]:
        target = Path(tempfile.mkdtemp(dir=folder.parent))
        try:
            _save(api, session, build(api, form, session, folder), target, codec, partition)
        except Exception:
            shutil.rmtree(target)
            raise
        return partial(_check_and_remove, check, target)

    return from_forms(name, write, sql, {})
