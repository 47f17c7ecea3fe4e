"""Times one workload: each engine in a process of its own, the engines taking turns."""

import multiprocessing
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path

from bench.engines import ENGINES, Engine
from bench.workload import Program, Rows, Workload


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


def _serve(pipe: Connection, engine: str, firesteel: str, program: Program, folder: Path) -> None:
    """Answers each true request with a Run. After an error it sends the message instead, and ends."""
    try:
        with ENGINES[engine].start(firesteel) as running:
            pipe.send(None)
            while pipe.recv():
                start = time.perf_counter()
                rows = program(running.session, folder)
                seconds = time.perf_counter() - start
                pipe.send(Run(seconds, [tuple(row) for row in rows], running.version, _peak_bytes(running.pid)))
    except Exception as error:
        pipe.send(f"{type(error).__name__}: {error}")


def _receive(pipe: Connection, outcome: Outcome) -> None:
    try:
        reply = pipe.recv()
    except EOFError:
        reply = "its process died"
    if isinstance(reply, str):
        outcome.error = reply
    elif reply:
        outcome.runs.append(reply)


@contextmanager
def _process(outcome: Outcome, firesteel: str, program: Program, folder: Path) -> Iterator[Connection]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, outcome.engine, firesteel, program, folder))
    process.start()
    theirs.close()
    try:
        _receive(ours, outcome)  # so that no engine starts up while another is timed
        yield ours
    finally:
        if not outcome.error and process.is_alive():
            ours.send(False)
        process.join()


def measure(workload: Workload, folder: Path, engines: Sequence[Engine], runs: int, firesteel: str) -> list[Outcome]:
    """The first run of each engine warms it up, and comes on top of `runs`."""
    programs = {engine.name: workload.programs[engine.api] for engine in engines if engine.api in workload.programs}
    outcomes = [Outcome(engine) for engine in programs]
    files = [file for file in folder.rglob("*") if file.is_file()]
    with ExitStack() as stack:
        pipes = [stack.enter_context(_process(each, firesteel, programs[each.engine], folder)) for each in outcomes]
        for _ in range(1 + runs):
            for outcome, pipe in zip(outcomes, pipes, strict=True):
                if outcome.error:
                    continue
                for file in files:
                    file.touch()  # so that no engine answers from a cache of its own
                pipe.send(True)
                _receive(pipe, outcome)
    return outcomes
