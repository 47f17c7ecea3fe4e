"""Answers the requests of src/cluster/bridge.c."""

import contextlib
import json
import os
import re
import select
import socket
import struct
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NoReturn

from firesteel.cluster.shuffles import Shuffles, Task
from firesteel.frames import Frame, orders, read_frame, send_frame

_COUNT = struct.Struct("=I")
_POLL_SECONDS = 0.1
_MOST_JOBS = 256


def _describe(error: BaseException) -> bytes:
    """A task's own error comes back inside Spark's."""
    text = str(error)
    if own := re.search(r"firesteel-error:([0-9a-f]+)", text):
        return bytes.fromhex(own[1])
    lines = [line for line in text.splitlines() if line.strip() and not re.match(r"\s|An error occurred while", line)]
    cause = re.sub(r"^: (org\.apache\.spark\.SparkException: )?", "", " ".join(lines[:6]))
    return f"CLUSTER_JOB_FAILED 0 {cause}".encode(errors="backslashreplace")


def _tasks(layout: dict[str, Any], data: bytes) -> list[Task]:
    end, tasks = layout["size"], []
    for size, *selections in layout["tasks"]:
        slots: dict[int, frozenset[int]] = {}
        for stage, numbers in selections:
            slots[stage] = slots.get(stage, frozenset()).union(numbers)
        tasks.append(Task(data[end : end + size], list(slots.items())))
        end += size
    return tasks


class _Bridge:
    def __init__(self, start: Callable[[str, str], Shuffles]) -> None:
        self._start_spark = start
        self._starting = threading.Lock()
        self._shuffles: Shuffles | None = None
        self._jobs = ThreadPoolExecutor(_MOST_JOBS)  # each thread keeps a connection to the JVM

    def _start(self, master: str, version: str) -> Shuffles:
        with self._starting:
            if self._shuffles is None or self._shuffles.has_stopped():
                self.stop()
                self._shuffles = self._start_spark(master, version)
            return self._shuffles

    def stop(self) -> None:
        stopped, self._shuffles = self._shuffles, None
        if stopped:
            stopped.stop()

    def _fetch(self, connection: socket.socket, shuffles: Shuffles, stage: int, slots: list[int]) -> list[bytes]:
        """The server says nothing while it waits, unless it hangs up."""
        group = uuid.uuid4().hex
        job = self._jobs.submit(shuffles.fetch, stage, slots, group)
        while not wait([job], _POLL_SECONDS).done:
            try:
                if select.select([connection], [], [], 0)[0]:
                    raise ConnectionError
                send_frame(connection, Frame.UPDATES, _COUNT.pack(shuffles.count_finished_tasks(group)))
            except ConnectionError:
                shuffles.cancel(group)  # again and again, since the job may not have begun
        return job.result()

    def _answer(self, connection: socket.socket, kind: int, stage: int, request: Any, data: bytes) -> list[bytes]:
        if kind == Frame.START:
            return [_COUNT.pack(self._start(data.decode(), request["version"]).core_count())]
        if self._shuffles is None:
            raise RuntimeError("Spark's driver has stopped.")
        if kind == Frame.CALL:
            return self._fetch(connection, self._shuffles, stage, request)
        self._shuffles.add(stage, data[: request["size"]], _tasks(request, data), request["slots"])
        return []

    def serve(self, connection: socket.socket) -> None:
        stages = set()
        with connection, connection.makefile("rb") as requests, contextlib.suppress(ConnectionError):
            while True:
                kind, _, stage, content = read_frame(requests)
                request, _, data = content.partition(b"\n")
                if kind == Frame.LOAD:
                    stages.add(stage)
                try:
                    results = self._answer(connection, kind, stage, json.loads(request), data)
                except Exception as error:
                    send_frame(connection, Frame.ERROR, _describe(error))
                    continue
                for result in results:
                    send_frame(connection, Frame.RESULT, result)
                send_frame(connection, Frame.DONE)
        if self._shuffles:
            self._shuffles.forget(stages)


def serve(start: Callable[[str, str], Shuffles]) -> NoReturn:
    """`start` takes the master and the engine's version."""
    bridge = _Bridge(start)
    for _, descriptor in orders():
        if descriptor is not None:
            os.set_inheritable(descriptor, False)
            threading.Thread(target=bridge.serve, args=(socket.socket(fileno=descriptor),), daemon=True).start()
    bridge.stop()
    os._exit(0)
