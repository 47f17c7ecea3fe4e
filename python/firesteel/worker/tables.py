"""Table functions. Each result starts with the position in the partition of the input row that it came from."""

import contextlib
import dataclasses
import inspect
import itertools
import json
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types
from pyspark.sql.udtf import AnalyzeArgument, AnalyzeResult, SkipRestOfInputTableException

from firesteel.worker import arguments, results
from firesteel.worker.call import Batches, Call, Streamer, batch_of, failure, pickled, with_keywords
from firesteel.worker.dialects import rows_of

_PLAIN = 300
_RESULT_ROWS = 4096


@dataclasses.dataclass
class _Analyzed:
    """Stands for a class whose constructor may take what its `analyze` returned."""

    command: bytes
    result: AnalyzeResult

    def __call__(self) -> Any:
        handler = pickle.loads(self.command)
        return handler(self.result) if len(inspect.getfullargspec(handler.__init__).args) == 2 else handler()


def analyze(call: Call, batch: pa.RecordBatch, command: bytes) -> bytes:
    """`batch` has one row, with the values of the constant arguments."""
    described = [
        AnalyzeArgument(
            data_type, arguments.reader(data_type, call.binary_as_bytes)(column)[0], role == "t", role == "c"
        )
        for column, data_type, role in zip(batch.columns, call.argument_types, call.roles, strict=True)
    ]
    result = with_keywords(call.function.analyze, call.keywords)(*described)
    if not isinstance(result, AnalyzeResult) or not isinstance(result.schema, types.StructType):
        raise TypeError(f"`analyze` must return an AnalyzeResult with a StructType, but returned {result!r}.")
    answer = {
        "schema": result.schema.json(),
        "is_one_partition": bool(result.withSinglePartition),
        "partition": [column.name for column in result.partitionBy],
        "order": [
            [
                column.name,
                not column.ascending,
                column.ascending if column.overrideNullsFirst is None else column.overrideNullsFirst,
            ]
            for column in result.orderBy
        ],
        "select": [[column.name, column.alias] for column in result.select],
    }
    return json.dumps(answer).encode() + b"\n" + pickled(_Analyzed(command, result))


def _error_in(method: str, error: object) -> Exception:
    return failure(
        "UDTF_EXEC_ERROR", f"User defined table function encountered an error in the '{method}' method: {error}"
    )


def _returned_by(name: str, method: Callable[..., Any], values: Iterable[Any]) -> Iterable[Any]:
    try:
        returned = method(*values)
    except SkipRestOfInputTableException:
        raise
    except Exception as error:
        raise _error_in(name, error) from error
    if returned is None or hasattr(returned, "__iter__"):
        return () if returned is None else returned
    raise failure(
        "UDTF_RETURN_NOT_ITERABLE",
        f"The return value of the '{name}' method of the UDTF is invalid. It should be an iterable "
        f"(e.g., generator or list), but got '{type(returned).__name__}'.",
    )


class _Instance:
    """The user's object for one partition."""

    def __init__(self, call: Call) -> None:
        try:
            self._object = call.function()
        except Exception as error:
            raise _error_in("__init__", error) from error
        if not hasattr(self._object, "eval"):
            raise failure("UDTF_EXEC_ERROR", "The table function has not implemented the 'eval' method.")
        self._eval: Callable[..., Any] | None = with_keywords(self._object.eval, call.keywords)

    def _results(self, name: str, method: Callable[..., Any], values: Iterable[Any]) -> Iterator[Any]:
        """As in Spark, what a generator raises is not wrapped."""
        try:
            yield from _returned_by(name, method, values)
        except SkipRestOfInputTableException:
            self._eval = None

    def evaluate(self, values: Iterable[Any]) -> Iterable[Any]:
        return self._results("eval", self._eval, values) if self._eval else ()

    def terminate(self) -> Iterable[Any]:
        return self._results("terminate", getattr(self._object, "terminate", tuple), ())

    def close(self) -> None:
        getattr(self._object, "cleanup", tuple)()


# The position of an input, its partition key and its arguments; or None where a message ends.
_Input = tuple[int, Any, Iterable[Any]] | None


def _evaluated(call: Call, inputs: Iterator[_Input]) -> Iterator[tuple[int, Any] | None]:
    """Passes on each None, at which all results so far must be sent."""
    position, current = 0, None
    with contextlib.ExitStack() as cleanup:
        instance = None
        for item in inputs:
            if item is None:
                yield None
                continue
            position, key, values = item
            if instance and key != current:
                yield from zip(itertools.repeat(position), instance.terminate())
                cleanup.close()
                instance = None
            if not instance:
                instance, current = cleanup.enter_context(contextlib.closing(_Instance(call))), key
            yield from zip(itertools.repeat(position), instance.evaluate(values))
        if instance:
            yield from zip(itertools.repeat(position), instance.terminate())
    yield None


