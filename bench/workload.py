"""What a benchmark is made of."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Api = Literal["pyspark", "duckdb", "polars", "datafusion"]
Rows = Sequence[Sequence[object]]
Program = Callable[[Any, Path], Rows]
"""Builds a query on an engine's session, over the files in a folder, and returns its rows."""


@dataclass(frozen=True)
class Workload:
    name: str
    programs: Mapping[Api, Program]


@dataclass(frozen=True)
class Suite:
    """Workloads that read the same files."""

    name: str
    generate: Callable[[Path, float], None]
    workloads: Sequence[Workload]


def _same_value(left: object, right: object) -> bool:
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=1e-9)
    return left == right


def same_rows(left: Rows, right: Rows) -> bool:
    """Compares in any order. Engines add floats in different orders, so those need only be close."""

    def key(row: Sequence[object]) -> list[str]:
        return [str(value) for value in row if not isinstance(value, float)]

    return len(left) == len(right) and all(
        len(a) == len(b) and all(map(_same_value, a, b))
        for a, b in zip(sorted(left, key=key), sorted(right, key=key), strict=True)
    )
