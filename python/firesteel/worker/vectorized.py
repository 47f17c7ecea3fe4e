"""Functions of whole columns: scalar ones, their iterator forms, and partition maps."""

import collections
from collections.abc import Iterator, Sized
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import types

from firesteel.worker.call import (
    Batches,
    Call,
    Kernel,
    Streamer,
    batch_of,
    each_of,
    failure,
    joined,
    slices,
    with_keywords,
    wrong_type,
)
from firesteel.worker.dialects import Dialect, Pandas
from firesteel.worker.results import arrow_type_of


def _arguments(dialect: Dialect, batch: pa.RecordBatch) -> list[Any]:
    return list(map(dialect.argument, batch.columns, dialect.call.argument_types))


def _result_class(dialect: Dialect) -> tuple[type, str]:
    if isinstance(dialect, Pandas) and isinstance(dialect.call.result_type, types.StructType):
        return dialect.batch_class, dialect.batch_label
    return dialect.column_class, dialect.column_label


def scalar(call: Call, dialect: Dialect) -> Kernel:
    function = with_keywords(call.function, call.keywords)

    def run(batch: pa.RecordBatch) -> pa.Array:
        result = function(*_arguments(dialect, batch))
        if not isinstance(result, Sized):
            raise wrong_type(_result_class(dialect)[1], type(result).__name__)
        if len(result) != len(batch):
            raise failure(
                "SCHEMA_MISMATCH_FOR_PANDAS_UDF",
                f"Result vector from {dialect.name} was not the required length: "
                f"expected {len(batch)}, got {len(result)}.",
            )
        return dialect.result_column(result, call.result_type)

    return lambda batch: joined(list(map(run, slices(batch, call.batch_rows))), arrow_type_of(call.result_type))


def _regrouped(batches: Batches, size: int) -> Batches:
    """Batches of exactly `size` rows but for the last, as Spark makes them."""
    waiting: collections.deque[pa.RecordBatch] = collections.deque()
    count = 0

    def take(wanted: int) -> pa.RecordBatch:
        parts = []
        while wanted > 0:
            batch = waiting.popleft()
            if len(batch) > wanted:
                waiting.appendleft(batch.slice(wanted))
            parts.append(batch.slice(0, wanted))
            wanted -= len(batch)
        if len(parts) == 1:
            return parts[0]
        return pa.RecordBatch.from_struct_array(pa.concat_arrays([part.to_struct_array() for part in parts]))

    for batch in batches:
        waiting.append(batch)
        count += len(batch)
        while count >= size:
            count -= size
            yield take(size)
    if count:
        yield take(count)


def iterator(call: Call, dialect: Dialect) -> Streamer:
    def stream(batches: Batches) -> Batches:
        taken = given = 0

        def feed() -> Iterator[Any]:
            nonlocal taken
            for batch in _regrouped(batches, call.batch_rows):
                taken += len(batch)
                arguments = _arguments(dialect, batch)
                yield arguments[0] if len(arguments) == 1 else tuple(arguments)

        inputs = feed()
        for result in each_of(call.function(inputs), *_result_class(dialect)):
            first, given = given, given + len(result)
            if given > taken:
                raise failure(
                    "OUTPUT_EXCEEDS_INPUT_ROWS", "The number of output rows must not exceed that of input rows."
                )
            yield batch_of([pa.array(np.arange(first, given)), dialect.result_column(result, call.result_type)])
        if next(inputs, None) is not None:
            raise failure("INPUT_NOT_FULLY_CONSUMED", "The input iterator must be fully consumed.")
        if given != taken:
            raise failure(
                "RESULT_ROWS_MISMATCH",
                f"The number of output rows ({given}) must match the number of input rows ({taken}).",
            )

    return stream


def iterator_kernel(call: Call, dialect: Dialect) -> Kernel:
    """For where the server has only a batch to give."""
    stream = iterator(call, dialect)
    return lambda batch: joined([part.column(1) for part in stream(iter([batch]))], arrow_type_of(call.result_type))


def partition_map(call: Call, dialect: Dialect) -> Streamer:
    names = [str(name) for name in call.keywords]
    schema = types.StructType(list(map(types.StructField, names, call.argument_types)))

    def named(batch: pa.RecordBatch) -> Any:
        fields = [field.with_name(name) for field, name in zip(batch.schema, names, strict=True)]
        rows = pa.StructArray.from_arrays(batch.columns, fields=fields) if fields else batch.to_struct_array()
        return dialect.batch(rows, schema)

    def stream(batches: Batches) -> Batches:
        results = call.function(map(named, _regrouped(batches, call.batch_rows)))
        for result in each_of(results, dialect.batch_class, dialect.batch_label):
            yield pa.RecordBatch.from_struct_array(dialect.result_batch(result, call.result_type))

    return stream
