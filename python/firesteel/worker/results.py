"""A function's return values as an Arrow column, by Spark's rules."""

import array
import datetime
import decimal
import functools
import inspect
import math
from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyspark.sql import types
from pyspark.sql.conversion import LocalDataToArrowConversion
from pyspark.sql.pandas import types as pandas_types

from firesteel.worker.arguments import local_zone_is_utc

Writer = Callable[[list[Any]], pa.Array]
Coercion = Callable[[Any], Any]

_WIDE = decimal.Context(prec=100, rounding=decimal.ROUND_HALF_UP)
_INTEGER_BITS: dict[type, int] = {
    types.ByteType: 8,
    types.ShortType: 16,
    types.IntegerType: 32,
    types.LongType: 64,
    types.DateType: 32,
    types.TimestampType: 64,
    types.TimestampNTZType: 64,
    types.DayTimeIntervalType: 64,
}
# Values of these classes go to Arrow as they are.
_READY: dict[type, type] = {
    types.BooleanType: bool,
    types.ByteType: int,
    types.ShortType: int,
    types.IntegerType: int,
    types.LongType: int,
    types.FloatType: float,
    types.DoubleType: float,
    types.StringType: str,
    types.BinaryType: bytes,
    types.DateType: datetime.date,
    types.TimestampType: datetime.datetime,
    types.TimestampNTZType: datetime.datetime,
}
# What the JVM can unpickle. Spark fails on any other class, NumPy's numbers among them.
_TRANSFERABLE = {bool, int, float, complex, str, bytes, bytearray, list, tuple, dict, set, frozenset, array.array}
_TRANSFERABLE |= {type(None), decimal.Decimal, datetime.date, datetime.datetime, datetime.time, datetime.timedelta}


def _instant_micros(_: types.TimestampType, value: datetime.datetime | None) -> int | None:
    if value is None:
        return None
    whole = value.replace(microsecond=0, fold=value.fold if value.tzinfo else 0)
    return int(whole.timestamp()) * 1_000_000 + value.microsecond


# PySpark uses `mktime`, whose answer for a repeated or skipped local time depends on its earlier calls. This takes the
# offset from before the change, so results repeat.
types.TimestampType.toInternal = _instant_micros  # type: ignore[method-assign, assignment]


@functools.lru_cache(maxsize=256)
def arrow_type_of(data_type: types.DataType) -> pa.DataType:
    # Clients before 4.2 take no zone, and use UTC.
    convert = pandas_types.to_arrow_schema
    options: dict[str, Any] = {"timezone": "UTC"} if "timezone" in inspect.signature(convert).parameters else {}
    return convert(types.StructType().add("result", data_type), **options).field(0).type


def check_nulls(column: pa.Array) -> None:
    """The optimizer believes a declaration that a part of a value is never null."""
    if pa.types.is_struct(column.type):
        present = column.drop_null() if column.null_count else column
        parts = present.flatten()
    elif pa.types.is_list(column.type):
        parts = [column.flatten()]
    elif pa.types.is_map(column.type):
        parts = [column.cast(pa.list_(column.type.field(0))).flatten()]
    else:
        return
    for index, part in enumerate(parts):
        if part.null_count and not column.type.field(index).nullable:
            raise ValueError(
                f"A function returned a null for `{column.type.field(index).name}`, which is not nullable."
            )
        check_nulls(part)


def _java_float(value: float) -> str:
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    number = decimal.Decimal(repr(value)).normalize(_WIDE)
    first, *rest = number.as_tuple().digits
    return f"{'-' * (value < 0)}{first}.{''.join(map(str, rest)) or 0}E{number.adjusted()}"


def _java_text(value: Any) -> str:
    kind = type(value)
    if value is None:
        return "null"
    if kind in (str, int, decimal.Decimal):
        return str(value)
    if kind is bool:
        return "true" if value else "false"
    if kind is float:
        return _java_float(value)
    if kind in (list, set, frozenset):
        return f"[{', '.join(map(_java_text, value))}]"
    if kind is dict:
        return "{" + ", ".join(f"{_java_text(key)}={_java_text(item)}" for key, item in value.items()) + "}"
    raise TypeError(
        f"A function declared to return a string returned a value of type {kind.__name__}. Spark would store the name "
        "of a Java object, which is not supported by Firesteel. Declare the return type, or return a str."
    )


def _mismatch(value: Any) -> None:
    """A value of another type than the declared one becomes null."""
    if type(value) not in _TRANSFERABLE:
        kind = f"{type(value).__module__}.{type(value).__qualname__}"
        raise TypeError(f"A function returned a value of type {kind}, which Spark cannot take. Return a built-in type.")


