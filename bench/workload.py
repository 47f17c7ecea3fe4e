"""What a benchmark is made of."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, get_args

Api = Literal["pyspark", "duckdb", "polars", "datafusion"]
APIS: tuple[Api, ...] = get_args(Api)
Rows = Sequence[Sequence[object]]
Program = Callable[[Any, Path], Rows | Callable[[], Rows]]
"""Builds a query on an engine's session, over the files in a folder, and returns its rows.

One that writes files returns a function instead, which the main process calls after the clock has stopped."""


@dataclass(frozen=True)
class Workload:
    name: str
    programs: Mapping[str, Program | None]
    """By API or by engine. None says that the engine lacks the feature."""
    question: str | None = None
    """Workloads that share one must give the same answer."""
    is_scored: bool = True
    """False for one that is only the baseline of a target."""

    def program(self, engine: str, api: Api) -> Program | None:
        return self.programs.get(engine, self.programs.get(api))


@dataclass(frozen=True)
class Target:
    """The most time that a workload should take, as a multiple of another's."""

    workload: str
    baseline: str
    ratio: float
    baseline_repeats: int = 1


@dataclass(frozen=True)
class Suite:
    """Workloads that read the same files."""

    name: str
    generate: Callable[[Path, float], None]
    workloads: Sequence[Workload]
    preparations: Mapping[Api, Callable[[Any, Path], None]] = field(default_factory=dict)
    """What a session needs first, such as views of the files. It is not timed."""
    targets: Sequence[Target] = ()


def _same_value(left: object, right: object) -> bool:
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=1e-9) or (math.isnan(left) and math.isnan(right))
    if isinstance(left, float) and isinstance(right, Decimal):
        left, right = right, left
    if isinstance(left, Decimal) and isinstance(right, float):
        # Spark divides decimals to a fixed number of places, where others give a float.
        return math.isclose(left, right, rel_tol=1e-5, abs_tol=1.01 * 10.0 ** int(left.as_tuple().exponent))
    return left == right


def same_rows(left: Rows, right: Rows) -> bool:
    """Compares in any order. Engines add floats in different orders, so those need only be close."""

    def key(row: Sequence[object]) -> tuple[list[str], list[float]]:
        numbers = [float(value) for value in row if isinstance(value, int | float | Decimal)]
        return [str(value) for value in row if not isinstance(value, int | float | Decimal)], [
            round(n, 3) for n in numbers
        ]

    return len(left) == len(right) and all(
        len(a) == len(b) and all(map(_same_value, a, b))
        for a, b in zip(sorted(left, key=key), sorted(right, key=key), strict=True)
    )
