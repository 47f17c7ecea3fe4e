"""One user-defined function: loading it, and choosing how to run its kind."""

import contextlib
import functools
import json
import os
import pickle
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import pyarrow as pa
from pyspark import BarrierTaskContext, TaskContext

from firesteel import compiler
from firesteel.worker import arguments, files, groups, results, tables, vectorized
from firesteel.worker.accumulators import Accumulators
from firesteel.worker.call import Batches, Call, Kernel, Streamer, batch_of, failure, with_keywords
from firesteel.worker.dialects import Arrow, Pandas

_ARROW_OPTIMIZED = 101


def _row_by_row(call: Call) -> Kernel:
    function = with_keywords(call.function, call.keywords)
    readers = [arguments.reader(data_type, call.binary_as_bytes) for data_type in call.argument_types]
    write = (results.casting_writer if call.eval_type == _ARROW_OPTIMIZED else results.plain_writer)(call.result_type)

    def run(batch: pa.RecordBatch) -> pa.Array:
        columns = [read(column) for read, column in zip(readers, batch.columns, strict=True)]
        values = list(map(function, *columns)) if columns else [function() for _ in range(len(batch))]
        if len(values) != len(batch):  # `map` takes it for the end of the rows
            raise RuntimeError("The function raised StopIteration.")
        return write(values)

    return run


# By the eval types of src/plan/python_kinds.h.
_KERNELS: dict[int, Callable[[Call], Kernel]] = {
    100: _row_by_row,
    101: _row_by_row,
    200: lambda call: vectorized.scalar(call, Pandas(call)),
    201: lambda call: groups.grouped_map(call, Pandas(call)),
    202: lambda call: groups.aggregate(call, Pandas(call)),
    204: lambda call: vectorized.iterator_kernel(call, Pandas(call)),
    206: lambda call: groups.grouped_map(call, Pandas(call), sides=2),
    209: lambda call: groups.grouped_map(call, Arrow(call)),
    210: lambda call: groups.grouped_map(call, Arrow(call), sides=2),
    215: lambda call: groups.grouped_map(call, Arrow(call), takes_iterator=True),
    216: lambda call: groups.grouped_map(call, Pandas(call), takes_iterator=True),
    217: lambda call: groups.aggregate(call, Pandas(call), takes_iterator=True),
    250: lambda call: vectorized.scalar(call, Arrow(call)),
    251: lambda call: vectorized.iterator_kernel(call, Arrow(call)),
    252: lambda call: groups.aggregate(call, Arrow(call)),
    254: lambda call: groups.aggregate(call, Arrow(call), takes_iterator=True),
}
_STREAMERS: dict[int, Callable[[Call], Streamer]] = {
    204: lambda call: vectorized.iterator(call, Pandas(call)),
    205: lambda call: vectorized.partition_map(call, Pandas(call)),
    207: lambda call: vectorized.partition_map(call, Arrow(call)),
    251: lambda call: vectorized.iterator(call, Arrow(call)),
    300: tables.of_rows,
    301: tables.of_rows,
    302: tables.of_batches,
}


def _refuse_barrier() -> NoReturn:
    raise failure("UNSUPPORTED_BY_FIRESTEEL", "BarrierTaskContext is not supported by Firesteel.")


BarrierTaskContext.get = _refuse_barrier  # type: ignore[method-assign]


def _enter_partition(number: int) -> None:
    context = TaskContext._getOrCreate()
    context._partitionId = context._taskAttemptId = number
    context._stageId = context._attemptNumber = 0
    context._cpus, context._localProperties, context._resources = 1, {}, {}


class Function:
    def __init__(self, frame: bytes) -> None:
        self.frame = frame
        description, _, self._command = frame.partition(b"\n")
        self._description = json.loads(description)
        self.accumulators = Accumulators()

    @functools.cached_property
    def _call(self) -> Call:
        """Loading waits for the first call, which can report its errors."""
        description = self._description
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        if description["python_version"] != version:
            raise failure(
                "PYTHON_VERSION_MISMATCH",
                f"The function was made by Python {description['python_version']}, but the server's workers run "
                f"Python {version} ({sys.executable}). Start the server with the client's version.",
            )
        with contextlib.suppress(OSError):
            os.chdir(description["directory"] or ".")
        files.install(description["home"], description["artifacts"])
        loaded: Any = pickle.loads(self._command)
        return Call.described(description, loaded[0] if isinstance(loaded, tuple) else loaded)

    def compile(self) -> bytes:
        """The compiler's answer as JSON."""
        description = self._description
        answer = compiler.translate(
            self._call.function,
            [field["type"] for field in json.loads(description["arguments"])["fields"]],
            json.loads(description["result"]),
            keywords=description["keywords"],
            zone=description["zone"],
            casts_result=description["eval_type"] == _ARROW_OPTIMIZED,
        )
        return json.dumps(answer).encode()

    def analyze(self, batch: pa.RecordBatch) -> bytes:
        return tables.analyze(self._call, batch, self._command)

    @functools.cached_property
    def _kernel(self) -> Kernel:
        return _KERNELS[self._call.eval_type](self._call)

    def run(self, batch: pa.RecordBatch, morsel: int) -> pa.RecordBatch:
        _enter_partition(morsel)
        return batch_of([self._kernel(batch)])

    def stream(self, batches: Batches, morsel: int) -> Batches:
        _enter_partition(morsel)
        return _STREAMERS[self._call.eval_type](self._call)(batches)


@functools.lru_cache(maxsize=32)
def compiled(frame: bytes) -> bytes:
    return Function(frame).compile()