def _integer(bits: int) -> Coercion:
    half = 1 << (bits - 1)

    def coerce(value: Any) -> Any:
        if type(value) is not int or not -(1 << 63) <= value < 1 << 63:
            return _mismatch(value)
        return (value + half) % (2 * half) - half

    return coerce


def _decimal(data_type: types.DecimalType) -> Coercion:
    unit, digits = decimal.Decimal(1).scaleb(-data_type.scale), data_type.precision - data_type.scale

    def coerce(value: Any) -> Any:
        if type(value) is not decimal.Decimal:
            return _mismatch(value)
        if value.is_finite() and (not value or value.adjusted() < digits):
            rounded = value.quantize(unit, context=_WIDE)
            if not rounded or rounded.adjusted() < digits:
                return rounded
        raise ArithmeticError(
            f"[NUMERIC_VALUE_OUT_OF_RANGE] {value} cannot be represented as {data_type.simpleString()}."
        )

    return coerce


def _binary(value: Any) -> Any:
    if type(value) is str:
        return value.encode(errors="replace")
    return value if type(value) in (bytes, bytearray) else _mismatch(value)


def _string(value: Any) -> Any:
    # Java writes a lone surrogate as a question mark.
    return None if value is None else _java_text(value).encode(errors="replace")


def _array(element: Coercion) -> Coercion:
    sequences = (list, tuple, bytes, bytearray, array.array)
    return lambda value: list(map(element, value)) if type(value) in sequences else _mismatch(value)


def _map(key: Coercion, item: Coercion) -> Coercion:
    return lambda value: [(key(k), item(v)) for k, v in value.items()] if type(value) is dict else _mismatch(value)


def _struct(fields: list[Coercion]) -> Coercion:
    def coerce(value: Any) -> Any:
        if type(value) is not tuple:
            return _mismatch(value)
        if len(value) != len(fields):
            raise ValueError(
                "[STRUCT_ARRAY_LENGTH_MISMATCH] Input row doesn't have expected number of values required by the "
                f"schema. {len(fields)} fields are required while {len(value)} values are provided."
            )
        return tuple(field(item) for field, item in zip(fields, value, strict=True))

    return coerce


def _coercion(data_type: types.DataType) -> Coercion:
    """What Spark's JVM makes of a value that has been through `toInternal`. It never casts."""
    if type(data_type) in _INTEGER_BITS:
        return _integer(_INTEGER_BITS[type(data_type)])
    match data_type:
        case types.BooleanType() | types.FloatType() | types.DoubleType():
            kind = _READY[type(data_type)]
            return lambda value: value if type(value) is kind else _mismatch(value)
        case types.NullType():
            return _mismatch
        case types.DecimalType():
            return _decimal(data_type)
        case types.StringType():
            return _string
        case types.BinaryType():
            return _binary
        case types.ArrayType():
            return _array(_coercion(data_type.elementType))
        case types.MapType():
            return _map(_coercion(data_type.keyType), _coercion(data_type.valueType))
        case types.StructType():
            return _struct([_coercion(field.dataType) for field in data_type])
        case types.VariantType():
            return lambda value: value
    raise NotImplementedError(
        f"A Python function that returns {data_type.simpleString()} is not supported by Firesteel."
    )


def _is_ready(data_type: types.DataType, values: list[Any]) -> bool:
    kind = _READY.get(type(data_type))
    if not set(map(type, values)) <= {kind, type(None)}:
        return False
    if kind is not datetime.datetime:
        return True
    is_local = isinstance(data_type, types.TimestampType)
    return (not is_local or local_zone_is_utc()) and not any(value.tzinfo for value in values if value)


def plain_writer(data_type: types.DataType) -> Writer:
    """For `useArrow=False`: a value of the wrong type becomes null, and integers wrap."""
    arrow_type, coerce = arrow_type_of(data_type), _coercion(data_type)

    def write(values: list[Any]) -> pa.Array:
        if _is_ready(data_type, values):
            try:
                return pa.array(values, arrow_type)
            except (pa.ArrowInvalid, OverflowError, UnicodeError):
                pass
        if data_type.needConversion():
            values = list(map(data_type.toInternal, values))
        return pa.array(list(map(coerce, values)), arrow_type)

    return write


def casting_writer(data_type: types.DataType) -> Writer:
    """For `useArrow=True`: a value of the wrong type is cast, or is an error."""
    arrow_type = arrow_type_of(data_type)
    convert = LocalDataToArrowConversion._create_converter(data_type)

    def write(values: list[Any]) -> pa.Array:
        if not _is_ready(data_type, values):
            values = list(map(convert, values))
        try:
            return pa.array(values, arrow_type)
        except pa.ArrowInvalid:
            return pa.array(values).cast(arrow_type)

    return write
