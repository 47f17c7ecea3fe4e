"""`DeltaTable`, and the builders of its merges and optimizations."""

import re
from typing import Any, NoReturn, Self

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql.connect import proto
from pyspark.sql.connect.dataframe import DataFrame as ConnectFrame
from pyspark.sql.connect.plan import CachedRelation

from firesteel.classic import UnsupportedError

from ._sql import ColumnMapping, ExpressionOrColumn, flattened, literal, quoted, to_column
from .table_builder import DeltaTableBuilder

_NOT_A_TABLE = {"PATH_NOT_FOUND", "DELTA_TABLE_NOT_FOUND", "DELTA_NOT_A_DELTA_TABLE", "TABLE_OR_VIEW_NOT_FOUND"}


class DeltaTable:
    """A table, at whatever version is the latest when a method is called."""

    def __init__(self, spark: SparkSession, name: str, frames: list[Any], alias: str | None = None) -> None:
        """Use `forPath` or `forName`. `frames` are the table under each name that it has had."""
        self._spark, self._name, self._frames, self._alias = spark, name, frames, alias

    @classmethod
    def forPath(cls, sparkSession: SparkSession, path: str, hadoopConf: dict[str, str] | None = None) -> Self:
        if hadoopConf:
            raise UnsupportedError("`hadoopConf` in `DeltaTable.forPath`")
        return cls.forName(sparkSession, f"delta.{quoted(path)}")

    @classmethod
    def forName(cls, sparkSession: SparkSession, tableOrViewName: str) -> Self:
        table = cls(sparkSession, tableOrViewName, [])
        try:
            table._run("DESCRIBE HISTORY {} LIMIT 0")
        except AnalysisException as error:
            if error.getCondition() not in _NOT_A_TABLE:
                raise
            error._errorClass = "DELTA_MISSING_DELTA_TABLE"
            error._message = f"[DELTA_MISSING_DELTA_TABLE] {tableOrViewName} is not a Delta table."
            raise
        table._frames = [sparkSession.table(tableOrViewName)]
        return table

    @classmethod
    def isDeltaTable(cls, sparkSession: SparkSession, identifier: str) -> bool:
        try:
            cls.forPath(sparkSession, identifier)
        except AnalysisException as error:
            if error.getCondition() != "DELTA_MISSING_DELTA_TABLE":
                raise
            return False
        return True

    @classmethod
    def create(cls, sparkSession: SparkSession | None = None) -> DeltaTableBuilder[Self]:
        return DeltaTableBuilder(sparkSession, "CREATE TABLE", cls.forName)

    @classmethod
    def createIfNotExists(cls, sparkSession: SparkSession | None = None) -> DeltaTableBuilder[Self]:
        return DeltaTableBuilder(sparkSession, "CREATE TABLE IF NOT EXISTS", cls.forName)

    @classmethod
    def replace(cls, sparkSession: SparkSession | None = None) -> DeltaTableBuilder[Self]:
        return DeltaTableBuilder(sparkSession, "REPLACE TABLE", cls.forName)

    @classmethod
    def createOrReplace(cls, sparkSession: SparkSession | None = None) -> DeltaTableBuilder[Self]:
        return DeltaTableBuilder(sparkSession, "CREATE OR REPLACE TABLE", cls.forName)

    def _run(self, statement: str, **values: Any) -> DataFrame:
        """The first `{}` in the statement is the table."""
        return self._spark.sql(statement.replace("{}", "IDENTIFIER(:table)", 1), {"table": self._name, **values})

    def _column(self, value: ExpressionOrColumn, what: str) -> Column:
        last_part = re.findall(r"`(?:[^`]|``)*`|[^.`]+", self._name)[-1]
        qualifier = quoted(self._alias) if self._alias else last_part
        return to_column(value, what, (frame._plan._plan_id for frame in self._frames), qualifier)

    def _assignments(self, mapping: ColumnMapping | None, what: str) -> list[tuple[str, Column]]:
        if mapping is None:
            raise ValueError(f"{what} cannot be None")
        if not isinstance(mapping, dict) or not all(isinstance(name, str) for name in mapping):
            raise TypeError(f"{what} must be a dict whose keys are the names of columns")
        return [(name, self._column(value, f"A value in {what}")) for name, value in mapping.items()]

    def _as_alias(self) -> str:
        return f" AS {quoted(self._alias)}" if self._alias else ""

    def _change(self, statement: str, condition: ExpressionOrColumn | None, **values: Any) -> DataFrame:
        if condition is None:
            return self._run(statement, **values)
        return self._run(f"{statement} WHERE :condition", condition=self._column(condition, "'condition'"), **values)

    def toDF(self) -> DataFrame:
        frame: DataFrame = self._frames[-1]
        return frame

    def alias(self, aliasName: str) -> Self:
        return type(self)(self._spark, self._name, [*self._frames, self.toDF().alias(aliasName)], aliasName)

    def delete(self, condition: ExpressionOrColumn | None = None) -> None:
        self._change("DELETE FROM {}" + self._as_alias(), condition)

    def update(self, condition: ExpressionOrColumn | None = None, set: ColumnMapping | None = None) -> None:
        values: dict[str, Any] = {}
        for number, (name, value) in enumerate(self._assignments(set, "'set'")):
            values.update({f"name{number}": name, f"value{number}": value})
        items = ", ".join(f"IDENTIFIER(:name{number}) = :value{number}" for number in range(len(values) // 2))
        if items:
            self._change(f"UPDATE {{}}{self._as_alias()} SET {items}", condition, **values)

    def merge(self, source: DataFrame, condition: ExpressionOrColumn) -> "DeltaMergeBuilder":
        if not isinstance(source, ConnectFrame):
            raise TypeError("Type of 'source' in merge must be DataFrame.")
        return DeltaMergeBuilder(self, source, self._column(condition, "'condition'"), (), evolves_schema=False)

    def history(self, limit: int | None = None) -> DataFrame:
        return self._run("DESCRIBE HISTORY {}" + ("" if limit is None else f" LIMIT {limit:d}"))

    def detail(self) -> DataFrame:
        return self._run("DESCRIBE DETAIL {}")

    def vacuum(self, retentionHours: float | None = None) -> DataFrame:
        self._run("VACUUM {}" + ("" if retentionHours is None else f" RETAIN {retentionHours:f} HOURS"))
        return self._spark.range(0).select()

    def optimize(self) -> "DeltaOptimizeBuilder":
        return DeltaOptimizeBuilder(self, None)

    def restoreToVersion(self, version: int) -> DataFrame:
        return self._run(f"RESTORE TABLE {{}} TO VERSION AS OF {version:d}")

    def restoreToTimestamp(self, timestamp: str) -> DataFrame:
        return self._run("RESTORE TABLE {} TO TIMESTAMP AS OF :time", time=timestamp)

    def upgradeTableProtocol(self, readerVersion: int, writerVersion: int) -> None:
        versions = f"'delta.minReaderVersion' = '{readerVersion:d}', 'delta.minWriterVersion' = '{writerVersion:d}'"
        self._run(f"ALTER TABLE {{}} SET TBLPROPERTIES ({versions})")

    def addFeatureSupport(self, featureName: str) -> None:
        self._run(f"ALTER TABLE {{}} SET TBLPROPERTIES ({literal('delta.feature.' + featureName)} = 'supported')")

    @classmethod
    def convertToDelta(cls, *arguments: Any, **keywords: Any) -> NoReturn:
        raise UnsupportedError("`DeltaTable.convertToDelta`")

    def generate(self, mode: str) -> NoReturn:
        raise UnsupportedError("`DeltaTable.generate`")

    def dropFeatureSupport(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise UnsupportedError("`DeltaTable.dropFeatureSupport`")

    def clone(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise UnsupportedError("`DeltaTable.clone`")

    cloneAtVersion = cloneAtTimestamp = clone


class DeltaMergeBuilder:
    """Each method returns a new builder. `execute` sends the message of `DataFrame.mergeInto`."""

    def __init__(
        self, table: DeltaTable, source: Any, on: Any, clauses: tuple[tuple[str, Any], ...], evolves_schema: bool
    ) -> None:
        self._table, self._source, self._on, self._clauses = table, source, on, clauses
        self._evolves_schema = evolves_schema

    def _add(
        self, kind: str, action: str, condition: ExpressionOrColumn | None, assignments: list[tuple[str, Any]]
    ) -> Self:
        client = self._source.sparkSession.client
        message = proto.MergeAction(action_type=proto.MergeAction.ActionType.Value(f"ACTION_TYPE_{action}"))
        if condition is not None:
            column: Any = self._table._column(condition, "'condition'")
            message.condition.CopyFrom(column.to_plan(client))
        for name, value in assignments:
            message.assignments.add(value=value.to_plan(client)).key.unresolved_attribute.unparsed_identifier = name
        clauses = (*self._clauses, (kind, message))
        return type(self)(self._table, self._source, self._on, clauses, self._evolves_schema)

    def whenMatchedUpdate(self, condition: ExpressionOrColumn | None = None, set: ColumnMapping | None = None) -> Self:
        return self._add("match_actions", "UPDATE", condition, self._table._assignments(set, "'set'"))

    def whenMatchedUpdateAll(self, condition: ExpressionOrColumn | None = None) -> Self:
        return self._add("match_actions", "UPDATE_STAR", condition, [])

    def whenMatchedDelete(self, condition: ExpressionOrColumn | None = None) -> Self:
        return self._add("match_actions", "DELETE", condition, [])

    def whenNotMatchedInsert(
        self, condition: ExpressionOrColumn | None = None, values: ColumnMapping | None = None
    ) -> Self:
        return self._add("not_matched_actions", "INSERT", condition, self._table._assignments(values, "'values'"))

    def whenNotMatchedInsertAll(self, condition: ExpressionOrColumn | None = None) -> Self:
        return self._add("not_matched_actions", "INSERT_STAR", condition, [])

    def whenNotMatchedBySourceUpdate(
        self, condition: ExpressionOrColumn | None = None, set: ColumnMapping | None = None
    ) -> Self:
        return self._add("not_matched_by_source_actions", "UPDATE", condition, self._table._assignments(set, "'set'"))

    def whenNotMatchedBySourceDelete(self, condition: ExpressionOrColumn | None = None) -> Self:
        return self._add("not_matched_by_source_actions", "DELETE", condition, [])

    def withSchemaEvolution(self) -> Self:
        return type(self)(self._table, self._source, self._on, self._clauses, evolves_schema=True)

    def execute(self) -> DataFrame:
        """Returns the counts of the rows that were affected."""
        session = self._source.sparkSession
        merge = proto.MergeIntoTableCommand(
            target_table_name=self._table._name + self._table._as_alias(),
            source_table_plan=self._source._plan.plan(session.client),
            merge_condition=self._on.to_plan(session.client),
            with_schema_evolution=self._evolves_schema,
        )
        for kind, action in self._clauses:
            getattr(merge, kind).add(merge_action=action)
        _, properties, _ = session.client.execute_command(proto.Command(merge_into_table_command=merge))
        return ConnectFrame(CachedRelation(properties["sql_command_result"]), session)


class DeltaOptimizeBuilder:
    def __init__(self, table: DeltaTable, condition: str | None) -> None:
        self._table, self._condition = table, condition

    def where(self, partitionFilter: str) -> Self:
        both = partitionFilter if self._condition is None else f"({self._condition}) AND ({partitionFilter})"
        return type(self)(self._table, both)

    def executeCompaction(self) -> DataFrame:
        return self._table._change("OPTIMIZE {}", self._condition)

    def executeZOrderBy(self, *cols: Any) -> DataFrame:
        values: dict[str, Any] = {f"name{number}": name for number, name in enumerate(flattened(cols))}
        order = ", ".join(f"IDENTIFIER(:{key})" for key in values)
        if self._condition is None:
            return self._table._run(f"OPTIMIZE {{}} ZORDER BY ({order})", **values)
        condition = self._table._column(self._condition, "'partitionFilter'")
        return self._table._run(f"OPTIMIZE {{}} WHERE :condition ZORDER BY ({order})", condition=condition, **values)
