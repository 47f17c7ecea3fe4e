"""How columns and rows reach a vectorised function and come back: as pandas or as Arrow objects, by Spark's rules.

Rows are a struct array on our side.
"""

import abc
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.errors import PySparkTypeError, PySparkValueError
from pyspark.sql import types
from pyspark.sql.pandas import types as pandas_types

from firesteel.worker.call import Call, failure, joined, wrong_type
from firesteel.worker.results import arrow_type_of, check_nulls

Spans = list[tuple[int, int]]


def _check_names(names: Iterable[Any], schema: types.StructType) -> None:
    found, wanted = set(map(str, names)), set(schema.names)
    problems = {"Missing": wanted - found, "Unexpected": found - wanted}
    if found != wanted:
        details = "".join(f" {label}: {', '.join(sorted(names))}." for label, names in problems.items() if names)
        raise failure(
            "RESULT_COLUMN_NAMES_MISMATCH", f"Column names of the returned data do not match specified schema.{details}"
        )


def _check_count(count: int, schema: types.StructType) -> None:
    if count != len(schema):
        raise failure(
            "RESULT_COLUMN_SCHEMA_MISMATCH",
            "Number of columns of the returned data doesn't match specified schema. "
            f"Expected: {len(schema)} Actual: {count}",
        )


def rows_of(columns: list[pa.Array], arrow_type: pa.StructType, count: int) -> pa.StructArray:
    rows = (
        pa.StructArray.from_arrays(columns, fields=list(arrow_type)) if columns else pa.array([{}] * count, arrow_type)
    )
    check_nulls(rows)
    return rows


class Dialect(abc.ABC):
    name: str
    column_class: Any
    column_label: str
    batch_class: Any
    batch_label: str

    def __init__(self, call: Call) -> None:
        self.call = call

    @abc.abstractmethod
    def column(self, array: pa.Array, data_type: types.DataType) -> Any: ...

    def argument(self, array: pa.Array, data_type: types.DataType) -> Any:
        """A column as a scalar function takes it."""
        return self.column(array, data_type)

    @abc.abstractmethod
    def batch(self, rows: pa.StructArray, schema: types.StructType) -> Any: ...

    @abc.abstractmethod
    def column_parts(self, array: pa.Array, field: types.StructField, spans: Spans) -> Iterator[Any]: ...

    @abc.abstractmethod
    def keys(self, array: pa.Array, data_type: types.DataType) -> Iterator[Any]: ...

    @abc.abstractmethod
    def tables(self, rows: pa.StructArray, schema: types.StructType, spans: Spans) -> Iterator[Any]: ...

    @abc.abstractmethod
    def result_column(self, result: Any, data_type: types.DataType) -> pa.Array: ...

    @abc.abstractmethod
    def result_values(self, values: list[Any], data_type: types.DataType) -> pa.Array:
        """From the single values that an aggregate gave."""

    @abc.abstractmethod
    def result_batch(self, result: Any, schema: types.StructType) -> pa.StructArray:
        """From what a partition map yielded."""

    @abc.abstractmethod
    def group_result(self, result: Any, schema: types.StructType, *, is_batch: bool) -> Any:
        """Checks and keeps what a grouped map gave, for `joined_results`."""

    @abc.abstractmethod
    def joined_results(self, results: list[Any], schema: types.StructType) -> pa.StructArray: ...


def _storage(arrow_type: pa.DataType) -> Any:
    """Equal for two types that Spark reads alike."""
    if pa.types.is_timestamp(arrow_type):
        return arrow_type.unit, arrow_type.tz is None
    if pa.types.is_nested(arrow_type):
        return arrow_type.id, [_storage(arrow_type.field(index).type) for index in range(arrow_type.num_fields)]
    return {pa.large_string(): pa.string(), pa.large_binary(): pa.binary()}.get(arrow_type, arrow_type)


