"""What the server says about a function, and what all kinds of function need."""

import dataclasses
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.errors import PySparkRuntimeError, PySparkTypeError
from pyspark.sql import types

Batches = Iterator[pa.RecordBatch]
# Gives a value for each row.
Kernel = Callable[[pa.RecordBatch], pa.Array]
# Takes a whole partition.
Streamer = Callable[[Batches], Batches]


@dataclasses.dataclass(frozen=True)
class Call:
    function: Any
    eval_type: int
    argument_types: list[types.DataType]
    keywords: list[str | None]
    roles: str
    result_type: Any
    zone: str
    batch_rows: int
    casts_safely: bool
    binary_as_bytes: bool

    @staticmethod
    def described(description: dict[str, Any], function: Any) -> "Call":
        batch_rows = int(description["batch_rows"])
        return Call(
            function,
            description["eval_type"],
            [field.dataType for field in types.StructType.fromJson(json.loads(description["arguments"]))],
            description["keywords"],
            description["roles"] or "",
            types._parse_datatype_json_string(description["result"]),
            description["session_zone"],
            batch_rows if batch_rows > 0 else 1 << 31,
            description.get("casts_safely", "true").lower() == "true",
            description["binary_as_bytes"],
        )


def with_keywords(function: Callable[..., Any], keywords: list[str | None]) -> Callable[..., Any]:
    """Takes all arguments by position. Those with keywords come last."""
    names = [name for name in keywords if name is not None]

    def call(*values: Any) -> Any:
        return function(*values[: -len(names)], **dict(zip(names, values[-len(names) :], strict=True)))

    return call if names else function


def pickled(value: Any) -> bytes:
    return bytes(cloudpickle.dumps(value))  # type: ignore[no-untyped-call]


def failure(condition: str, message: str) -> Exception:
    """Spelt out, since the conditions that PySpark knows differ between its versions."""
    return PySparkRuntimeError(f"[{condition}] {message}")


def wrong_type(expected: str, actual: str) -> Exception:
    return PySparkTypeError(
        f"[UDF_RETURN_TYPE] Return type of the user-defined function should be {expected}, but is {actual}."
    )


def each_of(results: Any, kind: type, label: str) -> Iterator[Any]:
    """What a function returned or yielded, checked."""
    if not isinstance(results, Iterable):
        raise wrong_type(f"iterator of {label}", type(results).__name__)
    for result in results:
        if not isinstance(result, kind):
            raise wrong_type(f"iterator of {label}", f"iterator of {type(result).__name__}")
        yield result


def slices(batch: Any, size: int) -> Batches:
    return (batch.slice(start, size) for start in range(0, len(batch), size))


def joined(arrays: list[pa.Array], arrow_type: pa.DataType) -> pa.Array:
    return arrays[0] if len(arrays) == 1 else pa.concat_arrays(arrays or [pa.array([], arrow_type)])


def batch_of(columns: list[pa.Array]) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(columns, ["result"] * len(columns))
