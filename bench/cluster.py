"""Times Firesteel and plain Spark on one standalone cluster, and checks that their answers agree."""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench.engines import connect
from bench.standalone import Cluster, standalone
from bench.suites import SUITES, suite_files
from bench.workload import Rows, Suite, Workload, same_rows

WORKERS = 2
SETTINGS = {"spark.executor.memory": "6g", "spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
# A name, its suite, how its workloads' names begin, and the scale of its data.
JOBS = [
    ("zone_hour", "taxi", "zone_hour", 10),
    ("zone_hour_udf", "taxi", "tuning_zone_hour_naive", 10),
    ("tpch", "sf10_tpch", "sf10_tpch", 1),
]
Timings = dict[str, tuple[float, Rows]]


@contextmanager
def _firesteel(cluster: Cluster, program: str) -> Iterator[Any]:
    flags = " ".join(f"--conf {key}={value}" for key, value in SETTINGS.items())
    os.environ["PYSPARK_SUBMIT_ARGS"] = f"{flags} pyspark-shell"
    with connect([program, "serve", "--port", "0", "--master", cluster.master], "") as running:
        del os.environ["PYSPARK_SUBMIT_ARGS"]
        yield running.session


@contextmanager
def _spark(cluster: Cluster, _: str) -> Iterator[Any]:
    from pyspark.sql import SparkSession

    os.environ.pop("SPARK_CONNECT_MODE_ENABLED", None)
    settings: dict[str, Any] = {**SETTINGS, "spark.driver.memory": "4g", "spark.log.level": "ERROR"}
    spark = SparkSession.builder.master(cluster.master).config(map=settings).getOrCreate()
    try:
        yield spark
    finally:
        spark.stop()


def _time(spark: Any, suite: Suite, workloads: list[Workload], folder: Path, enough_seconds: float) -> Timings:
    if prepare := suite.preparations.get("pyspark"):
        prepare(spark, folder)
    timings: Timings = {}
    for workload in workloads:
        program, seconds = workload.programs["pyspark"], list[float]()
        assert program
        while not seconds or (len(seconds) < 3 and sum(seconds) < enough_seconds):
            start = time.perf_counter()
            rows = program(spark, folder)
            seconds.append(time.perf_counter() - start)
        assert not callable(rows)
        timings[workload.name] = min(seconds), [tuple(row) for row in rows]
        print(f"  {workload.name} {min(seconds):.2f} s", file=sys.stderr, flush=True)
    return timings


def main() -> int:
    import pyspark

    parser = argparse.ArgumentParser(prog="python -m bench.cluster", description=__doc__)
    parser.add_argument("jobs", nargs="*", default=[job[0] for job in JOBS])
    parser.add_argument("--firesteel", default="firesteel", metavar="PATH", help="the program to time")
    parser.add_argument("--data", type=Path, default=Path("build/bench"), help="where the generated files are kept")
    parser.add_argument("--scale", type=float, default=1.0, help="of the generated files")
    parser.add_argument(
        "--enough", type=float, default=10, metavar="SECONDS", help="after which a query is not repeated"
    )
    options = parser.parse_args()
    os.environ["TZ"] = "UTC"
    everything = [workload for suite in SUITES.values() for workload in suite.workloads]
    jobs = {
        name: (
            SUITES[suite],
            [workload for workload in everything if workload.name.startswith(prefix)],
            suite_files(SUITES[suite], options.data, scale * options.scale),
        )
        for name, suite, prefix, scale in JOBS
        if name in options.jobs
    }
    cores = max(len(os.sched_getaffinity(0)) // WORKERS, 1)
    results = []
    with (
        tempfile.TemporaryDirectory() as folder,
        standalone(Path(pyspark.__file__).parent, Path(folder), WORKERS, cores) as cluster,
    ):
        os.environ.update(cluster.environment)
        for engine in (_firesteel, _spark):
            with engine(cluster, options.firesteel) as spark:
                spark.range(10**8).selectExpr("id % 1000 AS key").distinct().count()  # waits for the executors
                results.append({name: _time(spark, *job, options.enough) for name, job in jobs.items()})
            cluster.wait_for("coresused", 0)
    are_equal = True
    print(f"{'seconds':26}{'firesteel':>10}{'spark':>10}{'ratio':>8}")
    for name in jobs:
        ratios = []
        for workload, (ours, rows) in results[0][name].items():
            theirs, expected = results[1][name][workload]
            is_equal = same_rows(rows, expected)
            are_equal &= is_equal
            ratios.append(theirs / ours)
            print(f"{workload:26}{ours:10.2f}{theirs:10.2f}{ratios[-1]:8.2f}{'' if is_equal else '  WRONG'}")
        if len(ratios) > 1:
            print(f"{name + ', geometric mean':46}{statistics.geometric_mean(ratios):8.2f}")
    return 0 if are_equal else 1


if __name__ == "__main__":
    sys.exit(main())
