"""Truth, comparison and the binary operators, for every type."""

import operator
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from firesteel.compiler import decimals, formats, numbers, times
from firesteel.compiler.tracing import SQL_TYPES, Raised, Sym, decide, emit, kind_of, path, within
from firesteel.compiler.values import Items, Object, Tally, is_constant, refuse, run_constant, settled

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {"==": operator.eq, "<": operator.lt, "<=": operator.le}
BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_TIMES = (date, datetime, timedelta)


def negation(condition: Sym | bool) -> Sym | bool:
    return emit(bool, "not", condition) if isinstance(condition, Sym) else not condition


def truth(value: Any) -> Sym | bool:
    value = settled(value)
    if isinstance(value, Object) and "__len__" in value.attributes:
        return truth(value.attributes["__len__"].run())
    if isinstance(value, Object) or (isinstance(value, Items) and value.is_lazy):
        return True
    if not isinstance(value, Sym):
        return bool(value)
    if value.kind is bool:
        return value
    if value.kind in (date, datetime):
        return True
    if value.kind is list:
        return emit(bool, "<", 0, emit(int, "size", value))
    if value.kind is bytes:
        refuse("a test of truth", value)
    return negation(emit(bool, "=", value, "" if value.kind is str else 0.0 if value.kind is float else 0))


def holds(value: Any) -> bool:
    return decide(truth(value))


def _compare_numbers(symbol: str, left: Any, right: Any) -> Sym:
    is_floating = float in (kind_of(left), kind_of(right))
    a, b = (numbers.comparable_float(side) if is_floating else numbers.as_int(side) for side in (left, right))
    condition = emit(bool, symbol.replace("==", "="), a, b)
    test = COMPARISONS[symbol]
    if not isinstance(b, Sym) and abs(b) < numbers.EXACT:
        path().tests[condition.column] = (a.column, b, lambda trial: test(trial, b))
    elif not isinstance(a, Sym) and abs(a) < numbers.EXACT:
        path().tests[condition.column] = (b.column, a, lambda trial: test(a, trial))
    return condition


def _compare_tuples(symbol: str, left: Any, right: Any) -> Sym | bool:
    for a, b in zip(left, right, strict=False):
        if not decide(compare("==", a, b)):
            return symbol != "==" and compare(symbol, a, b)
    return bool(COMPARISONS[symbol](len(left), len(right)))


def compare(symbol: str, left: Any, right: Any) -> Any:
    if symbol == "!=":
        return negation(compare("==", left, right))
    if symbol in (">", ">="):
        return compare(symbol.replace(">", "<"), right, left)
    left, right = settled(left), settled(right)
    if is_constant((left, right)):
        return run_constant(COMPARISONS[symbol], left, right)
    kinds = {kind_of(left), kind_of(right)}
    if kinds <= {bool, int, float}:
        return _compare_numbers(symbol, left, right)
    if len(kinds) == 1 and kinds <= SQL_TYPES.keys():
        return emit(bool, symbol.replace("==", "="), left, right)
    if kinds in ({Decimal}, {Decimal, int}):
        return emit(bool, symbol.replace("==", "="), *decimals.comparable(left, right))
    if kinds == {tuple}:
        return _compare_tuples(symbol, left, right)
    if type(None) not in kinds and not kinds <= SQL_TYPES.keys():
        refuse(f"`{symbol}`", left, right)
    if symbol != "==":
        raise Raised(TypeError)
    return False


def is_same(left: Any, right: Any) -> Any:
    if not isinstance(left, Sym) and not isinstance(right, Sym):
        return left is right
    if kind_of(left) is not kind_of(right):
        return False
    return compare("==", left, right) if kind_of(left) is bool else refuse("`is`", left, right)


def _join_lists(*lists: Any) -> Sym:
    kinds = {kind for side in lists for kind in ([side.element] if isinstance(side, Sym) else map(kind_of, side))}
    if len(kinds) > 1:
        refuse("`+`", *lists)
    columns = [
        side if isinstance(side, Sym) else emit(list, "array", *side) for side in lists if isinstance(side, Sym) or side
    ]
    return emit(list, "concat", *columns, element=kinds.pop())


def binary(symbol: str, left: Any, right: Any) -> Any:
    left, right = settled(left), settled(right)
    if isinstance(left, Tally) and symbol == "+":
        return Tally(left.origin, (*left.added, right))
    if isinstance(left, list) and isinstance(right, list) and symbol == "+":
        return Items(left + right)
    if is_constant((left, right)) or (type(left) is type(right) is tuple and symbol == "+"):
        return run_constant(BINARY[symbol], left, right)
    kinds = (kind_of(left), kind_of(right))
    if type(left) is str and symbol == "%":
        return formats.interpolate(left, right)
    if symbol == "+" and all(kind is list or kind is Items for kind in kinds):
        return _join_lists(left, right)
    if kinds == (str, str) and symbol == "+":
        return formats.concatenate([left, right])
    if kinds in ((str, int), (int, str)) and symbol == "*":
        text, count = (left, right) if kinds[0] is str else (right, left)
        return emit(str, "repeat", text, within(count, -(2**31), 2**12))
    if set(kinds) <= {bool, int, float}:
        return numbers.arithmetic(symbol, left, right)
    if type(None) in kinds and not (kinds[0] is str and symbol == "%"):
        raise Raised(TypeError)
    if set(kinds) <= {Decimal, int}:
        return decimals.arithmetic(symbol, left, right)
    if kinds[0] in _TIMES or kinds[1] in _TIMES:
        return times.arithmetic(symbol, left, right)
    return refuse(f"`{symbol}`", left, right)