def _relabelled(array: pa.Array, arrow_type: pa.DataType) -> pa.Array:
    """Struct fields go by position here, where a cast would go by name."""
    if array.type == arrow_type or not pa.types.is_struct(arrow_type):
        return array.cast(arrow_type)
    columns = [_relabelled(array.field(index), field.type) for index, field in enumerate(arrow_type)]
    return pa.StructArray.from_arrays(columns, fields=list(arrow_type), mask=array.is_null())


class Arrow(Dialect):
    name = "arrow_udf"
    column_class, column_label = pa.Array, "pyarrow.Array"
    batch_class, batch_label = pa.RecordBatch, "pyarrow.RecordBatch"

    def column(self, array: pa.Array, data_type: types.DataType) -> Any:
        return array

    def batch(self, rows: pa.StructArray, schema: types.StructType) -> Any:
        return pa.RecordBatch.from_struct_array(rows)

    def column_parts(self, array: pa.Array, field: types.StructField, spans: Spans) -> Iterator[Any]:
        return (array[start:end] for start, end in spans)

    def keys(self, array: pa.Array, data_type: types.DataType) -> Iterator[Any]:
        yield from array

    def tables(self, rows: pa.StructArray, schema: types.StructType, spans: Spans) -> Iterator[Any]:
        whole = pa.Table.from_batches([self.batch(rows, schema)])
        return (whole.slice(start, end - start) for start, end in spans)

    def result_column(self, result: Any, data_type: types.DataType) -> pa.Array:
        if not isinstance(result, pa.Array):
            raise wrong_type(self.column_label, type(result).__name__)
        array = result.cast(arrow_type_of(data_type))
        check_nulls(array)
        return array

    def result_values(self, values: list[Any], data_type: types.DataType) -> pa.Array:
        runs = itertools.groupby(values, lambda value: value.type if isinstance(value, pa.Scalar) else type(value))
        return joined([self.result_column(pa.array(list(run)), data_type) for _, run in runs], arrow_type_of(data_type))

    def _rows(self, columns: list[pa.Array], schema: types.StructType, count: int) -> pa.StructArray:
        arrow_type = arrow_type_of(schema)
        _check_count(len(columns), schema)
        pairs = list(zip(columns, arrow_type, strict=True))
        if wrong := [
            f"column '{field.name}' (expected {field.type}, actual {column.type})"
            for column, field in pairs
            if column.type != field.type and _storage(column.type) != _storage(field.type)
        ]:
            raise failure(
                "RESULT_COLUMN_TYPES_MISMATCH", f"Columns do not match in their data type: {', '.join(wrong)}."
            )
        return rows_of([_relabelled(column, field.type) for column, field in pairs], arrow_type, count)

    def result_batch(self, result: Any, schema: types.StructType) -> pa.StructArray:
        return self._rows(result.columns[: len(schema)], schema, len(result))

    def group_result(self, result: Any, schema: types.StructType, *, is_batch: bool) -> Any:
        if not is_batch and not isinstance(result, pa.Table):
            raise wrong_type("pyarrow.Table", type(result).__name__)
        if result.num_columns and result.schema.names != schema.names:
            _check_names(result.schema.names, schema)
            result = result.select(schema.names)
        return pa.Table.from_batches([result]) if is_batch else result

    def joined_results(self, results: list[Any], schema: types.StructType) -> pa.StructArray:
        parts = []
        for _, run in itertools.groupby((table for table in results if table.num_columns), lambda table: table.schema):
            table = pa.concat_tables(run)
            parts.append(self._rows([column.combine_chunks() for column in table.columns], schema, len(table)))
        return joined(parts, arrow_type_of(schema))


@functools.lru_cache(maxsize=256)
def _to_pandas(data_type: types.DataType, zone: str) -> Callable[[Any], Any]:
    return pandas_types._create_converter_to_pandas(data_type, timezone=zone, struct_in_pandas="dict")


