"""`DeltaTable.create` and its kin, as one CREATE TABLE statement."""

from collections.abc import Callable
from typing import Any, Generic, NoReturn, Self, TypeVar

from pyspark.sql import SparkSession
from pyspark.sql.types import ArrayType, DataType, MapType, StructField, StructType

from firesteel.classic import UnsupportedError

from ._sql import flattened, literal, quoted

Table = TypeVar("Table")


def _type_sql(kind: DataType) -> str:
    if isinstance(kind, ArrayType):
        return f"array<{_type_sql(kind.elementType)}>"
    if isinstance(kind, MapType):
        return f"map<{_type_sql(kind.keyType)}, {_type_sql(kind.valueType)}>"
    if isinstance(kind, StructType):
        return f"struct<{', '.join(map(_field_sql, kind.fields))}>"
    return kind.simpleString()


def _column_sql(name: str, kind: str, nullable: bool, generated: str | None, comment: str | None) -> str:
    sql = f"{quoted(name)} {kind}" + ("" if nullable else " NOT NULL")
    if generated is not None:
        sql += f" GENERATED ALWAYS AS ({generated})"
    return sql if comment is None else f"{sql} COMMENT {literal(comment)}"


def _field_sql(field: StructField) -> str:
    notes = field.metadata or {}
    generated = notes.get("delta.generationExpression")
    return _column_sql(field.name, _type_sql(field.dataType), field.nullable, generated, notes.get("comment"))


class DeltaTableBuilder(Generic[Table]):
    def __init__(self, spark: SparkSession | None, verb: str, open_table: Callable[[SparkSession, str], Table]) -> None:
        self._spark, self._verb, self._open_table = spark or SparkSession.active(), verb, open_table
        self._name: str | None = None
        self._location: str | None = None
        self._comment: str | None = None
        self._columns: list[str] = []
        self._partitions: list[str] = []
        self._properties: dict[str, str] = {}

    def tableName(self, identifier: str) -> Self:
        self._name = identifier
        return self

    def location(self, location: str) -> Self:
        self._location = location
        return self

    def comment(self, comment: str) -> Self:
        self._comment = comment
        return self

    def addColumn(
        self,
        colName: str,
        dataType: str | DataType,
        nullable: bool = True,
        generatedAlwaysAs: str | None = None,
        generatedByDefaultAs: Any = None,
        comment: str | None = None,
    ) -> Self:
        if generatedByDefaultAs is not None or not isinstance(generatedAlwaysAs, str | None):
            raise UnsupportedError("The Delta feature `identityColumns`")
        kind = dataType if isinstance(dataType, str) else _type_sql(dataType)
        self._columns.append(_column_sql(colName, kind, nullable, generatedAlwaysAs, comment))
        return self

    def addColumns(self, cols: StructType | list[StructField]) -> Self:
        self._columns.extend(map(_field_sql, cols))
        return self

    def partitionedBy(self, *cols: Any) -> Self:
        self._partitions = flattened(cols)
        return self

    def clusterBy(self, *cols: Any) -> NoReturn:
        raise UnsupportedError("The Delta feature `clustering`")

    def property(self, key: str, value: str) -> Self:
        self._properties[key] = value
        return self

    def execute(self) -> Table:
        if self._name is None and self._location is None:
            raise ValueError("A table needs a name or a location.")
        name = self._name or f"delta.{quoted(self._location or '')}"
        clauses = [f"({', '.join(self._columns)})"] if self._columns else []
        clauses.append("USING delta")
        if self._partitions:
            clauses.append(f"PARTITIONED BY ({', '.join(map(quoted, self._partitions))})")
        if self._name and self._location:
            clauses.append(f"LOCATION {literal(self._location)}")
        if self._comment is not None:
            clauses.append(f"COMMENT {literal(self._comment)}")
        if self._properties:
            pairs = (f"{literal(key)} = {literal(value)}" for key, value in self._properties.items())
            clauses.append(f"TBLPROPERTIES ({', '.join(pairs)})")
        self._spark.sql(f"{self._verb} IDENTIFIER({literal(name)}) {' '.join(clauses)}")
        return self._open_table(self._spark, name)
