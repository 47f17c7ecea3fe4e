"""Arithmetic and `math`. Integers are 64 bits here, and a row that needs more goes to Python."""

import functools
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from firesteel.compiler.tracing import (
    LONG_MAX,
    Literal,
    Raised,
    Sym,
    Unsure,
    cast,
    decide,
    emit,
    kind_of,
    require,
    within,
)
from firesteel.compiler.values import expect, expect_constant, refuse, run_constant

EXACT = 2**53
"""Up to here, every integer is a float."""

_CHECKED = {"+": "try_add", "-": "try_subtract", "*": "try_multiply"}
_DIVISIONS = {"//": "py:floor_divide", "%": "py:modulo"}
_MAX_EXPONENT = 16


def as_int(value: Any) -> Any:
    if kind_of(value) is bool:
        return cast(value, int) if isinstance(value, Sym) else int(value)
    expect(int, value)
    return value


def as_float(value: Any) -> Any:
    if kind_of(value) is float:
        return value
    return cast(as_int(value), float) if isinstance(value, Sym) else run_constant(float, as_int(value))


def exact_float(value: Any) -> Any:
    return value if kind_of(value) is float else as_float(within(as_int(value), -EXACT, EXACT))


def comparable_float(value: Any) -> Any:
    """SQL orders NaN, and Python does not."""
    if kind_of(value) is not float:
        return exact_float(value)
    if isinstance(value, Sym):
        return emit(float, "py:ordered", value)
    if math.isnan(value):
        raise Unsure
    return value


def _check_divisor(value: Any) -> None:
    if decide(emit(bool, "=", value, kind_of(value)()) if isinstance(value, Sym) else value == 0):
        raise Raised(ZeroDivisionError)


def _integer_arithmetic(symbol: str, left: Any, right: Any) -> Any:
    if symbol in _CHECKED:
        return emit(int, _CHECKED[symbol], left, right)
    if symbol in _DIVISIONS:
        _check_divisor(right)
        return emit(int, _DIVISIONS[symbol], left, right)
    if symbol in "&|^":
        return emit(int, symbol, left, right)
    if symbol == "**" and isinstance(right, Sym):  # a whole float is exact
        return within(to_int(library_call("pow", exact_float(left), within(right, 0, 62))), 1 - EXACT, EXACT - 1)
    expect_constant(right)
    if symbol == "**":
        factors = [left] * within(right, 0, _MAX_EXPONENT)
        return functools.reduce(functools.partial(_integer_arithmetic, "*"), factors) if factors else 1
    return _integer_arithmetic("*" if symbol == "<<" else "//", left, 2 ** within(right, 0, 62))


def arithmetic(symbol: str, left: Any, right: Any) -> Any:
    kinds = {kind_of(left), kind_of(right)}
    if kinds == {bool} and symbol in "&|^":
        return cast(_integer_arithmetic(symbol, as_int(left), as_int(right)), bool)
    if float not in kinds and symbol != "/":
        return _integer_arithmetic(symbol, as_int(left), as_int(right))
    left, right = map(as_float if float in kinds else exact_float, (left, right))
    if symbol == "**":
        return emit(float, "py:math", "pow", left, right)
    if symbol == "/" or symbol in _DIVISIONS:
        _check_divisor(right)
    elif symbol not in _CHECKED:
        raise Raised(TypeError)
    return emit(float, _DIVISIONS.get(symbol, symbol), left, right)


def negative(value: Any) -> Any:
    return arithmetic("*", value, -1)


def absolute(value: Sym) -> Any:
    return (
        emit(float, "abs", value)
        if value.kind is float
        else emit(int, "abs", within(as_int(value), -LONG_MAX, LONG_MAX))
    )


def _parse(kind: type, text: Sym) -> Sym:
    if not decide(emit(bool, f"py:is_{kind.__name__}", text)):
        raise Raised(ValueError)
    return emit(kind, f"py:{kind.__name__}", text)


def _in_base(text: Any, base: Any) -> Any:
    expect_constant(base)
    expect(str, text)
    if base not in (10, 16):
        refuse("this base", text)
    if base == 10:
        return _parse(int, text)
    require(emit(bool, "rlike", text, r"\A[0-9a-fA-F]{1,15}\z"))
    return cast(emit(str, "conv", text, 16, 10), int)


def to_int(value: Any) -> Any:
    if kind_of(value) is Decimal:
        return cast(value, int)
    if kind_of(value) is str:
        return _parse(int, value)
    return emit(int, "py:whole", value) if kind_of(value) is float else as_int(value)


def to_float(value: Any) -> Any:
    if kind_of(value) is Decimal:
        return emit(float, "py:float", cast(value, str))
    return _parse(float, value) if kind_of(value) is str else as_float(value)


def rounded(number: Any, ndigits: Any = None) -> Any:
    if kind_of(number) is not float:
        expect_constant(ndigits)
        places = as_int(ndigits or 0)
        if places >= 0:
            return as_int(number)
        return emit(int, "bround", within(as_int(number), -EXACT, EXACT), Literal("int", str(within(places, -15, 0))))
    if ndigits is None:
        return to_int(emit(float, "rint", number))
    return emit(float, "py:round", number, as_int(ndigits))


def library_call(name: str, *args: Any) -> Sym:
    return emit(float, "py:math", name, *map(as_float, args))


def _to_whole(name: str, value: Any) -> Any:
    return to_int(library_call(name, value)) if kind_of(value) is float else as_int(value)


def _log(value: Any, base: Any = None) -> Any:
    logarithm = library_call("log", value)
    return logarithm if base is None else arithmetic("/", logarithm, library_call("log", base))


def is_integer(value: Sym) -> Sym:
    return emit(bool, "=", library_call("trunc", value), value)


def _is_infinite(value: Any) -> Sym:
    return emit(bool, "=", absolute(as_float(value)), math.inf)


def _library_function(name: str, arity: int) -> Callable[..., Sym]:
    return lambda *args: library_call(name, *args) if len(args) == arity else refuse(f"`{name}`", *args)


_UNARY = ["acos", "asin", "atan", "cos", "cosh", "exp", "expm1", "log10", "log1p"]
_UNARY += ["log2", "sin", "sinh", "sqrt", "tan", "tanh"]
FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{getattr(math, name): _library_function(name, 1) for name in _UNARY},
    **{getattr(math, name): _library_function(name, 2) for name in ("atan2", "copysign", "fmod", "pow")},
    **{getattr(math, name): functools.partial(_to_whole, name) for name in ("ceil", "floor", "trunc")},
    math.log: _log,
    math.fabs: lambda value: absolute(as_float(value)),
    math.radians: lambda value: arithmetic("*", as_float(value), math.pi / 180),
    math.degrees: lambda value: arithmetic("*", as_float(value), 180 / math.pi),
    math.isnan: lambda value: emit(bool, "isnan", as_float(value)),
    math.isinf: _is_infinite,
    math.isfinite: lambda value: emit(bool, "<", absolute(as_float(value)), math.inf),
    int: lambda value, /, base=None: to_int(value) if base is None else _in_base(value, base),
    float: to_float,
}