@functools.lru_cache(maxsize=256)
def _from_pandas(data_type: types.DataType, zone: str) -> Callable[[Any], Any]:
    return pandas_types._create_converter_from_pandas(data_type, timezone=zone, error_on_duplicated_field_names=False)


def _changes_with_nulls(array: pa.Array) -> bool:
    """pandas turns integers beside a null into floats, and booleans into objects."""
    return bool(array.null_count) and (pa.types.is_integer(array.type) or pa.types.is_boolean(array.type))


def _converts_alike(array: pa.Array) -> bool:
    """Whether any part of it gets the dtypes that the whole does."""
    if pa.types.is_struct(array.type):
        return all(map(_converts_alike, array.flatten()))
    return _converts_alike(array.values) if pa.types.is_nested(array.type) else not _changes_with_nulls(array)


def _part(whole: Any, start: int, end: int) -> Any:
    part = whole.iloc[start:end].copy()
    part.index = pd.RangeIndex(end - start)
    return part


def _layout(frame: Any) -> Any:
    return *frame.columns.tolist(), *frame._mgr.get_dtypes()  # `dtypes` takes as long as a small function


class Pandas(Dialect):
    name = "pandas_udf"
    column_class, column_label = pd.Series, "pandas.Series"
    batch_class, batch_label = pd.DataFrame, "pandas.DataFrame"

    def column(self, array: pa.Array, data_type: types.DataType) -> Any:
        series = array.to_pandas(date_as_object=True, coerce_temporal_nanoseconds=True)
        return _to_pandas(data_type, self.call.zone)(series)

    def argument(self, array: pa.Array, data_type: types.DataType) -> Any:
        if isinstance(data_type, types.StructType):
            return self.batch(array, data_type)
        return self.column(array, data_type)

    def batch(self, rows: pa.StructArray, schema: types.StructType) -> Any:
        columns = [self.column(array, field.dataType) for array, field in zip(rows.flatten(), schema, strict=True)]
        frame = pd.DataFrame(dict(enumerate(columns)), index=pd.RangeIndex(len(rows)))
        frame.columns = schema.names
        return frame

    def _value_parts(self, array: pa.Array, data_type: types.DataType, spans: Spans) -> Iterator[Any]:
        """What each part's Series would hold. Converting a column costs far more than slicing one."""
        if _converts_alike(array):
            whole = self.column(array, data_type)._values
            return (whole[start:end].copy() for start, end in spans)
        if not _changes_with_nulls(array):
            return (self.column(array[start:end], data_type)._values for start, end in spans)
        widened = self.column(array, data_type)._values
        exact = self.column(array.fill_null(pa.scalar(0).cast(array.type)), data_type)._values
        nulls = [0, *array.is_null().to_numpy(zero_copy_only=False).cumsum().tolist()]
        return ((exact if nulls[start] == nulls[end] else widened)[start:end].copy() for start, end in spans)

    def column_parts(self, array: pa.Array, field: types.StructField, spans: Spans) -> Iterator[Any]:
        parts = self._value_parts(array, field.dataType, spans)
        return (pd.Series(part, dtype=part.dtype, name=field.name, copy=False) for part in parts)

    def keys(self, array: pa.Array, data_type: types.DataType) -> Iterator[Any]:
        return (
            part[0] for part in self._value_parts(array, data_type, list(itertools.pairwise(range(len(array) + 1))))
        )

    def tables(self, rows: pa.StructArray, schema: types.StructType, spans: Spans) -> Iterator[Any]:
        if _converts_alike(rows):
            whole = self.batch(rows, schema)
            return (_part(whole, start, end) for start, end in spans)
        columns = [
            self._value_parts(array, field.dataType, spans) for array, field in zip(rows.flatten(), schema, strict=True)
        ]
        names = pd.Index(schema.names)
        return (
            pd.DataFrame._from_arrays(list(parts), names.copy(), pd.RangeIndex(len(parts[0])), verify_integrity=False)
            for parts in zip(*columns, strict=True)
        )

    def _array(self, series: Any, data_type: types.DataType) -> pa.Array:
        arrow_type, safe = arrow_type_of(data_type), self.call.casts_safely
        if isinstance(series.dtype, pd.CategoricalDtype):
            series = series.astype(object if series.hasnans else series.dtype.categories.dtype)
        series = _from_pandas(data_type, self.call.zone)(series)
        mask = None if hasattr(series.array, "__arrow_array__") else series.isna()
        what = f"the column '{series.name}' with type '{series.dtype}'"
        try:
            try:
                array = pa.Array.from_pandas(series, mask=mask, type=arrow_type, safe=safe)
            except pa.ArrowInvalid:
                array = pa.Array.from_pandas(series, mask=mask).cast(arrow_type, safe=safe)
        except TypeError as error:
            raise PySparkTypeError(
                f"Cannot convert the output value of {what} to the specified return type of the column: '{arrow_type}'."
            ) from error
        except ValueError as error:
            raise PySparkValueError(f"Failed to convert the value of {what} to Arrow type '{arrow_type}'.") from error
        return (array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array).cast(arrow_type)

    def _rows(self, frame: Any, schema: types.StructType) -> pa.StructArray:
        if len(frame.columns) == 0:
            return pa.array([{}] * len(frame), arrow_type_of(schema))
        by_name = any(isinstance(name, str) for name in frame.columns)
        columns = [
            self._array(frame[field.name] if by_name else frame.iloc[:, index].rename(field.name), field.dataType)
            for index, field in enumerate(schema)
        ]
        return rows_of(columns, arrow_type_of(schema), len(frame))

    def result_column(self, result: Any, data_type: types.DataType) -> pa.Array:
        if isinstance(data_type, types.StructType):
            if not isinstance(result, pd.DataFrame):
                raise wrong_type(self.batch_label, type(result).__name__)
            return self._rows(result, data_type)
        if not isinstance(result, pd.Series):
            raise wrong_type(self.column_label, type(result).__name__)
        array = self._array(result, data_type)
        check_nulls(array)
        return array

    def result_values(self, values: list[Any], data_type: types.DataType) -> pa.Array:
        """In runs of one class, since pandas would turn integers that stand beside a None into floats."""
        arrays = [self._array(pd.Series(list(run)), data_type) for _, run in itertools.groupby(values, type)]
        array = joined(arrays, arrow_type_of(data_type))
        check_nulls(array)
        return array

    def _check_columns(self, frame: Any, names: list[Any], schema: types.StructType) -> None:
        if names == schema.names or (not names and frame.empty):
            return
        if any(isinstance(name, str) for name in frame.columns):
            _check_names(names, schema)
        _check_count(len(names), schema)

    def result_batch(self, result: Any, schema: types.StructType) -> pa.StructArray:
        self._check_columns(result, result.columns.tolist()[: len(schema)], schema)
        return self._rows(result, schema)

    def group_result(self, result: Any, schema: types.StructType, *, is_batch: bool) -> Any:
        if not isinstance(result, pd.DataFrame):
            raise wrong_type(self.batch_label, type(result).__name__)
        self._check_columns(result, result.columns.tolist(), schema)
        return result.copy()  # the function may fill the same frame again

    def joined_results(self, results: list[Any], schema: types.StructType) -> pa.StructArray:
        """Frames that are laid out alike are converted together."""
        alike: dict[Any, list[int]] = {}
        frames = list(filter(len, results))
        for index, frame in enumerate(frames):
            alike.setdefault(_layout(frame), []).append(index)
        parts = [
            self._rows(pd.concat([frames[index] for index in run], ignore_index=True), schema) for run in alike.values()
        ]
        rows = joined(parts, arrow_type_of(schema))
        if len(parts) < 2:
            return rows
        order = list(itertools.chain(*alike.values()))
        return rows.take(np.repeat(order, [len(frames[index]) for index in order]).argsort(kind="stable"))
