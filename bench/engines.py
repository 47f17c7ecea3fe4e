"""Starts each engine. A library is imported only in the process that runs it, so it adds to no other's memory."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from bench.workload import Api

SUBJECT = "firesteel"
"""The engine that the others are peers of."""
FIRESTEEL_VARIABLE = "BENCH_FIRESTEEL"
"""Holds the program being timed, for workloads that launch it."""
SERVER_VARIABLE = "BENCH_SERVER"
"""Holds the URL of the running server, for workloads that launch another client."""
SAIL_CLIENT = "pyspark-client==4.2.0"
"""Sail refuses a newer one, so it has this in a folder of its own."""


@dataclass(frozen=True)
class Running:
    session: Any
    version: str
    pid: int
    """The process that computes the answers."""


@dataclass(frozen=True)
class Engine:
    name: str
    api: Api
    package: str
    """What pip must have installed."""
    start: Callable[[str], AbstractContextManager[Running]]
    """Takes the path of the `firesteel` program."""


@contextmanager
def connect(command: list[str], engine_version: str) -> Iterator[Running]:
    """Runs a Spark Connect server whose first line of output is its URL."""
    from pyspark.sql import SparkSession

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().strip()
            if not url:
                raise RuntimeError(f"{command[0]} did not start")
            os.environ[SERVER_VARIABLE] = url
            spark = SparkSession.builder.remote(url).create()
            spark.client.set_retry_policies([])  # or a dead server is waited for
            yield Running(spark, engine_version, server.pid)
            spark.stop()
        finally:
            server.terminate()


def _firesteel(program: str) -> AbstractContextManager[Running]:
    os.environ[FIRESTEEL_VARIABLE] = os.path.abspath(shutil.which(program) or program)
    banner = subprocess.check_output([program, "--version"], text=True)
    return connect([program, "serve", "--port", "0"], banner.split()[-1])


def _sail(_: str) -> AbstractContextManager[Running]:
    client = os.path.join(sys.prefix, "share", SAIL_CLIENT.replace("==", "-"))
    if not os.path.exists(client):
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
        subprocess.check_call([*install, "--target", client, SAIL_CLIENT])
    sys.path.insert(0, client)
    os.environ["SPARK_HOME"] = client  # or the client searches for one, and exits
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [client, os.environ.get("PYTHONPATH")]))
    return connect([sys.executable, "-m", "bench.sail_server"], version("pysail"))


@contextmanager
def _spark(_: str) -> Iterator[Running]:
    from pyspark.sql import SparkSession

    os.environ["PYSPARK_PYTHON"] = sys.executable
    settings = {
        "spark.driver.memory": "6g",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    spark: Any = SparkSession.builder.master("local[*]").config(map=dict(settings)).getOrCreate()
    try:
        yield Running(spark, spark.version, spark.sparkContext._jvm.ProcessHandle.current().pid())
    finally:
        spark.stop()


@contextmanager
def _duckdb(_: str) -> Iterator[Running]:
    import duckdb

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.execute("SET enable_progress_bar = false")
        yield Running(connection, version("duckdb"), os.getpid())


@contextmanager
def _polars(_: str) -> Iterator[Running]:
    import polars

    yield Running(polars, version("polars"), os.getpid())


@contextmanager
def _datafusion(_: str) -> Iterator[Running]:
    import datafusion

    yield Running(datafusion.SessionContext(), version("datafusion"), os.getpid())


ENGINES = {
    engine.name: engine
    for engine in (
        Engine("firesteel", "pyspark", "pyspark", _firesteel),
        Engine("duckdb", "duckdb", "duckdb", _duckdb),
        Engine("polars", "polars", "polars", _polars),
        Engine("datafusion", "datafusion", "datafusion", _datafusion),
        Engine("sail", "pyspark", "pysail", _sail),
        Engine("spark", "pyspark", "py4j", _spark),
    )
}
