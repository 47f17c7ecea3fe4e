"""Spark's values as Python's, and back, as the workers convert them."""

import re
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from firesteel.compiler import decimals, formats, sequences, times
from firesteel.compiler.tracing import (
    SQL_TYPES,
    Literal,
    Raised,
    Sym,
    Unsupported,
    Unsure,
    cast,
    decide,
    emit,
    emit_int,
    kind_of,
    require,
    within,
)
from firesteel.compiler.values import Object, Pending, Routine, expect, expect_constant, settled, type_name

SparkType = Any
"""As Spark's JSON has it."""

_INTEGERS = {"byte": ("tinyint", 8), "short": ("smallint", 16), "integer": ("int", 32), "long": ("bigint", 64)}
_KINDS: dict[str, type] = dict.fromkeys(_INTEGERS, int) | {"float": float, "double": float, "boolean": bool}
_KINDS |= {"string": str, "date": date, "timestamp": datetime, "timestamp_ntz": datetime}


def _name(spark_type: SparkType) -> str:
    return str(spark_type if isinstance(spark_type, str) else spark_type["type"])


def _row(column: Sym, fields: list[dict[str, Any]]) -> Object:
    def pending(position: int) -> Pending:
        return Pending(
            lambda: _nullable(emit(object, "field", column, position=position, nullable=True), fields[position]["type"])
        )

    values = {field["name"]: pending(position) for position, field in enumerate(fields)}
    if len(values) < len(fields) or not fields:
        raise Unsupported("it takes a struct with repeated names, or with none")

    def item(key: Any) -> Any:
        expect_constant(key)
        if type(key) is int and 0 <= key < len(fields):
            return pending(key)
        require(key in values)
        return values[key]

    row = Object("Row", __getitem__=Routine(item))
    row.attributes |= {name: value for name, value in values.items() if not hasattr(tuple, name) and name != "asDict"}
    return row


def _dict(column: Sym, value_type: SparkType) -> Object:
    def has(key: Any) -> Any:
        expect(str, key)
        return emit(bool, "array_contains", emit(list, "map_keys", column), key)

    def get(key: Any, default: Any = None) -> Any:
        return (
            _nullable(emit(object, "element_at", column, key, nullable=True), value_type)
            if decide(has(key))
            else default
        )

    def item(key: Any) -> Any:
        if not decide(has(key)):
            raise Raised(KeyError)
        return get(key)

    size = Routine(lambda: emit_int("size", column))
    return Object("dict", get=Routine(get), __getitem__=Routine(item), __contains__=Routine(has), __len__=size)


def _element(element: Sym, spark_type: SparkType) -> Any:
    require(not decide(emit(bool, "isnull", element)))
    return _present(element, spark_type)


def _precision_and_scale(name: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", name)))


def _present(column: Sym, spark_type: SparkType) -> Any:
    name = _name(spark_type)
    if name == "struct":
        return _row(column, spark_type["fields"])
    if name == "array" and _name(spark_type["elementType"]) in _KINDS:
        return sequences.each(column, lambda element: _element(element, spark_type["elementType"]))
    if name == "map" and spark_type["keyType"] == "string":
        return _dict(column, spark_type["valueType"])
    if name.startswith("decimal"):
        precision, scale = _precision_and_scale(name)
        return decimals.DecimalSym(column.column, precision - scale, scale)
    if name not in _KINDS:
        raise Unsupported(f"it takes a value of type {name}")
    if name == "string":
        return emit(str, "make_valid_utf8", column)
    if name == "timestamp":
        return times.wall_clock(Sym(datetime, column.column))
    kind = _KINDS[name]
    value = Sym(kind, column.column) if name in ("long", "double", "boolean", "date") else cast(column, kind)
    return times.checked(value) if kind in (date, datetime) else value


def _nullable(column: Sym, spark_type: SparkType) -> Any:
    return None if spark_type == "void" or decide(emit(bool, "isnull", column)) else _present(column, spark_type)


def argument(column: int, spark_type: SparkType) -> Pending:
    return Pending(lambda: _nullable(Sym(object, column), spark_type))


def _scalar(value: Any, name: str, casts: bool) -> Any:
    if name in _INTEGERS:
        sql_type, bits = _INTEGERS[name]
        return value if bits == 64 else cast(within(value, -(1 << bits - 1), (1 << bits - 1) - 1), int, sql_type)
    if name == "timestamp":
        return times.instant(value, minds_fold=casts)
    return cast(value, _KINDS[name], name) if name in ("float", "timestamp_ntz") else value


def _mismatch(value: Any, name: str, casts: bool) -> Any:
    """Spark casts almost nothing, and makes the rest null."""
    kind = kind_of(value)
    if not casts and name == "string" and kind in (int, bool):
        return ("true" if decide(value) else "false") if kind is bool else formats.to_text(value)
    if not casts and name == "date" and kind is datetime:
        return cast(value, date)
    if not casts and kind in (bool, int, float, str) and _KINDS.get(name) in (bool, int, float):
        return None
    raise Unsupported(f"it returns {type_name(value)} where {name} is declared")


def _array(value: Any, element_type: SparkType, casts: bool) -> Any:
    name = _name(element_type)
    if isinstance(value, Sym):
        if _KINDS.get(name) is not value.element or value.element in (datetime, timedelta) or name == "float":
            raise Unsupported(f"it returns a list of {value.element.__name__} where {name} is declared")
        if name in _INTEGERS and name != "long":
            return sequences.each(value, lambda element: cast(_scalar(element, name, casts), int))
        return value
    if not value:
        return (
            Literal(f"array<{SQL_TYPES[_KINDS[name]]}>", "[]") if name in _KINDS else _mismatch(value, "array", casts)
        )
    return emit(list, "array", *(result(item, element_type, casts) for item in value))


def _struct(value: Any, fields: list[dict[str, Any]], casts: bool) -> Sym:
    items = [value.get(field["name"]) for field in fields] if isinstance(value, dict) else value
    require(len(items) == len(fields))
    parts = []
    for field, item in zip(fields, items, strict=True):
        converted = result(item, field["type"], casts)
        require(converted is not None or field["nullable"])
        parts += [field["name"], converted]
    return emit(tuple, "named_struct", *parts)


def result(value: Any, spark_type: SparkType, casts: bool) -> Any:
    """With `casts`, as for `useArrow=True`."""
    value, name = settled(value), _name(spark_type)
    if value is None:
        return None
    if getattr(value, "is_lazy", False):
        raise Unsure
    if kind_of(value) is _KINDS.get(name):
        return _scalar(value, name, casts)
    if kind_of(value) is Decimal and name.startswith("decimal"):
        number = decimals.operand(value)
        if not casts or number.scale <= _precision_and_scale(name)[1]:
            return cast(number, Decimal, name)
    if name == "map" and isinstance(value, dict) and value and spark_type["keyType"] == "string":
        expect(str, *value)
        return emit(
            dict,
            "map",
            *(part for key, item in value.items() for part in (key, result(item, spark_type["valueType"], casts))),
        )
    if name == "array" and (kind_of(value) is list or isinstance(value, list)):
        return _array(value, spark_type["elementType"], casts)
    if name == "struct" and isinstance(value, Object) and "__fields__" in value.attributes:
        given = value.attributes["__fields__"]
        require(isinstance(given, list) or list(given) == [field["name"] for field in spark_type["fields"]])
        return _struct(given, spark_type["fields"], casts)
    if name == "struct" and (type(value) is tuple or isinstance(value, list | dict)):
        return _struct(value, spark_type["fields"], casts)
    return _mismatch(value, name, casts)
