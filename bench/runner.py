"""Times workloads, the engines taking turns, and checks their answers."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from bench.engine_process import EngineProcess, Run, failure
from bench.engines import Engine
from bench.results import Fault, Result, Timing
from bench.workload import Rows, Suite, Workload, same_rows

JUDGES = ["spark", "duckdb", "sail", "datafusion", "polars", "firesteel"]
"""The first of these that answers gives the right answer."""
ENOUGH_SECONDS = 2
"""An engine whose timed runs of a workload add up to this gets no more: noise matters less to long runs."""

Attempts = dict[str, list[Run] | Fault]


@dataclass(frozen=True)
class Method:
    runs: int
    timeout: float
    firesteel: str


def _rows(run: Run) -> Rows:
    return run.rows() if callable(run.rows) else run.rows


def _add_run(runs: list[Run], reply: Run | Fault) -> list[Run] | Fault:
    if isinstance(reply, Fault):
        return reply
    try:
        return [*runs, replace(reply, rows=_rows(reply))]
    except Exception as error:  # what it wrote cannot be read
        return failure(error)


def _outcome(runs: list[Run] | Fault, source: str, expected: Rows) -> Timing | Fault:
    if isinstance(runs, Fault):
        return runs
    for rows in map(_rows, runs):
        if not same_rows(rows, expected):
            return Fault("wrong", f"{rows[:3]!s:.400}, where {source} has {expected[:3]!s:.400}")
    best_seconds = min(run.seconds for run in runs[1:] or runs)
    return Timing(best_seconds, max(run.peak_bytes for run in runs), runs[0].version)


def _judged(workload: Workload, attempts: Attempts, answers: dict[str, tuple[str, Rows]]) -> Result:
    """`answers` keeps who first answered each question, and how."""
    question = workload.question or workload.name
    for judge in JUDGES:
        if isinstance(runs := attempts.get(judge), list):
            answers.setdefault(question, (f"{judge} in {workload.name}", _rows(runs[0])))
    source, expected = answers.get(question, ("", []))
    outcomes = {engine: _outcome(runs, source, expected) for engine, runs in attempts.items()}
    return Result(workload.name, workload.is_scored, outcomes)


def measure(
    suite: Suite, workloads: Sequence[Workload], folder: Path, engines: Sequence[Engine], method: Method
) -> Iterator[Result]:
    """The first run of each engine warms it up, and comes on top of `method.runs`."""
    engines = [engine for engine in engines if any(each.program(engine.name, engine.api) for each in suite.workloads)]
    processes = {engine.name: EngineProcess(engine.name, method.firesteel, suite.name, folder) for engine in engines}
    files = [file for file in folder.rglob("*") if file.is_file()]
    answers: dict[str, tuple[str, Rows]] = {}
    with ExitStack() as stack:
        for process in processes.values():
            stack.callback(process.stop)
        for workload in workloads:
            attempts: Attempts = {
                engine.name: [] if workload.program(engine.name, engine.api) else Fault("n/a", "") for engine in engines
            }
            for _ in range(1 + method.runs):
                for engine, runs in attempts.items():
                    if isinstance(runs, Fault) or sum(run.seconds for run in runs[1:]) >= ENOUGH_SECONDS:
                        continue
                    for file in files:
                        file.touch()  # so that no engine answers from a cache of its own
                    attempts[engine] = _add_run(runs, processes[engine].run(workload.name, method.timeout))
            yield _judged(workload, attempts, answers)
