"""Small work, where fixed costs are all: a query over 100 rows, and a short script from launch to exit."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from bench.engines import FIRESTEEL_VARIABLE, SERVER_VARIABLE
from bench.queries import query
from bench.tables import uniform, write_table
from bench.workload import APIS, Rows, Suite, Target, Workload

REPORT = "SELECT shop, sum(amount) AS total FROM {orders} WHERE amount > 10 GROUP BY shop"
IN_FOLDER = REPORT.format(orders="'orders.parquet'")
PYSPARK = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
orders = spark.read.parquet(os.path.abspath("orders.parquet"))
rows = orders.where("amount > 10").groupBy("shop").sum("amount").collect()
"""
START_SAIL = """
from pysail.spark import SparkConnectServer
server = SparkConnectServer(ip="127.0.0.1", port=0)
server.start(background=True)
os.environ["SPARK_REMOTE"] = f"sc://127.0.0.1:{server.listening_address[1]}"
"""
SCRIPTS = {
    "firesteel": PYSPARK,
    "spark": PYSPARK,
    "sail": START_SAIL + PYSPARK,
    "duckdb": f"import duckdb\nrows = duckdb.sql({IN_FOLDER!r}).fetchall()",
    "polars": """
import polars as pl
orders = pl.scan_parquet("orders.parquet")
rows = orders.filter(pl.col("amount") > 10).group_by("shop").agg(pl.sum("amount")).collect().rows()
""",
    "datafusion": f"""
from datafusion import SessionContext
rows = [list(row.values()) for row in SessionContext().enable_url_table().sql({IN_FOLDER!r}).to_pylist()]
""",
}


def generate(folder: Path, _: float) -> None:
    write_table(folder / "orders.parquet", 100, {"shop": uniform(5, 1), "amount": uniform(100, 2)})


def write_scripts(_: Any, folder: Path) -> None:
    for engine, script in SCRIPTS.items():
        (folder / f"on_{engine}.py").write_text(f"import json, os\n{script}\nprint(json.dumps(rows))\n")


def _launch(command: list[str], folder: Path, **variables: str) -> Rows:
    # The session of this process leaves variables that would send a script to it.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SPARK_CONNECT")}
    done = subprocess.run(command, cwd=folder, env=environment | variables, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr.strip().rpartition("\n")[2])
    return list(json.loads(done.stdout.splitlines()[-1]))


def script(engine: str, _: Any, folder: Path) -> Rows:
    runner = [os.environ[FIRESTEEL_VARIABLE], "run"] if engine == "firesteel" else [sys.executable]
    return _launch([*runner, f"on_{engine}.py"], folder)


def client_floor(_: Any, folder: Path) -> Rows:
    """The same script on the stock client, with a server that is already running and warm."""
    return _launch([sys.executable, "on_firesteel.py"], folder, SPARK_REMOTE=os.environ[SERVER_VARIABLE])


SUITE = Suite(
    "small",
    generate,
    [
        query("small_query", REPORT),
        query("small_collect", "SELECT * FROM {orders}"),
        Workload("small_script", {engine: partial(script, engine) for engine in SCRIPTS}, "small_query"),
        Workload("small_script_floor", {"firesteel": client_floor}, "small_query", is_scored=False),
    ],
    dict.fromkeys(APIS, write_scripts),
    [Target("small_script", "small_script_floor", 1.2)],
)
