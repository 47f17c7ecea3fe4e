"""Indexing, membership and loops: over strings, over columns of lists, and over collections of known length."""

import copy
import functools
import itertools
import operator
import sys
from collections.abc import Callable
from datetime import date
from typing import Any

from firesteel.compiler import numbers, operators, purity
from firesteel.compiler.tracing import (
    LONG_MAX,
    SQL_TYPES,
    Block,
    Path,
    Raised,
    Sym,
    Unsupported,
    Unsure,
    array_literal,
    cast,
    decide,
    emit,
    emit_int,
    explore,
    kind_of,
    operand,
    path,
    require,
)
from firesteel.compiler.values import (
    Items,
    Object,
    Routine,
    expect,
    expect_constant,
    is_constant,
    refuse,
    run_constant,
    settled,
)

SKIP, MISSING = object(), object()
MAX_UNROLLED = 1000
_LENGTHS: dict[type, str] = {str: "length", bytes: "octet_length", list: "size"}


def iterable(value: Any) -> Any:
    """A column of lists, or something that Python can loop over."""
    value = settled(value)
    if isinstance(value, Sym) and value.kind is str:
        return emit(list, "py:characters", value, element=str)
    if (isinstance(value, Sym) and value.kind is not list) or isinstance(value, Object):
        refuse("a loop", value)
    return value


def elements(value: Any) -> Any:
    """A column of lists, or a list."""
    value = iterable(value)
    if isinstance(value, Sym):
        return value
    items = run_constant(lambda: list(itertools.islice(value, MAX_UNROLLED + 1)))
    if len(items) > MAX_UNROLLED:
        raise Unsupported(f"it loops over more than {MAX_UNROLLED} constants")
    return list(map(settled, items))


def loop_start() -> Path:
    """The element is its last column."""
    start = copy.copy(path())
    start.loop_depth += 1
    start.column_count += 1
    return start


def each(array: Sym, body: Callable[[Sym], Any]) -> Sym:
    """Maps a column of lists. `body` may give SKIP."""
    start, kinds = loop_start(), set()

    def run() -> Block:
        value = settled(body(Sym(array.element, start.column_count - 1)))
        if value is SKIP:
            return {"skip": True}
        if value is None:
            raise Unsure
        kinds.add(kind_of(value))
        return {"return": operand(value)}

    tree = explore(run, start)
    if len(kinds) != 1 or not kinds <= SQL_TYPES.keys():
        raise Unsupported("its loop does not build a list of one type")
    [kind] = kinds
    return emit(list, "each", array, element=kind, type=SQL_TYPES[kind], body=tree)


def length(value: Any) -> Any:
    if isinstance(value, Object) and "__len__" in value.attributes:
        return value.attributes["__len__"].run()
    if kind_of(value) in _LENGTHS and isinstance(value, Sym):
        return emit_int(_LENGTHS[value.kind], value)
    is_sized = isinstance(value, list | tuple | dict) and not getattr(value, "is_lazy", False)
    return len(value) if is_sized else refuse("`len`", value)


def element_at(array: Sym, position: Any) -> Sym:
    return emit(array.element, "get", array, cast(position, int, "int"))


def unpack(value: Any, count: int) -> list[Any]:
    items = elements(value)
    if not decide(operators.compare("==", length(items), count)):
        raise Raised(ValueError)
    return [element_at(items, i) for i in range(count)] if isinstance(items, Sym) else items


def unpack_with_rest(value: Any, before: int, after: int) -> list[Any]:
    items = elements(value)
    if decide(operators.compare("<", length(items), before + after)):
        raise Raised(ValueError)
    keys = [*range(before), slice(before, -after or None), *range(-after, 0)]
    return [subscript(items, key) for key in keys]


