"""Functions of whole groups. Each row of a message is a group, with the group's rows in arrays of structs."""

import inspect
import itertools
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from firesteel.worker.call import Call, Kernel, each_of, slices, with_keywords
from firesteel.worker.dialects import Dialect


def _spans(groups: pa.ListArray) -> list[tuple[int, int]]:
    return list(itertools.pairwise(groups.offsets.to_numpy().tolist()))


def _row_type(groups_type: Any) -> Any:
    return groups_type.elementType


def aggregate(call: Call, dialect: Dialect, *, takes_iterator: bool = False) -> Kernel:
    function = call.function if takes_iterator else with_keywords(call.function, call.keywords)
    schema = _row_type(call.argument_types[0])

    def run(batch: pa.RecordBatch) -> pa.Array:
        groups = batch.column(0)
        spans = _spans(groups)
        columns = [
            dialect.column_parts(array, field, spans)
            for array, field in zip(groups.values.flatten(), schema, strict=True)
        ]
        calls = zip(*columns, strict=True) if columns else itertools.repeat((), len(batch))
        if takes_iterator:
            values = [function(iter([parts[0] if len(parts) == 1 else parts])) for parts in calls]
        else:
            values = [function(*parts) for parts in calls]
        return dialect.result_values(values, call.result_type)

    return run


def _keys(dialect: Dialect, columns: list[pa.Array], count: int) -> Iterator[tuple[Any, ...]]:
    keys = list(map(dialect.keys, columns, dialect.call.argument_types))
    return zip(*keys, strict=True) if keys else itertools.repeat((), count)


def grouped_map(call: Call, dialect: Dialect, *, sides: int = 1, takes_iterator: bool = False) -> Kernel:
    takes_key = len(inspect.getfullargspec(call.function).args) > sides
    schemas = list(map(_row_type, call.argument_types[-sides:]))
    result_schema = _row_type(call.result_type)

    def inputs(groups: pa.ListArray, schema: Any) -> Iterator[Any]:
        if not takes_iterator:
            return dialect.tables(groups.values, schema, _spans(groups))
        return ((dialect.batch(rows, schema) for rows in slices(group.values, call.batch_rows)) for group in groups)

    def run(batch: pa.RecordBatch) -> pa.Array:
        lists = batch.columns[-sides:]
        arguments = list(map(inputs, lists, schemas))
        if takes_key:
            arguments.insert(0, _keys(dialect, batch.columns[:-sides], len(batch)))
        results, offsets = [], [0]
        has_rows = any(len(groups.values) for groups in lists)  # without keys, no rows still make one group
        for group in zip(*arguments, strict=True):
            count = 0
            if has_rows:
                result = call.function(*group)
                for part in each_of(result, dialect.batch_class, dialect.batch_label) if takes_iterator else [result]:
                    results.append(dialect.group_result(part, result_schema, is_batch=takes_iterator))
                    count += len(part)
            offsets.append(offsets[-1] + count)
        return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), dialect.joined_results(results, result_schema))

    return run
