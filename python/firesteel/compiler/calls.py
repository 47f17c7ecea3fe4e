"""Calls and attributes, and the built-in functions."""

import bisect
import functools
import inspect
import re
import types
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from firesteel.compiler import (
    bytecode,
    decimals,
    formats,
    numbers,
    operators,
    purity,
    regexes,
    sequences,
    strings,
    times,
)
from firesteel.compiler.sequences import MISSING, SKIP, each, elements
from firesteel.compiler.tracing import SQL_TYPES, Raised, Sym, Unsupported, Unsure, decide, emit, kind_of, path
from firesteel.compiler.values import (
    Cell,
    Closure,
    Entries,
    Items,
    Object,
    Routine,
    Tally,
    expect_constant,
    is_constant,
    refuse,
    run_constant,
    settled,
    type_name,
)


def _precedes(symbol: str, key: Any, a: Any, b: Any) -> bool:
    return decide(operators.compare(symbol, *(item if key is None else call(key, [item], {}) for item in (a, b))))


def _extreme(symbol: str, /, *values: Any, key: Any = None, default: Any = MISSING) -> Any:
    items = elements(values[0] if len(values) == 1 else values)
    if not operators.holds(items):
        if default is MISSING:
            raise Raised(ValueError)
        return default
    if key is None and isinstance(items, Sym):
        return emit(items.element, "array_max" if symbol == ">" else "array_min", sequences.ordered(items))
    if key is None and set(map(kind_of, items)) == {int} and len(items) > 1:
        return emit(int, "greatest" if symbol == ">" else "least", *items)
    for item in _known(items) if key is not None else ():
        call(key, [item], {})
    return functools.reduce(lambda best, item: item if _precedes(symbol, key, item, best) else best, items)


def _lazily(values: Any, step: Callable[[Any], Any]) -> Any:
    """Python might stop before the item that raises, so such a row is left to it."""
    items = elements(values)
    try:
        if isinstance(items, Sym):
            return each(items, step)
        return Items((result for result in map(step, items) if result is not SKIP), is_lazy=True)
    except Raised:
        raise Unsure from None


def _any(values: Any, /) -> Any:
    items = elements(values)
    if isinstance(items, Sym):
        return emit(bool, "array_contains", each(items, operators.truth), True)
    return sequences.any_of(list(map(operators.truth, items)))


def _all(values: Any, /) -> Any:
    return operators.negation(_any(_lazily(values, lambda item: operators.negation(operators.truth(item)))))


def _filter(test: Any, values: Any, /) -> Any:
    return _lazily(
        values, lambda item: item if operators.holds(item if test is None else call(test, [item], {})) else SKIP
    )


def _sorted(values: Any, /, *, reverse: Any = False) -> Any:
    items = elements(values.attributes.get("__members__", values) if isinstance(values, Object) else values)
    expect_constant(reverse)
    if not isinstance(items, Sym):
        kinds = set(map(kind_of, items))
        if len(kinds) != 1 or not kinds <= SQL_TYPES.keys():
            refuse("`sorted`", *items)
        items = emit(list, "array", *items, element=kinds.pop())
    return emit(list, "sort_array", sequences.ordered(items), not reverse, element=items.element)


def _list(values: Any, /) -> Any:
    items = elements(values)
    return items if isinstance(items, Sym) else Items(items)


def _known(values: Any) -> list[Any]:
    items: list[Any] = elements(values)
    return refuse("this function", values) if isinstance(items, Sym) else items


def _python_type(value: Any) -> type:
    if isinstance(value, Object | Closure | Routine | Tally | Raised) or getattr(value, "is_lazy", False):
        refuse("a test of type", value)
    return list if isinstance(value, Items) else dict if isinstance(value, Entries) else kind_of(value)


def _is_instance(value: Any, kinds: Any, /) -> Any:
    expect_constant(kinds)
    return run_constant(issubclass, _python_type(value), kinds)


