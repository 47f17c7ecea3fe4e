"""Records steps and branches, and finds all the paths by running the function again with other decisions."""

import copy
import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Any, NoReturn

Block = dict[str, Any]
Test = Callable[[float], bool]

MAX_PATHS = 1000
MAX_INSTRUCTIONS = 300_000
MAX_COLUMNS = 1000
LONG_MIN, LONG_MAX = -(2**63), 2**63 - 1
SQL_TYPES: dict[type, str] = {
    bool: "boolean",
    int: "bigint",
    float: "double",
    str: "string",
    date: "date",
    datetime: "timestamp",  # the wall clock, as if it were in UTC
    timedelta: "bigint",  # microseconds
}
# These give no null and no error.
_TOTAL = {"isnull", "not", "=", "<", "<=", "cast", "make_valid_utf8", "py:position", "py:pick", "py:slice", "concat"}
_TOTAL |= {"contains", "startswith", "endswith", "length", "replace", "py:strip", "py:lstrip", "py:rstrip"}


class Unsupported(Exception):
    """The function cannot be compiled."""

    place = ""

    def __str__(self) -> str:
        return f"{self.place}{self.args[0]}"


class Unsure(Exception):
    """The rows on this path go to Python."""


class Raised(Exception):
    """The function raises this kind of exception on this path."""

    def __init__(self, kind: type[BaseException]) -> None:
        self.kind = kind


class Symbolic:
    """What stands for a value that is not known. Python's own operations must never be given one."""

    def _refuse(self, *_: object) -> NoReturn:
        raise Unsupported("it uses a value in a way that the compiler does not know")

    __bool__ = __eq__ = __hash__ = __lt__ = __repr__ = __format__ = _refuse


class Sym(Symbolic):
    """A column whose values are all of one Python type. A list's elements are too."""

    def __init__(self, kind: type, column: int, element: type = object) -> None:
        self.kind, self.column, self.element = kind, column, element


@dataclass
class Search:
    zone: str
    path_count: int = 0
    instruction_count: int = 0
    catches: bool = False
    """Whether any code that has run has a `try`."""


@dataclass
class Path:
    search: Search
    column_count: int
    loop_depth: int = 0
    columns: dict[str, int] = field(default_factory=dict)
    """Of the steps so far, by their text."""
    truths: dict[int, bool] = field(default_factory=dict)
    tests: dict[int, tuple[int, float, Test]] = field(default_factory=dict)
    """For a condition that compares a number with a constant: the number's column, the constant and the test."""
    appended: list[tuple[Any, Any]] = field(default_factory=list)
    """In a loop, the lists from outside it and what it has added to them."""
    decisions: list[bool] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


_paths: list[Path] = []


def path() -> Path:
    return _paths[-1]


def count_instruction() -> None:
    search = path().search
    search.instruction_count += 1
    if search.instruction_count > MAX_INSTRUCTIONS:
        raise Unsupported("it takes too many steps")


def kind_of(value: Any) -> type:
    return value.kind if isinstance(value, Sym) else type(value)