def _without_negative_zero(column: pa.Array) -> pa.Array:
    return pc.add(column, 0.0) if pa.types.is_floating(column.type) else column


def _keys(call: Call, batch: pa.RecordBatch) -> list[Any]:
    """As text, in which NaN equals itself."""
    columns = [
        _without_negative_zero(column).to_pylist()
        for column, role in zip(batch.columns, call.roles, strict=True)
        if role == "k"
    ]
    return list(map(repr, zip(*columns, strict=True))) if columns else [None] * len(batch)


def _check_row(row: Any, schema: types.StructType) -> tuple[Any, ...]:
    if row is None:
        return (None,) * len(schema)
    if hasattr(row, "__len__") and len(row) != len(schema):
        raise failure(
            "UDTF_RETURN_SCHEMA_MISMATCH",
            "The number of columns in the result does not match the specified schema. "
            f"Expected column count: {len(schema)}, Actual column count: {len(row)}.",
        )
    if isinstance(row, dict):
        return tuple(map(row.get, schema.names))
    if not isinstance(row, (tuple, list)):
        raise failure(
            "UDTF_INVALID_OUTPUT_ROW_TYPE",
            f"The type of an individual output row of the UDTF is invalid. Each row should be a tuple, list, or dict, "
            f"but got '{type(row).__name__}'.",
        )
    return tuple(row)


def of_rows(call: Call) -> Streamer:
    schema = call.result_type
    readers = [
        arguments.reader(data_type, call.binary_as_bytes)
        for data_type, role in zip(call.argument_types, call.roles, strict=True)
        if role != "k"
    ]
    writer = results.plain_writer if call.eval_type == _PLAIN else results.casting_writer
    writers = [writer(field.dataType) for field in schema]

    def inputs(batches: Batches) -> Iterator[_Input]:
        first = 0
        for batch in batches:
            columns = [read(batch.column(index)) for index, read in enumerate(readers)]
            rows = zip(*columns, strict=True) if columns else itertools.repeat(())
            yield from zip(itertools.count(first), _keys(call, batch), rows)
            yield None
            first += len(batch)

    def written(positions: list[int], rows: list[tuple[Any, ...]]) -> pa.RecordBatch:
        columns = [write(list(values)) for write, values in zip(writers, zip(*rows, strict=True), strict=True)]
        rows_of(columns, results.arrow_type_of(schema), len(rows))
        return batch_of([pa.array(positions, pa.int64()), *columns])

    def stream(batches: Batches) -> Batches:
        positions, rows = [], []
        for item in _evaluated(call, inputs(batches)):
            if item:
                positions.append(item[0])
                rows.append(_check_row(item[1], schema))
            if rows and (not item or len(rows) == _RESULT_ROWS):
                yield written(positions, rows)
                positions, rows = [], []

    return stream


def of_batches(call: Call) -> Streamer:
    """An Arrow table function, whose results belong to no one row."""
    arrow_type = results.arrow_type_of(call.result_type)

    def inputs(batches: Batches) -> Iterator[_Input]:
        for batch in batches:
            start = 0
            for key, run in itertools.groupby(_keys(call, batch)):
                part = batch.slice(start, len(list(run)))
                start += len(part)
                yield (
                    0,
                    key,
                    [
                        pa.RecordBatch.from_struct_array(column) if role == "t" else column
                        for column, role in zip(part.columns, call.roles, strict=True)
                        if role != "k"
                    ],
                )

    def written(batch: pa.RecordBatch) -> pa.RecordBatch:
        if batch.schema.names != call.result_type.names:
            raise failure(
                "UDTF_RETURN_SCHEMA_MISMATCH",
                f"The columns {batch.schema.names} of the result are not {call.result_type.names}, as specified.",
            )
        try:
            columns = [column.cast(field.type) for column, field in zip(batch.columns, arrow_type, strict=True)]
        except pa.ArrowException as error:
            raise failure("RESULT_COLUMNS_MISMATCH_FOR_ARROW_UDTF", f"A column has the wrong type: {error}") from error
        rows_of(columns, arrow_type, len(batch))
        return batch_of([pa.array(np.zeros(len(batch), np.int64)), *columns])

    def stream(batches: Batches) -> Batches:
        for _, result in filter(None, _evaluated(call, inputs(batches))):
            if not isinstance(result, (pa.Table, pa.RecordBatch)):
                raise failure(
                    "UDTF_ARROW_TYPE_CONVERSION_ERROR",
                    f"An Arrow UDTF must yield pyarrow.Table or pyarrow.RecordBatch, not {type(result).__name__}.",
                )
            yield from map(written, filter(len, result.to_batches() if isinstance(result, pa.Table) else [result]))

    return stream