def _round(number: Any, ndigits: Any = None) -> Any:
    if not isinstance(number, decimals.DecimalSym):
        return numbers.rounded(number, ndigits)
    return numbers.to_int(decimals.rounded(number, 0)) if ndigits is None else decimals.rounded(number, ndigits)


def _bisect(symbol: str, limits: Any, value: Any, /) -> int:
    expect_constant(limits)
    low, high = 0, run_constant(len, limits)
    while low < high:
        middle = (low + high) // 2
        goes_left = decide(operators.compare(symbol, value, limits[middle])) == (symbol == "<")
        low, high = (low, middle) if goes_left else (middle + 1, high)
    return low


def _next(values: Any, default: Any = MISSING, /) -> Any:
    if not isinstance(values, Items) or not values.is_lazy:
        refuse("`next`", values)
    if not values and default is MISSING:
        raise Raised(StopIteration)
    return values[0] if values else default


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **numbers.FUNCTIONS,
    **strings.FUNCTIONS,
    **regexes.FUNCTIONS,
    **times.FUNCTIONS,
    abs: lambda value, /: times.absolute(value) if kind_of(value) is timedelta else numbers.absolute(value),
    bool: operators.truth,
    str: formats.to_text,
    format: formats.format_value,
    len: sequences.length,
    sum: sequences.total,
    pow: lambda base, exp: operators.binary("**", base, exp),
    divmod: lambda a, b, /: (operators.binary("//", a, b), operators.binary("%", a, b)),
    max: functools.partial(_extreme, ">"),
    min: functools.partial(_extreme, "<"),
    any: _any,
    all: _all,
    map: lambda function, values, /: _lazily(values, lambda item: call(function, [item], {})),
    filter: _filter,
    sorted: _sorted,
    reversed: lambda values, /: _lazily(sequences.subscript(values, slice(None, None, -1)), lambda item: item),
    list: _list,
    set: sequences.distinct,
    tuple: lambda values, /: tuple(_known(values)),
    dict: lambda **entries: Entries(entries),
    enumerate: lambda values, start=0: Items(enumerate(_known(values), start), is_lazy=True),
    zip: lambda *lists: Items(zip(*map(_known, lists), strict=False), is_lazy=True),
    next: _next,
    round: _round,
    bisect.bisect_right: functools.partial(_bisect, "<"),
    bisect.bisect_left: functools.partial(_bisect, ">"),
    isinstance: _is_instance,
    type: _python_type,
}
# A generator is run ahead, so it must be used up once and at once.
_TAKE_GENERATORS = {any, all, sum, max, min, list, set, tuple, sorted, next, map, filter, enumerate, zip}


def _get(table: dict[Any, Any], key: Any, default: Any = None, /) -> Any:
    found = sequences.look_up(table, key)
    return default if found is MISSING else found


def _index(items: Any, value: Any, /) -> int:
    for position, item in enumerate(_known(items)):
        if decide(operators.compare("==", item, value)):
            return position
    raise Raised(ValueError)


def _count(items: Any, value: Any, /) -> Any:
    return sequences.total(_lazily(items, lambda item: operators.compare("==", item, value)))


def _change(name: str, items: Items, /, *args: Any) -> Any:
    expect_constant(*args[:1])
    return run_constant(getattr(list, name), items.for_change(), *args)


_DICT_METHODS: dict[str, Callable[..., Any]] = {
    "get": _get,
    **{
        name: lambda table, name=name: Items(getattr(table, name)(), is_lazy=True)
        for name in ("keys", "values", "items")
    },
}
_LIST_METHODS: dict[str, Callable[..., Any]] = {
    "append": Items.add,
    **{name: functools.partial(_change, name) for name in ("insert", "pop", "reverse")},
    "extend": lambda items, more, /: items.for_change().extend(_known(more)),
}