def _storable(value: Any) -> Any:
    kind = type(value)
    if kind is timedelta:
        return _storable(value // timedelta(microseconds=1))
    if kind not in SQL_TYPES or (kind is datetime and (value.tzinfo or value.fold)):
        raise Unsupported(f"it needs a value of type {kind.__name__}")
    if kind is int and not LONG_MIN <= value <= LONG_MAX:
        raise Unsure
    if kind is str and not value.isascii() and any("\ud800" <= character <= "\udfff" for character in value):
        raise Unsupported("it has a string with half of a surrogate pair")
    return str(value) if kind in (date, datetime) else value


class Literal:
    def __init__(self, sql_type: str, text: str | None) -> None:
        self.json = {"type": sql_type, "text": text}


def array_literal(kind: type, values: list[Any]) -> Literal:
    return Literal(f"array<{SQL_TYPES[kind]}>", json.dumps(list(map(_storable, values))))


def operand(value: Any) -> Any:
    if isinstance(value, Sym):
        return value.column
    if not isinstance(value, Literal):
        text = None if value is None else str(_storable(value))
        value = Literal("void" if value is None else SQL_TYPES[type(value)], text)
    return value.json


def emit(kind: type, function: str, *operands: Any, element: type = object, **details: Any) -> Sym:
    step = {"call": function, "of": list(map(operand, operands)), **details}
    here, text = path(), json.dumps(step)
    if text not in here.columns:
        if here.column_count == MAX_COLUMNS:
            raise Unsupported("it takes too many steps")
        here.columns[text] = here.column_count
        here.column_count += 1
        here.blocks[-1]["steps"].append(step)
    return Sym(kind, here.columns[text], element)


def cast(value: Any, kind: type, sql_type: str = "") -> Sym:
    return emit(kind, "cast", value, type=sql_type or SQL_TYPES[kind])


def emit_int(function: str, *operands: Any) -> Sym:
    """For the SQL functions that give a narrower integer."""
    return cast(emit(int, function, *operands), int)


def within(value: Any, low: int, high: int) -> Any:
    """Leaves the values outside the range to Python."""
    if isinstance(value, Sym):
        return emit(value.kind, "py:within", value, low, high)
    if not low <= value <= high:
        raise Unsure
    return value


def _possible_truths(condition: int) -> set[bool]:
    """Earlier comparisons of the same number can settle this one. Trying the values near their constants shows it."""
    here = path()
    if condition not in here.tests:
        return {False, True}
    number, _, test = here.tests[condition]
    related = {column: comparison for column, comparison in here.tests.items() if comparison[0] == number}
    trials = [math.nan]
    for _, constant, _ in related.values():
        trials += [math.nextafter(constant, end) for end in (-math.inf, constant, math.inf)]
    known = [(other, here.truths[column]) for column, (_, _, other) in related.items() if column in here.truths]
    return {test(trial) for trial in trials if all(other(trial) == truth for other, truth in known)}


def decide(condition: Sym | bool) -> bool:
    """Splits the path."""
    if not isinstance(condition, Sym):
        return condition
    here = path()
    if condition.column not in here.truths:
        possible = _possible_truths(condition.column)
        if len(possible) == 1:
            return possible.pop()
        if len(here.blocks) > len(here.decisions):
            here.decisions.append(True)
        here.truths[condition.column] = here.decisions[len(here.blocks) - 1]
        here.blocks[-1]["if"] = condition.column
        here.blocks.append({"steps": []})
    return here.truths[condition.column]


def require(condition: Sym | bool) -> None:
    if not decide(condition):
        raise Unsure


def _follow(run: Callable[[], Block], here: Path) -> None:
    here.search.path_count += 1
    if here.search.path_count > MAX_PATHS:
        raise Unsupported(f"it has more than {MAX_PATHS} paths")
    _paths.append(here)
    try:
        end = run()
        here.blocks[-1].update(end)
    except Raised:
        here.blocks[-1]["raises"] = True
    except Unsure:
        pass
    finally:
        _paths.pop()


def explore(run: Callable[[], Block], start: Path) -> Block:
    """The tree of all the ways through `run`, which gives the end of its last block."""
    top: Block = {}
    decisions: list[bool] = []
    while True:
        here = copy.copy(start)
        here.columns, here.truths, here.tests = dict(start.columns), dict(start.truths), dict(start.tests)
        here.appended, here.decisions, here.blocks = [], decisions, [{"steps": []}]
        _follow(run, here)
        node = top
        for block, way in zip(here.blocks, [True, *decisions], strict=True):
            node = node.setdefault("then" if way else "else", block)
        while decisions and not decisions[-1]:
            decisions.pop()
        if not decisions:
            root: Block = top["then"]
            return root
        decisions[-1] = False


def _leaves(block: Block) -> list[Block]:
    return _leaves(block["then"]) + _leaves(block["else"]) if "if" in block else [block]


def trace(run: Callable[[], Block], argument_count: int, zone: str) -> Block:
    search = Search(zone)
    try:
        program = explore(run, Path(search, argument_count))
        has_result = any("return" in leaf for leaf in _leaves(program))
    except RecursionError:
        raise Unsupported("it nests too deeply") from None
    if not has_result:
        raise Unsupported("every path ends in an exception, or in a value that only Python can hold")
    return program | {"catches": search.catches}


def is_total(block: Block) -> bool:
    if not all(step["call"] in _TOTAL for step in block["steps"]):
        return False
    return is_total(block["then"]) and is_total(block["else"]) if "if" in block else "return" in block
