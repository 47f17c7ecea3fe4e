"""One user-defined function, from Arrow arguments to an Arrow result."""

import contextlib
import functools
import json
import os
import pickle
import sys
from collections.abc import Callable
from typing import Any

import pandas  # noqa: F401 - pyarrow imports it on first use, which each worker would otherwise pay for
import pyarrow as pa
from pyspark import TaskContext
from pyspark.errors import PySparkRuntimeError
from pyspark.sql.types import DataType, StructType

from firesteel import compiler
from firesteel.worker import arguments, results

_ARROW_OPTIMIZED = 101


def _with_keywords(function: Callable[..., Any], keywords: list[str | None]) -> Callable[..., Any]:
    def call(*values: Any) -> Any:
        pairs = list(zip(keywords, values, strict=True))
        return function(*(value for key, value in pairs if key is None), **{key: value for key, value in pairs if key})

    return call if keywords else function


class Function:
    def __init__(self, frame: bytes) -> None:
        self.frame = frame
        description, _, self._command = frame.partition(b"\n")
        self._description = json.loads(description)

    @functools.cached_property
    def _unpickled(self) -> tuple[Callable[..., Any], DataType]:
        """Loading waits for the first call, which can report its errors."""
        description = self._description
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        if description["python_version"] != version:
            raise PySparkRuntimeError(
                f"[PYTHON_VERSION_MISMATCH] The function was made by Python {description['python_version']}, but the "
                f"server's workers run Python {version} ({sys.executable}). Start the server with the client's version."
            )
        with contextlib.suppress(OSError):
            os.chdir(description["directory"] or ".")

        function, result_type = pickle.loads(self._command)
        return function, result_type

    def compile(self) -> bytes:
        """The compiler's answer as JSON."""
        description = self._description
        answer = compiler.translate(
            self._unpickled[0],
            [field["type"] for field in json.loads(description["arguments"])["fields"]],
            json.loads(description["result"]),
            keywords=description["keywords"],
            zone=description["zone"],
            casts_result=description["eval_type"] == _ARROW_OPTIMIZED,
        )
        return json.dumps(answer).encode()

    @functools.cached_property
    def _loaded(self) -> tuple[Callable[..., Any], list[arguments.Reader], results.Writer]:
        description = self._description
        function, result_type = self._unpickled
        schema = StructType.fromJson(json.loads(description["arguments"]))
        readers = [arguments.reader(field.dataType, description["binary_as_bytes"]) for field in schema]
        writer = results.casting_writer if description["eval_type"] == _ARROW_OPTIMIZED else results.plain_writer
        return _with_keywords(function, description["keywords"]), readers, writer(result_type)

    def run(self, stream: bytes, morsel: int) -> bytes:
        context = TaskContext._getOrCreate()
        context._partitionId = context._taskAttemptId = morsel
        context._stageId = context._attemptNumber = 0
        context._cpus, context._localProperties, context._resources = 1, {}, {}

        function, readers, write = self._loaded
        batch = pa.ipc.open_stream(stream).read_next_batch()
        columns = [read(column) for read, column in zip(readers, batch.columns, strict=True)]
        # `map` would be as fast, but would take a StopIteration from the function for the end of the rows.
        if len(columns) == 1:
            values = [function(value) for value in columns[0]]
        elif columns:
            values = [function(*row) for row in zip(*columns, strict=True)]
        else:
            values = [function() for _ in range(batch.num_rows)]

        result = pa.record_batch([write(values)], ["result"])
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, result.schema) as writer:
            writer.write_batch(result)
        return bytes(sink.getvalue())


@functools.lru_cache(maxsize=32)
def compiled(frame: bytes) -> bytes:
    return Function(frame).compile()
