"""A standalone Spark master and its workers, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

START_SECONDS = 120
LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Cluster:
    master: str
    environment: dict[str, str]
    """For a driver."""
    page: str

    def state(self) -> Any:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{self.page}/json/") as reply:
            return json.load(reply)

    def wait_for(self, cores: str, count: int) -> None:
        """Until the master's `cores` or `coresused` is `count`."""
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            with suppress(OSError, ValueError):
                if self.state()[cores] == count:
                    return
            time.sleep(0.2)
        raise TimeoutError(f"The master's `{cores}` has not reached {count}.")


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def standalone(home: Path, folder: Path, workers: int = 2, cores: int = 1) -> Iterator[Cluster]:
    """`home` is Spark's. The executors have this Python, and nothing of Firesteel."""
    for_all = {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": LOOPBACK, "PYSPARK_PYTHON": sys.executable}
    inherited = {key: os.environ[key] for key in ("PATH", "JAVA_HOME", "TZ") if key in os.environ}
    for_daemons = {"SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false", "SPARK_LOCAL_DIRS": str(folder / "local")}
    port, page_port = _free_port(), _free_port()
    cluster = Cluster(f"spark://{LOOPBACK}:{port}", for_all, f"http://{LOOPBACK}:{page_port}")
    with ExitStack() as stack:
        log = stack.enter_context((folder / "daemons.log").open("w"))

        def start(role: str, host: str, *arguments: object) -> None:
            command = [home / "bin/spark-class", f"org.apache.spark.deploy.{role}", "--host", host, *arguments]
            environment = inherited | for_all | for_daemons | {"SPARK_LOCAL_IP": host}
            daemon = subprocess.Popen(["bash", *map(str, command)], env=environment, stdout=log, stderr=log)
            stack.enter_context(daemon)
            stack.callback(daemon.terminate)

        start("master.Master", LOOPBACK, "--port", port, "--webui-port", page_port)
        cluster.wait_for("cores", 0)
        for number in range(workers):
            sizes = ("--cores", cores, "--memory", "8g", "--work-dir", folder / f"worker{number}")
            host = f"127.0.0.{number + 2}"  # Spark speculates only on another host
            start("worker.Worker", host, "--webui-port", 0, *sizes, cluster.master)
        cluster.wait_for("cores", workers * cores)
        yield cluster
