"""A loop over a column of lists. A round may append to lists, add to variables, or return one constant.

Each of those effects becomes a list with an element for each round, which is then folded.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from firesteel.compiler import formats, operators, sequences
from firesteel.compiler.sequences import SKIP
from firesteel.compiler.tracing import SQL_TYPES, Block, Sym, Unsupported, emit, explore, kind_of, path
from firesteel.compiler.values import Items, Tally

RUNNING, FROM_LOOP = object(), object()


@dataclass
class _Round:
    variables: dict[str, Any]
    appended: list[tuple[Items, Any]]
    result: Any

    def added_to(self, target: str | Items) -> list[Any]:
        if isinstance(target, Items):
            return [item for owner, item in self.appended if owner is target]
        value = self.variables.get(target)
        return list(value.added) if isinstance(value, Tally) else []


def _refuse() -> Unsupported:
    return Unsupported("its loop over a column does more than fill lists, add to variables or return a constant")


def _one(values: list[Any]) -> Any:
    if len(values) > 1:
        raise _refuse()
    return values[0] if values else SKIP


def _fold(start: Any, parts: Sym) -> Any:
    if kind_of(start) is parts.element is str:
        return formats.concatenate([start, emit(str, "array_join", parts, "")])
    if kind_of(start) is int and parts.element in (int, bool):
        return operators.binary("+", start, sequences.total(parts))
    if parts.element is float and not isinstance(start, Sym) and repr(start) in ("0", "0.0"):
        return emit(float, "py:sum", parts, False) if operators.holds(parts) else start
    raise _refuse()


def run(array: Sym, variables: dict[str, Any], stored: list[str], body: Callable[[Sym, dict[str, Any]], Any]) -> Any:
    """Updates `variables`, of which the body sets those in `stored`. Gives the function's result, or RUNNING."""
    tallies = {name: Tally() for name in stored if kind_of(variables.get(name)) in (int, float, str)}
    before = variables | dict.fromkeys(stored, FROM_LOOP) | tallies

    def one_round(element: Sym) -> _Round:
        own = dict(before)
        result = body(element, own)
        return _Round(own, path().appended, result)

    rounds: list[_Round] = []

    def survey() -> Block:
        rounds.append(one_round(Sym(array.element, path().column_count - 1)))
        return {}

    explore(survey, sequences.loop_start())
    results = [one.result for one in rounds if one.result is not RUNNING]
    lists = {id(owner): owner for one in rounds for owner, _ in one.appended}.values()
    summed = [name for name, tally in tallies.items() if tally.is_read]
    if (
        any(not (type(result) in SQL_TYPES or result is None) or repr(result) != repr(results[0]) for result in results)
        or any(not isinstance(one.variables.get(name), Tally) for name in summed for one in rounds)
        or any(
            isinstance(value, Tally) and value.origin is not tallies.get(name)
            for one in rounds
            for name, value in one.variables.items()
        )
        or any(len(owner.for_change()) > 0 for owner in lists)
        or not (results or lists or summed)
    ):
        raise _refuse()

    def collect(target: str | Items) -> Sym:
        return sequences.each(array, lambda element: _one(one_round(element).added_to(target)))

    returns = results and sequences.each(array, lambda element: one_round(element).result is not RUNNING)
    if isinstance(returns, Sym) and operators.holds(emit(bool, "array_contains", returns, True)):
        return results[0]
    columns = [collect(owner) for owner in lists]
    sums = {name: _fold(variables[name], collect(name)) for name in summed}
    for owner, column in zip(lists, columns, strict=True):
        owner.column = column
    variables |= dict.fromkeys(stored, FROM_LOOP) | sums
    return RUNNING