def any_of(conditions: list[Any]) -> Any:
    """Without splitting the path."""
    unknown = [numbers.as_int(condition) for condition in conditions if isinstance(condition, Sym)]
    if any(condition is True for condition in conditions) or not unknown:
        return any(condition is True for condition in conditions)
    return cast(functools.reduce(lambda a, b: emit(int, "|", a, b), unknown), bool)


def _hashed_keys(collection: Any, key: Any) -> list[Any] | None:
    """The members that can equal the key, if a hash table can find it among them."""
    if not isinstance(key, Sym) or key.kind not in (str, int, date) or not is_constant(tuple(collection)):
        return None
    if not all(type(member) is key.kind or member is None for member in collection):
        return None
    members = [member for member in collection if member is not None]
    return sorted({member for member in members if key.kind is not int or abs(member) <= LONG_MAX})


def _check_hashable(collection: Any, key: Any) -> None:
    if isinstance(collection, dict | set | frozenset) and (kind_of(key) is list or isinstance(key, list | dict)):
        raise Unsure


def _position(key: Sym, keys: list[Any]) -> Sym:
    return emit(int, "py:position", key, array_literal(key.kind, keys))


def contains(collection: Any, key: Any) -> Any:
    collection, key = settled(collection), settled(key)
    if is_constant((collection, key)):
        return run_constant(operator.contains, collection, key)
    if isinstance(collection, Object) and "__contains__" in collection.attributes:
        return collection.attributes["__contains__"].run(key)
    if collection is None or (key is None and kind_of(collection) is str):
        raise Raised(TypeError)
    if kind_of(collection) is str:
        expect(str, key)
        return emit(bool, "contains", collection, key)
    if isinstance(collection, Sym) and collection.kind is list:
        found = each(collection, lambda element: operators.compare("==", element, key))
        return emit(bool, "array_contains", found, True)
    if type(collection) is range and collection.step == 1 and kind_of(key) is int:
        return decide(operators.compare("<=", collection.start, key)) and operators.compare("<", key, collection.stop)
    _check_hashable(collection, key)
    members = (
        list(collection) if isinstance(collection, list | tuple | dict | set | frozenset) else elements(collection)
    )
    keys = _hashed_keys(members, key)
    if keys is not None:
        return emit(bool, "<=", 0, _position(key, keys))
    return any_of([operators.compare("==", member, key) for member in elements(members)])


def _pick(position: Sym, values: list[Any]) -> Any:
    """Neighbours of one simple type share a path."""
    start = 0
    for kind, group in itertools.groupby(values, type):
        members = list(group)
        is_simple = kind in (str, int, float, date) and len(members) > 1 and is_constant(tuple(members))
        for run in [members] if is_simple else [[member] for member in members]:
            end = start + len(run)
            if end == len(values) or decide(emit(bool, "<", position, end)):
                return (
                    emit(kind, "py:pick", position, array_literal(kind, run[:1] * start + run)) if is_simple else run[0]
                )
            start = end
    raise Unsure


def look_up(table: dict[Any, Any], key: Any) -> Any:
    """The value, or MISSING."""
    if is_constant(key):
        return run_constant(table.get, key, MISSING)
    _check_hashable(table, key)
    keys = _hashed_keys(table, key)
    if keys is None:
        return next((table[k] for k in elements(table) if decide(operators.compare("==", k, key))), MISSING)
    keys.sort(key=lambda k: type(table[k]).__name__)
    position = _position(key, keys)
    return MISSING if decide(emit(bool, "<", position, 0)) else _pick(position, [table[k] for k in keys])


