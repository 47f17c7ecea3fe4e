"""The symbolic values that are not single columns."""

from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType
from typing import Any, NoReturn

from firesteel.compiler.tracing import Raised, Sym, Symbolic, Unsupported, Unsure, kind_of, path


class Pending(Symbolic):
    """An argument that may be None. The path splits only when the function first looks at it."""

    def __init__(self, settle: Callable[[], Any]) -> None:
        self.settle = settle


class Items(list[Any]):
    """A list that the function made, or what a generator yields. A loop over a column can turn it into `column`."""

    def __init__(self, items: Any = (), is_lazy: bool = False) -> None:
        super().__init__(items)
        self.loop_depth, self.is_lazy = path().loop_depth, is_lazy
        self.column: Sym | None = None

    def add(self, item: Any) -> None:
        if self.loop_depth < path().loop_depth:
            path().appended.append((self, item))
        else:
            self.for_change().append(item)

    def for_change(self) -> "Items":
        if self.loop_depth < path().loop_depth or self.column is not None:
            raise Unsupported("it changes a list that a loop over a column fills")
        return self


class Entries(dict[Any, Any]):
    """A dict that the function made. Its keys are constants."""

    def __init__(self, pairs: Any = ()) -> None:
        super().__init__(pairs)
        self.loop_depth = path().loop_depth


class Tally(Symbolic):
    """In one round of a loop over a column: what a variable held before the round, plus these values."""

    def __init__(self, origin: "Tally | None" = None, added: tuple[Any, ...] = ()) -> None:
        self.origin: Tally = self if origin is None else origin
        self.added, self.is_read = added, False


class Object(Symbolic):
    """One whose attributes the compiler provides."""

    def __init__(self, name: str, **attributes: Any) -> None:
        self.name, self.attributes = name, attributes


class Routine(Symbolic):
    """A method of a symbolic value."""

    def __init__(self, run: Callable[..., Any]) -> None:
        self.run = run


@dataclass
class Cell:
    contents: Any
    loop_depth: int


@dataclass(eq=False)
class Closure(Symbolic):
    code: CodeType
    namespace: dict[str, Any]
    defaults: tuple[Any, ...] = ()
    keyword_defaults: dict[str, Any] | None = None
    cells: tuple[Cell, ...] = ()


def settled(value: Any) -> Any:
    if isinstance(value, Pending):
        return value.settle()
    if isinstance(value, Items) and value.column is not None:
        return value.column
    if isinstance(value, Items) and value.loop_depth < path().loop_depth and not value:
        raise Unsupported("it reads a list that a loop over a column may be filling")
    return value


def is_constant(value: Any) -> bool:
    if isinstance(value, Items):
        return value.column is None and all(map(is_constant, value))
    if isinstance(value, tuple | Entries):
        return all(map(is_constant, value.values() if isinstance(value, Entries) else value))
    if isinstance(value, slice):
        return is_constant((value.start, value.stop, value.step))
    return not isinstance(value, Symbolic | Raised)


def type_name(value: Any) -> str:
    kind = list if isinstance(value, Items) else dict if isinstance(value, Entries) else kind_of(value)
    return value.name if isinstance(value, Object) else kind.__name__


def refuse(action: str, *values: Any) -> NoReturn:
    if any(value is None for value in values):
        raise Unsure
    raise Unsupported(f"it uses {action} on {' and '.join(map(type_name, values))}")


def expect(kind: type, *values: Any) -> None:
    for value in values:
        if kind_of(value) is not kind:
            refuse(f"what needs {kind.__name__}", value)


def expect_constant(*values: Any) -> None:
    if not is_constant(values):
        raise Unsupported("it needs a constant here")


def run_constant(function: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    """Lets Python do it."""
    try:
        return function(*args, **keywords)
    except (Unsupported, Unsure, Raised):
        raise
    except Exception as error:
        raise Raised(type(error)) from None
