"""Puts a caller's names, text and columns in a statement, where they stay what they are."""

from collections.abc import Iterable
from typing import Any

from pyspark.sql import Column
from pyspark.sql.connect import column as connect_column
from pyspark.sql.connect import functions, proto
from pyspark.sql.connect.expressions import Expression

ExpressionOrColumn = str | Column
ColumnMapping = dict[str, ExpressionOrColumn]


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def literal(text: str) -> str:
    """With `$` spelt out, since `${...}` would be replaced by a setting."""
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("$", "\\u0024") + "'"


def flattened(items: tuple[Any, ...]) -> list[Any]:
    """Names may be passed one by one, or as one list."""
    return list(items[0] if len(items) == 1 and isinstance(items[0], list | tuple) else items)


class _OverTarget(Expression):
    """A statement reads its table anew, so a column of the table's own frame is found by its name instead."""

    def __init__(self, inner: Expression, frame_ids: Iterable[int], qualifier: str) -> None:
        super().__init__()
        self._inner, self._frame_ids, self._qualifier = inner, set(frame_ids), qualifier

    def to_plan(self, session: Any) -> proto.Expression:
        plan = self._inner.to_plan(session)
        pending: list[Any] = [plan]
        while pending:
            message = pending.pop()
            if isinstance(message, proto.Expression.UnresolvedAttribute) and message.HasField("plan_id"):
                if message.plan_id in self._frame_ids:
                    message.ClearField("plan_id")
                    message.unparsed_identifier = f"{self._qualifier}.{message.unparsed_identifier}"
                continue
            for field, value in message.ListFields():
                if field.message_type:
                    pending.extend([value] if hasattr(value, "ListFields") else value)
        return plan


def to_column(value: ExpressionOrColumn, what: str, frame_ids: Iterable[int], qualifier: str) -> Column:
    if isinstance(value, str):
        return functions.expr(value)
    if isinstance(value, connect_column.Column):
        return connect_column.Column(_OverTarget(value._expr, frame_ids, qualifier))
    raise TypeError(f"{what} must be a Spark SQL Column or a string (expression in SQL syntax), not {type(value)}")
