"""Translates a pure Python function into a program of the engine's expressions (src/udf/program.h).

The function's bytecode is run on symbolic arguments, once for each path through it. On one path every value has one
type, and what is constant is computed by Python itself. This package needs only the standard library.
"""

import platform
import sys
from collections.abc import Callable, Sequence
from typing import Any

from firesteel.compiler import boundary, calls, purity, tracing

TESTED_VERSIONS = [(3, 10), (3, 11), (3, 12), (3, 13), (3, 14)]


def translate(
    function: Callable[..., Any],
    argument_types: Sequence[boundary.SparkType],
    result_type: boundary.SparkType,
    *,
    keywords: Sequence[str | None] = (),
    zone: str = "UTC",
    casts_result: bool = False,
) -> dict[str, Any]:
    """Gives "program" and "total" (no row can need Python), or else "reason"; and "pure" in both cases."""
    if sys.version_info[:2] not in TESTED_VERSIONS or sys.implementation.name != "cpython":
        return {"reason": f"the compiler is not tested on {platform.python_implementation()} {sys.version.split()[0]}"}

    def run() -> tracing.Block:
        values = [boundary.argument(column, kind) for column, kind in enumerate(argument_types)]
        pairs = list(zip(keywords or [None] * len(values), values, strict=True))
        result = calls.call(function, [value for key, value in pairs if not key], {k: v for k, v in pairs if k})
        return {"return": tracing.operand(boundary.result(result, result_type, casts_result))}

    is_pure = False
    try:
        may_mutate = purity.check(function)
        is_pure = not may_mutate
        program = tracing.trace(run, len(argument_types), zone)
    except tracing.Unsupported as error:
        return {"reason": str(error), "pure": is_pure}
    return {"program": program, "total": tracing.is_total(program), "pure": True}