def _slice(value: Any, part: slice) -> Any:
    start, stop = settled(part.start), settled(part.stop)
    expect_constant(part.step)
    if kind_of(value) is not str and not isinstance(value, Sym):
        expect_constant(part)
        result = run_constant(operator.getitem, value, part)
        return Items(result) if isinstance(result, list) else result
    kind = kind_of(value)
    if kind not in (str, list) or not (part.step is None or (part.step == -1 and start is None and stop is None)):
        refuse("this slice", value)
    if part.step == -1:
        return emit(kind, "reverse", value, element=value.element)
    start, stop = numbers.as_int(0 if start is None else start), numbers.as_int(LONG_MAX if stop is None else stop)
    if kind is str:
        return emit(str, "py:slice", value, start, stop)
    first, end = (_clamped(edge, length(value)) for edge in (start, stop))
    count = emit(int, "greatest", numbers.arithmetic("-", end, first), 0)
    return emit(list, "slice", value, numbers.arithmetic("+", first, 1), count, element=value.element)


def _clamped(index: Any, size: Sym) -> Sym:
    if decide(operators.compare("<", index, 0)):
        return emit(int, "greatest", numbers.arithmetic("+", index, size), 0)
    return emit(int, "least", index, size)


def _item(value: Any, index: Any) -> Any:
    size = length(value) if isinstance(value, Sym) else len(value)
    is_from_end = decide(operators.compare("<", index, 0))
    position = operators.binary("+", index, size) if is_from_end else index
    if not decide(operators.compare("<=", 0, position) if is_from_end else operators.compare("<", position, size)):
        raise Raised(IndexError)
    if not isinstance(value, Sym):
        return _pick(position, list(value))
    if value.kind is str:
        return emit(str, "py:slice", value, position, operators.binary("+", position, 1))
    return element_at(value, position)


def subscript(value: Any, key: Any) -> Any:
    value, key = settled(value), settled(key)
    if any(value is names for names in purity.CALENDAR_NAMES):
        value = tuple(value)
    if value is None:
        raise Raised(TypeError)
    if isinstance(value, Object) and "__getitem__" in value.attributes:
        return settled(value.attributes["__getitem__"].run(key))
    if isinstance(value, dict):
        found = look_up(value, key)
        if found is MISSING:
            raise Raised(KeyError)
        return settled(found)
    if getattr(value, "is_lazy", False) or not (
        kind_of(value) in (str, list) or isinstance(value, list | tuple) or is_constant((value, key))
    ):
        refuse("an index", value)
    if isinstance(key, slice):
        return _slice(value, key)
    if is_constant(key) and not isinstance(value, Sym):
        return settled(run_constant(operator.getitem, value, key))
    return settled(_item(value, numbers.as_int(key)))


def total(values: Any, /) -> Any:
    items = elements(values)
    compensates = sys.version_info >= (3, 12)
    if not isinstance(items, Sym):
        if compensates and float in map(kind_of, items):
            return (
                emit(float, "py:sum", emit(list, "array", *map(numbers.as_float, items)), True)
                if set(map(kind_of, items)) == {float}
                else refuse("`sum`", *items)
            )
        return functools.reduce(functools.partial(operators.binary, "+"), items, 0)
    if items.element is float:
        return emit(float, "py:sum", items, compensates) if operators.holds(items) else 0
    return emit(int, "py:sum", items if items.element is int else each(items, numbers.as_int))


def _plain_float(value: Sym) -> Any:
    """Neither NaN nor -0.0."""
    require(
        operators.compare("!=", value, 0)
        if decide(emit(bool, "<=", numbers.library_call("copysign", 1, value), 0.0))
        else True
    )
    return numbers.comparable_float(value)


def distinct(values: Any, /) -> Object:
    """A set, whose order is unknown."""
    items = elements(values)
    if not isinstance(items, Sym):
        refuse("`set`", values)
    members = emit(list, "array_distinct", ordered(items), element=items.element)
    return Object(
        "set",
        __len__=Routine(lambda: length(members)),
        __contains__=Routine(lambda key: contains(members, key)),
        __members__=members,
    )


def ordered(items: Sym) -> Sym:
    """For the types whose equal values are the same value."""
    if items.element is float:
        return each(items, _plain_float)
    return (
        items if items.element in (str, int, date) else refuse(f"the order of {items.element.__name__} values", items)
    )
