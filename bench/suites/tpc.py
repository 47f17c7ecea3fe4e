"""The queries of TPC-H and TPC-DS over Parquet. These are not audited TPC results.

The tables come from `tpcgen-cli`, and the query texts from DuckDB's extensions. Those are tied to one version of
DuckDB, so all three are installed in an environment of their own, which is then removed.
"""

import subprocess
import tempfile
import venv
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from bench.queries import fetch
from bench.workload import APIS, Api, Rows, Suite, Workload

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


def prepare_datafusion(context: Any, folder: Path) -> None:
    context.sql("SET datafusion.sql_parser.default_null_ordering = 'nulls_min'").collect()  # as in Spark
    for table in folder.glob("*.parquet"):
        context.register_parquet(table.stem, str(table))


def query(api: Api, file: str, session: Any, folder: Path) -> Rows:
    if api == "polars":  # its session is the module, which keeps no views
        session = session.SQLContext({table.stem: session.scan_parquet(table) for table in folder.glob("*.parquet")})
        return fetch(api, session.execute((folder / file).read_text()))
    return fetch(api, session.sql((folder / file).read_text()))


def _suite(name: str, benchmark: str, scale_factor: int, query_count: int, apis: Sequence[Api]) -> Suite:
    workloads = [
        Workload(f"{name}_{number:02}", {api: partial(query, api, f"{number:02}.sql") for api in apis})
        for number in range(1, query_count + 1)
    ]
    return Suite(
        name,
        lambda folder, scale: generate(benchmark, folder, scale * scale_factor),
        workloads,
        {"pyspark": prepare_pyspark, "duckdb": prepare_duckdb, "datafusion": prepare_datafusion},
    )


SUITES = [
    _suite("tpch", "tpch", 1, 22, APIS),
    _suite("tpcds", "tpcds", 1, 99, ["pyspark", "duckdb", "datafusion"]),
    _suite("sf10_tpch", "tpch", 10, 22, APIS),
]
