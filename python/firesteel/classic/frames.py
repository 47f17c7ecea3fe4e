"""The few DataFrame and Column methods that mean something else in classic Spark than over Connect."""

import threading
from typing import Any

from pyspark.sql.connect import proto
from pyspark.sql.connect.column import Column
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.expressions import ColumnReference
from pyspark.sql.connect.plan import NAFill


class OuterReference(ColumnReference):
    """A column of the query around a subquery. Classic Spark puts off the analysis of a frame that has one."""

    _sent = threading.local()

    def to_plan(self, session: Any) -> proto.Expression:
        self._sent.any = True
        return super().to_plan(session)

    @classmethod
    def take_sent(cls) -> bool:
        """Whether this thread has put one in a message since it last asked."""
        return bool(vars(cls._sent).pop("any", False))


def install() -> None:
    frame_class: Any = DataFrame
    column_class: Any = Column
    connect_fillna = frame_class.fillna

    def outer(self: Column) -> Column:
        if not isinstance(self._expr, ColumnReference):
            return Column(self._expr)
        return Column(OuterReference(self._expr._unparsed_identifier, self._expr._plan_id))

    def fillna(self: DataFrame, value: Any, subset: Any = None) -> Any:
        """Connect casts the values of a dict to their columns' types only if there are several."""
        if not isinstance(value, dict) or len(value) != 1:
            return connect_fillna(self, value, subset)
        connect_fillna(self, value, subset)  # checks the arguments
        return DataFrame(NAFill(self._plan, [*value] * 2, [*value.values()] * 2), self._session)

    column_class.outer = outer
    frame_class.fillna = fillna
