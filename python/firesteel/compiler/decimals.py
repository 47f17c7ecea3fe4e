"""`Decimal` arithmetic that is exact in Python's default context."""

import decimal
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from firesteel.compiler import numbers
from firesteel.compiler.tracing import Literal, Sym, cast, emit, kind_of, within
from firesteel.compiler.values import expect, expect_constant, refuse

_CONTEXT_DIGITS, _SQL_DIGITS, _INT_DIGITS = 28, 38, 10
_ROUNDINGS = {None: "bround", decimal.ROUND_HALF_EVEN: "bround", decimal.ROUND_HALF_UP: "round"}


class DecimalSym(Sym):
    def __init__(self, column: int, whole_digits: int, scale: int) -> None:
        super().__init__(Decimal, column)
        self.whole_digits, self.scale = whole_digits, scale


def _typed(value: Any, whole_digits: int, scale: int) -> DecimalSym:
    """A value with more whole digits fails the cast, and so goes to Python."""
    return DecimalSym(cast(value, Decimal, f"decimal({whole_digits + scale},{scale})").column, whole_digits, scale)


def operand(value: Any) -> DecimalSym:
    if isinstance(value, DecimalSym):
        return value
    if isinstance(value, Sym):
        return _typed(within(numbers.as_int(value), 1 - 10**_INT_DIGITS, 10**_INT_DIGITS - 1), _INT_DIGITS, 0)
    if (
        type(value) not in (int, Decimal)
        or not Decimal(value).is_finite()
        or len(f"{Decimal(value):f}") > _CONTEXT_DIGITS
    ):
        refuse("Decimal arithmetic", value)
    text = f"{Decimal(value):f}"
    whole, _, fraction = text.lstrip("-").partition(".")
    return _typed(Literal("string", text), len(whole), len(fraction))


def comparable(left: Any, right: Any) -> tuple[DecimalSym, DecimalSym]:
    """SQL would round one of two decimals that have no common type."""
    a, b = operand(left), operand(right)
    scale = max(a.scale, b.scale)
    whole_digits = min(max(a.whole_digits, b.whole_digits), _SQL_DIGITS - scale)
    return _typed(a, whole_digits, scale), _typed(b, whole_digits, scale)


def _check_context() -> None:
    context = decimal.getcontext()
    if context.prec < _CONTEXT_DIGITS or context.rounding != decimal.ROUND_HALF_EVEN:
        refuse("another decimal context", Decimal())


def arithmetic(symbol: str, left: Any, right: Any) -> DecimalSym:
    _check_context()
    if symbol == "/" and not isinstance(right, Sym) and right in (10, 100, 1000):
        return arithmetic("*", left, 1 / Decimal(right))
    a, b = operand(left), operand(right)
    is_product = symbol == "*"
    whole_digits = a.whole_digits + b.whole_digits if is_product else max(a.whole_digits, b.whole_digits) + 1
    scale = a.scale + b.scale if is_product else max(a.scale, b.scale)
    if symbol not in ("+", "-", "*") or whole_digits + scale >= _SQL_DIGITS or scale >= _CONTEXT_DIGITS:
        refuse(f"`{symbol}`", left, right)
    return _typed(emit(Decimal, symbol, a, b), min(whole_digits, _CONTEXT_DIGITS - scale), scale)


def rounded(value: DecimalSym, places: Any, rounding: Any = None) -> DecimalSym:
    _check_context()
    expect_constant(places, rounding)
    expect(int, places)
    if rounding not in _ROUNDINGS or not 0 <= places < _INT_DIGITS:
        refuse("this rounding", value)
    result = emit(Decimal, _ROUNDINGS[rounding], value, Literal("int", str(places)))
    return _typed(result, min(value.whole_digits + 1, _CONTEXT_DIGITS - places), places)


def _quantize(value: DecimalSym, exp: Any, rounding: Any = None) -> DecimalSym:
    expect_constant(exp)
    if kind_of(exp) is not Decimal or not exp.is_finite():
        refuse("`quantize`", exp)
    return rounded(value, -exp.as_tuple().exponent, rounding)


METHODS: dict[str, Callable[..., Any]] = {"quantize": _quantize}
