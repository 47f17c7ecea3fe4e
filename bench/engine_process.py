"""Keeps an engine in a process of its own, so that its crash or hang costs one workload and no more."""

import multiprocessing
import os
import re
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from bench.engines import ENGINES, Running
from bench.results import Fault
from bench.suites import SUITES
from bench.workload import Program, Rows

START_SECONDS, STOP_SECONDS = 180, 10


@dataclass(frozen=True)
class Run:
    seconds: float
    rows: Rows | Callable[[], Rows]
    version: str
    peak_bytes: int


def failure(error: Exception) -> Fault:
    first_line = str(error).strip().partition("\n")[0]
    return Fault("failed", f"{type(error).__name__}: {first_line[:300]}")


def peak_bytes(pid: int) -> int:
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert peak
    return int(peak[1]) * 1024


def _timed(program: Program, running: Running, folder: Path) -> Run:
    with suppress(OSError):  # if it is refused, the peak is that since the start
        Path(f"/proc/{running.pid}/clear_refs").write_text("5")
    start = time.perf_counter()
    rows = program(running.session, folder)
    seconds = time.perf_counter() - start
    peak = peak_bytes(running.pid)
    return Run(seconds, rows if callable(rows) else [tuple(row) for row in rows], running.version, peak)


def _serve(pipe: Connection, engine_name: str, firesteel: str, suite_name: str, folder: Path) -> None:
    """Answers each workload's name with a Run, until it is sent None or has answered with a Fault."""
    os.setsid()  # so that a server ends with this process
    engine, suite = ENGINES[engine_name], SUITES[suite_name]
    programs = {workload.name: workload.program(engine.name, engine.api) for workload in suite.workloads}
    with engine.start(firesteel) as running:
        try:
            if prepare := suite.preparations.get(engine.api):
                prepare(running.session, folder)
            pipe.send(None)
            while program := programs.get(pipe.recv()):
                pipe.send(_timed(program, running, folder))
        except EOFError:  # the main process has ended
            pass
        except Exception as error:
            pipe.send(failure(error))


class EngineProcess:
    """Starts when first needed, and again after a fault."""

    def __init__(self, engine: str, firesteel: str, suite: str, folder: Path) -> None:
        self._arguments = engine, firesteel, suite, folder
        self._process: BaseProcess | None = None

    def _start(self) -> Run | Fault | None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, *self._arguments))
        self._process.start()
        theirs.close()
        return self._receive(START_SECONDS)

    def _receive(self, timeout: float) -> Run | Fault | None:
        return self._pipe.recv() if self._pipe.poll(timeout) else Fault("timeout", f"no answer in {timeout:g} s")

    def _ask(self, workload: str, timeout: float) -> Run | Fault | None:
        self._pipe.send(workload)
        return self._receive(timeout)

    def run(self, workload: str, timeout: float) -> Run | Fault:
        try:
            reply = (None if self._process else self._start()) or self._ask(workload, timeout)
        except (EOFError, OSError):
            reply = Fault("failed", "its process died")
        assert reply
        if isinstance(reply, Fault):
            self.stop(grace=0 if reply.kind == "timeout" else STOP_SECONDS)
        return reply

    def stop(self, grace: float = STOP_SECONDS) -> None:
        process, self._process = self._process, None
        if not process or not process.pid:
            return
        try:
            with suppress(OSError):
                self._pipe.send(None)
            process.join(grace)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.join()
