"""Times Firesteel beside DuckDB, Polars, DataFusion, Sail and Spark, and checks that their answers agree."""

import argparse
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from bench.engines import ENGINES, SUBJECT, Engine
from bench.report import markdown_table, print_result, print_suite
from bench.results import Fault, Result, save
from bench.runner import Method, measure
from bench.suites import SUITES, suite_files


def _named(names: list[str]) -> set[str]:
    """The workloads of the suites with these names; any other name is the beginning of workloads' names."""
    prefixes = tuple(name for name in names if name not in SUITES)
    return {
        workload.name
        for suite in SUITES.values()
        for workload in suite.workloads
        if suite.name in names or workload.name.startswith(prefixes)
    }


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument(
        "workloads", nargs="*", metavar="NAME", help="suites, or beginnings of workloads (default: all)"
    )
    parser.add_argument("--skip", action="append", default=[], metavar="NAME", help="leave these out; may be repeated")
    parser.add_argument("--engine", action="append", choices=ENGINES, help="may be repeated (default: all installed)")
    parser.add_argument("--firesteel", default="firesteel", metavar="PATH", help="the program to time")
    parser.add_argument("--data", type=Path, default=Path("build/bench"), help="where the generated files are kept")
    parser.add_argument("--scale", type=float, default=1.0, help="of the generated files")
    parser.add_argument("--runs", type=int, default=3, help="the most timed runs, after a warm-up; 0 only checks")
    parser.add_argument("--timeout", type=float, default=120, metavar="SECONDS", help="the limit of one run")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every result here")
    parser.add_argument("--generate-only", action="store_true", help="write the files and run nothing")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.workloads + arguments.skip if not _named([name])]:
        parser.error(f"unknown workload: {', '.join(sorted(unknown))}")
    if arguments.runs < 0 or arguments.scale <= 0 or arguments.timeout <= 0:
        parser.error("--scale and --timeout must be positive, and --runs not negative")
    if arguments.json and not arguments.json.parent.is_dir():
        parser.error(f"{arguments.json.parent} is not a folder")
    return arguments


def _engines(chosen: list[str] | None) -> list[Engine]:
    if chosen:
        return [engine for engine in ENGINES.values() if engine.name in chosen]
    installed = [engine for engine in ENGINES.values() if find_spec(engine.package)]
    if missing := [engine.name for engine in ENGINES.values() if engine not in installed]:
        print(f"Not installed: {', '.join(missing)}. See bench/requirements.txt.")
    return installed


def main() -> int:
    arguments = _arguments()
    os.environ["TZ"] = "UTC"  # so that every engine means the same by a wall-clock time
    os.environ.setdefault("RUST_LOG", "error")  # Sail logs every session
    engines = _engines(arguments.engine)
    method = Method(arguments.runs, arguments.timeout, arguments.firesteel)
    conditions = {"scale": arguments.scale, "runs": arguments.runs, "cores": len(os.sched_getaffinity(0))}
    chosen = _named(arguments.workloads or list(SUITES)) - _named(arguments.skip)
    found: dict[str, list[Result]] = {}
    for suite in SUITES.values():
        if not (workloads := [workload for workload in suite.workloads if workload.name in chosen]):
            continue
        folder = suite_files(suite, arguments.data, arguments.scale)
        if arguments.generate_only:
            continue
        results = found[suite.name] = []
        for result in measure(suite, workloads, folder, engines, method):
            print_result(result, is_first=not results)
            results.append(result)
        print_suite(results, suite.targets)
        if arguments.json:
            save(arguments.json, conditions, found)  # after each suite, so that an interrupted run keeps its work
    if found:
        print(f"\n{markdown_table(found)}")
    outcomes = [result.outcomes.get(SUBJECT) for results in found.values() for result in results]
    return int(any(isinstance(outcome, Fault) for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