def _method(value: Any, name: str) -> Routine:
    kind = kind_of(value)
    methods = times.METHODS.get(kind, {}) if isinstance(value, Sym) else {}
    if kind is str:
        methods = strings.METHODS
    elif kind is re.Pattern:
        methods = regexes.METHODS
    elif isinstance(value, dict):
        methods = _DICT_METHODS
    elif kind is float:
        methods = {"is_integer": numbers.is_integer}
    elif isinstance(value, decimals.DecimalSym):
        methods = decimals.METHODS
    elif kind is list or isinstance(value, list | tuple):
        methods = {"index": _index, "count": _count} | (_LIST_METHODS if isinstance(value, Items) else {})
    if name not in methods:
        raise Unsupported(f"it uses `{type_name(value)}.{name}`")
    return Routine(functools.partial(methods[name], value))


def attribute(value: Any, name: str) -> Any:
    if not isinstance(value, Items) or name != "append":
        value = settled(value)
    if isinstance(value, Object) and name in value.attributes:
        return settled(value.attributes[name])
    if (is_constant(value) and not isinstance(value, Items | Entries)) or (
        isinstance(value, times.IsoCalendar) and name in value._fields
    ):
        return run_constant(getattr, value, name)
    if isinstance(value, Sym) and not hasattr(value.kind, name):
        raise Raised(AttributeError)
    field = times.attribute(value, name) if kind_of(value) in times.METHODS else None
    return _method(value, name) if field is None else field


def _apply(handler: Callable[..., Any], name: str, args: list[Any], keywords: dict[str, Any]) -> Any:
    try:
        inspect.signature(handler).bind(*args, **keywords)
    except TypeError:
        raise Unsupported(f"it calls {name} with arguments that the compiler does not know") from None
    return handler(*args, **keywords)


def _closure_of(function: types.FunctionType) -> Closure:
    cells = tuple(Cell(cell.cell_contents, -1) for cell in function.__closure__ or ())
    return Closure(function.__code__, function.__globals__, function.__defaults__ or (), function.__kwdefaults__, cells)


def _call_library(function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    given = (*args, *keywords.values())
    if name in purity.MUTATORS:
        raise Unsupported(f"it changes a collection with `{name}`")
    takes_generators = name == "join" or function in _TAKE_GENERATORS
    if not takes_generators and any(getattr(value, "is_lazy", False) for value in given):
        raise Unsupported(f"it gives a generator to `{name}`")
    is_special = function in (type, isinstance, next) and any(isinstance(value, Items | Entries) for value in given)
    if is_constant(given) and not is_special and not any(isinstance(value, types.FunctionType) for value in given):
        if path().loop_depth > 0 and function is next:
            refuse("`next`", *args)
        return run_constant(function, *args, **keywords)
    if isinstance(function, type) and issubclass(function, Exception):
        return function
    if purity.is_row_class(function) and not (args and keywords):
        return Object("Row", __fields__=keywords or args)
    if function in _FUNCTIONS:
        return _apply(_FUNCTIONS[function], f"`{name}`", args, keywords)
    if isinstance(function, types.MethodDescriptorType) and args and kind_of(args[0]) is function.__objclass__:
        owner, args = args[0], args[1:]
    if owner is None or isinstance(owner, types.ModuleType | type):
        raise Unsupported(f"it calls `{name}`")
    return _apply(_method(owner, name).run, f"`{name}`", args, keywords)


def call(function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    if isinstance(function, functools.partial):
        return call(function.func, [*function.args, *args], function.keywords | keywords)
    if isinstance(function, types.FunctionType) and not purity.is_from_library(function):
        function = _closure_of(function)
    if isinstance(function, Closure):
        return bytecode.run(function, args, keywords)
    args, keywords = list(map(settled, args)), {name: settled(value) for name, value in keywords.items()}
    if isinstance(function, Routine):
        return settled(_apply(function.run, "a method", args, keywords))
    if not is_constant(function):
        refuse("a call", function)
    return _call_library(function, args, keywords)
