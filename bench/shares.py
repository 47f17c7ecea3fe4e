"""Sets the server's processor time against the clock: how much of each suite is serial, and what a query costs it."""

import argparse
import ctypes
import os
import time
from pathlib import Path

from bench.engines import connect
from bench.suites import SUITES, suite_files

SHORTEST_SECONDS = 0.1


def _processor_seconds(pid: int) -> float:
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.shares", description=__doc__)
    parser.add_argument("suites", nargs="+", choices=SUITES, metavar="SUITE")
    parser.add_argument("--firesteel", default="firesteel", metavar="PATH", help="the program to time")
    parser.add_argument("--data", type=Path, default=Path("build/bench"), help="where the generated files are kept")
    options = parser.parse_args()
    os.environ["TZ"] = "UTC"
    cores = len(os.sched_getaffinity(0))
    for suite in map(SUITES.__getitem__, options.suites):
        folder, suite_wall, suite_busy = suite_files(suite, options.data, 1), 0.0, 0.0
        with connect([options.firesteel, "serve", "--port", "0"], "") as server:
            if prepare := suite.preparations.get("pyspark"):
                prepare(server.session, folder)
            for workload in suite.workloads:
                if workload.name.startswith("small_script") or not (program := workload.programs.get("pyspark")):
                    continue
                program(server.session, folder)
                start, used, runs = time.perf_counter(), _processor_seconds(server.pid), 0
                while (wall := time.perf_counter() - start) < SHORTEST_SECONDS:
                    program(server.session, folder)
                    runs += 1
                busy = _processor_seconds(server.pid) - used
                suite_wall, suite_busy = suite_wall + wall / runs, suite_busy + busy / runs
                if suite.name == "small":
                    print(f"{workload.name}: {1000 * busy / runs:.2f} ms in the server, of {1000 * wall / runs:.2f}")
        if suite.name != "small" and cores > 1:
            # By Amdahl's law. The client's own time and waits for the disk count as serial.
            print(f"{suite.name}: at most {(cores * suite_wall - suite_busy) / (cores - 1) / suite_busy:.1%} serial")


if __name__ == "__main__":
    main()
