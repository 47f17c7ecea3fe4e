"""Times Firesteel beside DuckDB, Polars, DataFusion, Sail and Spark, and checks that their answers agree."""

import argparse
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from bench.engines import ENGINES, Engine
from bench.report import report
from bench.runner import measure
from bench.suites import SUITES
from bench.workload import Suite


def _is_chosen(name: str, prefixes: list[str]) -> bool:
    return not prefixes or name.startswith(tuple(prefixes))


def _arguments() -> argparse.Namespace:
    names = [workload.name for suite in SUITES for workload in suite.workloads]
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="names, or their beginnings (default: all)")
    parser.add_argument("--engine", action="append", choices=ENGINES, help="may be repeated (default: all installed)")
    parser.add_argument("--firesteel", default="firesteel", metavar="PATH", help="the program to time")
    parser.add_argument("--data", type=Path, default=Path("build/bench"), help="where the generated files are kept")
    parser.add_argument("--scale", type=float, default=1.0, help="of the generated files")
    parser.add_argument("--runs", type=int, default=5, help="timed runs, after one to warm up; 0 only checks")
    arguments = parser.parse_args()
    if unknown := [prefix for prefix in arguments.workloads if not any(_is_chosen(name, [prefix]) for name in names)]:
        parser.error(f"unknown workload: {', '.join(sorted(unknown))}")
    if arguments.runs < 0 or arguments.scale <= 0:
        parser.error("--scale must be positive, and --runs not negative")
    return arguments


def _engines(chosen: list[str] | None) -> list[Engine]:
    if chosen:
        return [engine for engine in ENGINES.values() if engine.name in chosen]
    installed = [engine for engine in ENGINES.values() if find_spec(engine.package)]
    if missing := [engine.name for engine in ENGINES.values() if engine not in installed]:
        print(f"Not installed: {', '.join(missing)}. See bench/requirements.txt.")
    return installed


def _files(suite: Suite, data: Path, scale: float) -> Path:
    folder = data.resolve() / (suite.name if scale == 1 else f"{suite.name}-{scale:g}")
    if not folder.exists():
        print(f"Generating {folder}", flush=True)
        unfinished = folder.with_name(f"{folder.name}.unfinished")
        suite.generate(unfinished, scale)
        unfinished.rename(folder)
    return folder


def main() -> int:
    arguments = _arguments()
    os.environ["TZ"] = "UTC"  # so that every engine means the same by a wall-clock time
    os.environ.setdefault("RUST_LOG", "error")  # Sail logs every session
    engines = _engines(arguments.engine)
    agreed = True
    for suite in SUITES:
        if workloads := [workload for workload in suite.workloads if _is_chosen(workload.name, arguments.workloads)]:
            folder = _files(suite, arguments.data, arguments.scale)
            results = measure(suite, workloads, folder, engines, arguments.runs, arguments.firesteel)
            agreed &= report(results, suite.targets)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
