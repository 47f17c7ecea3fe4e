"""Arrow columns as the Python values that Spark passes to a function.

Columns are converted whole, nested ones too, and through NumPy where it gives the same objects: its `tolist` is ten
times as fast as Arrow's `to_pylist`.
"""

import datetime
import itertools
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import types

Reader = Callable[[pa.Array], list[Any]]

_MICROS_PER_DAY = 86_400_000_000
_FIRST_DAY, _LAST_DAY = (
    date.toordinal() - types.DateType.EPOCH_ORDINAL for date in (datetime.date.min, datetime.date.max)
)
_NUMBERS: dict[type, str] = {
    types.ByteType: "int8",
    types.ShortType: "int16",
    types.IntegerType: "int32",
    types.LongType: "int64",
    types.FloatType: "float32",
    types.DoubleType: "float64",
}


def local_zone_is_utc() -> bool:
    """Spark converts timestamps in the worker's own zone, not the session's."""
    return time.tzname == ("UTC", "UTC") and time.timezone == 0


def _with_nulls(values: list[Any], column: pa.Array) -> list[Any]:
    if column.null_count:
        valid = np.unpackbits(np.frombuffer(column.buffers()[0], np.uint8), count=len(column), bitorder="little")
        for row in np.flatnonzero(valid == 0).tolist():
            values[row] = None
    return values


def _view(column: pa.Array, dtype: str, count: int | None = None) -> Any:
    """The values or offsets. The server's columns start at offset 0, with zeros under their nulls."""
    return np.frombuffer(column.buffers()[1] or b"", dtype, len(column) if count is None else count)


def _read_numbers(dtype: str) -> Reader:
    return lambda column: _with_nulls(_view(column, dtype).tolist(), column)


def _read_times(data_type: types.DataType, dtype: str, unit: str, units_per_day: int, exact: bool) -> Reader:
    def read(column: pa.Array) -> list[Any]:
        values = _view(column, dtype)
        days = values // units_per_day
        # Past Python's years NumPy would give a number, where Spark's conversion raises.
        if exact and ((days >= _FIRST_DAY) & (days <= _LAST_DAY)).all():
            return _with_nulls(values.astype(unit).tolist(), column)
        return _with_nulls(list(map(data_type.fromInternal, values.tolist())), column)

    return read


def _read_objects(column: pa.Array) -> list[Any]:
    values: list[Any] = column.to_numpy(zero_copy_only=False).tolist()
    return values


def _split(column: pa.Array, items: list[Any]) -> list[list[Any]]:
    return [items[start:end] for start, end in itertools.pairwise(_view(column, "int32", len(column) + 1).tolist())]


def _read_arrays(read_elements: Reader) -> Reader:
    return lambda column: _with_nulls(_split(column, read_elements(column.values)), column)


def _read_maps(read_keys: Reader, read_values: Reader) -> Reader:
    def read(column: pa.Array) -> list[Any]:
        entries = list(zip(read_keys(column.keys), read_values(column.items), strict=True))
        return _with_nulls(list(map(dict, _split(column, entries))), column)

    return read


def _read_structs(readers: list[Reader], make: Callable[[tuple[Any, ...]], Any]) -> Reader:
    def read(column: pa.Array) -> list[Any]:
        fields = [read_field(column.field(index)) for index, read_field in enumerate(readers)]
        rows = zip(*fields, strict=True) if fields else itertools.repeat((), len(column))
        return _with_nulls(list(map(make, rows)), column)

    return read


def reader(data_type: types.DataType, binary_as_bytes: bool) -> Reader:
    def inner(inner_type: types.DataType) -> Reader:
        return reader(inner_type, binary_as_bytes)

    match data_type:
        case types.NumericType() if type(data_type) in _NUMBERS:
            return _read_numbers(_NUMBERS[type(data_type)])
        case types.NullType():
            return lambda column: [None] * len(column)
        case types.DateType():
            return _read_times(data_type, "int32", "datetime64[D]", 1, True)
        case types.TimestampType() | types.TimestampNTZType():
            exact = isinstance(data_type, types.TimestampNTZType) or local_zone_is_utc()
            return _read_times(data_type, "int64", "datetime64[us]", _MICROS_PER_DAY, exact)
        case types.DayTimeIntervalType():
            return _read_times(data_type, "int64", "timedelta64[us]", _MICROS_PER_DAY, True)
        case types.YearMonthIntervalType():
            return _read_numbers("int32")
        case types.BinaryType() if not binary_as_bytes:
            return lambda column: [None if value is None else bytearray(value) for value in _read_objects(column)]
        case types.BooleanType() | types.StringType() | types.BinaryType() | types.DecimalType():
            return _read_objects
        case types.ArrayType():
            return _read_arrays(inner(data_type.elementType))
        case types.MapType():
            return _read_maps(inner(data_type.keyType), inner(data_type.valueType))
        case types.StructType():
            names = data_type.names
            return _read_structs(
                [inner(field.dataType) for field in data_type], lambda row: types._create_row(names, row)
            )
        case types.VariantType():
            return _read_structs([_read_objects] * 2, lambda row: types.VariantVal(*row))
    raise NotImplementedError(f"Passing {data_type.simpleString()} to a Python function is not supported by Firesteel.")
