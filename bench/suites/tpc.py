"""The queries of TPC-H and TPC-DS over Parquet. These are not audited TPC results.

The tables come from `tpcgen-cli`, and the query texts from DuckDB's extensions. Those are tied to one version of
DuckDB, so all three are installed in an environment of their own, which is then removed.
"""

import subprocess
import tempfile
import venv
from functools import partial
from pathlib import Path
from typing import Any

from bench.workload import Rows, Suite, Workload

PACKAGES = ["tpcgen-cli==4.0.0", "duckdb==1.5.5", "duckdb-extension-tpch==1.5.5", "duckdb-extension-tpcds==1.5.5"]

WRITE_QUERIES = """
import duckdb, importlib.resources, pathlib, sys
name, folder = sys.argv[1:]
[extension] = pathlib.Path(importlib.resources.files(f"duckdb_extension_{name}")).rglob("*.duckdb_extension")
duckdb.load_extension(str(extension))
for number, text in duckdb.sql(f"SELECT query_nr, query FROM {name}_queries()").fetchall():
    pathlib.Path(folder, f"{number:02}.sql").write_text(text)
"""


def generate(name: str, folder: Path, scale: float) -> None:
    with tempfile.TemporaryDirectory() as tools:
        venv.create(tools, with_pip=True)
        subprocess.check_call([f"{tools}/bin/pip", "install", "--quiet", "--disable-pip-version-check", *PACKAGES])
        subprocess.check_call([f"{tools}/bin/tpcgen-cli", name, "parquet", "-s", f"{scale:g}", "--output-dir", folder])
        subprocess.check_call([f"{tools}/bin/python", "-c", WRITE_QUERIES, name, folder])


def prepare_pyspark(spark: Any, folder: Path) -> None:
    spark.conf.set("spark.sql.ansi.doubleQuotedIdentifiers", "true")
    for table in folder.glob("*.parquet"):
        spark.read.parquet(str(table)).createOrReplaceTempView(table.stem)


def prepare_duckdb(connection: Any, folder: Path) -> None:
    connection.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")  # as in Spark
    for table in folder.glob("*.parquet"):
        connection.read_parquet(str(table)).create_view(table.stem)


def query_pyspark(file: str, spark: Any, folder: Path) -> Rows:
    return list(spark.sql((folder / file).read_text()).collect())


def query_duckdb(file: str, connection: Any, folder: Path) -> Rows:
    return list(connection.execute((folder / file).read_text()).fetchall())


def _suite(name: str, query_count: int) -> Suite:
    files = {f"{name}_{number:02}": f"{number:02}.sql" for number in range(1, query_count + 1)}
    workloads = [
        Workload(workload, {"pyspark": partial(query_pyspark, file), "duckdb": partial(query_duckdb, file)})
        for workload, file in files.items()
    ]
    return Suite(name, partial(generate, name), workloads, {"pyspark": prepare_pyspark, "duckdb": prepare_duckdb})


SUITES = [_suite("tpch", 22), _suite("tpcds", 99)]
