"""Times workloads: each engine in a process of its own, the engines taking turns."""

import multiprocessing
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path

from bench.engines import ENGINES, Engine
from bench.workload import Program, Rows, Suite, Workload


@dataclass(frozen=True)
class Run:
    seconds: float
    rows: Rows
    version: str
    peak_bytes: int


@dataclass
class Outcome:
    engine: str
    runs: list[Run] = field(default_factory=list)
    error: str | None = None


def _peak_bytes(pid: int) -> int:
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert peak
    return int(peak[1]) * 1024


def _serve(pipe: Connection, engine: str, firesteel: str, suite: Suite, folder: Path) -> None:
    """Answers each program with a Run or an error's message, until it is sent None."""
    with ENGINES[engine].start(firesteel) as running:
        if prepare := suite.preparations.get(ENGINES[engine].api):
            prepare(running.session, folder)
        pipe.send(None)
        while program := pipe.recv():
            try:
                start = time.perf_counter()
                rows = program(running.session, folder)
                seconds = time.perf_counter() - start
                rows = rows() if callable(rows) else rows
                pipe.send(Run(seconds, [tuple(row) for row in rows], running.version, _peak_bytes(running.pid)))
            except Exception as error:
                pipe.send(f"{type(error).__name__}: {str(error).strip().splitlines()[0]}")


def _run(pipe: Connection, program: Program, outcome: Outcome) -> None:
    try:
        pipe.send(program)
        reply = pipe.recv()
    except (EOFError, OSError):
        reply = "its process died"
    if isinstance(reply, str):
        outcome.error = reply
    else:
        outcome.runs.append(reply)


@contextmanager
def _process(engine: Engine, firesteel: str, suite: Suite, folder: Path) -> Iterator[Connection]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, engine.name, firesteel, suite, folder))
    process.start()
    theirs.close()
    try:
        with suppress(EOFError):
            ours.recv()  # so that no engine starts up while another is timed
        yield ours
    finally:
        with suppress(OSError):
            ours.send(None)
        process.join()


def measure(
    suite: Suite, workloads: Sequence[Workload], folder: Path, engines: Sequence[Engine], runs: int, firesteel: str
) -> Iterator[tuple[Workload, list[Outcome]]]:
    """The first run of each engine warms it up, and comes on top of `runs`."""
    engines = [engine for engine in engines if all(engine.api in workload.programs for workload in workloads)]
    files = [file for file in folder.rglob("*") if file.is_file()]
    with ExitStack() as stack:
        pipes = [stack.enter_context(_process(engine, firesteel, suite, folder)) for engine in engines]
        for workload in workloads:
            outcomes = [Outcome(engine.name) for engine in engines]
            for _ in range(1 + runs):
                for engine, outcome, pipe in zip(engines, outcomes, pipes, strict=True):
                    if outcome.error:
                        continue
                    for file in files:
                        file.touch()  # so that no engine answers from a cache of its own
                    _run(pipe, workload.programs[engine.api], outcome)
            yield workload, outcomes
