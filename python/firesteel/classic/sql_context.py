"""The entry points from before `SparkSession`. Most of PySpark's own methods only pass the call to the session."""

from typing import Any

from pyspark.sql import SparkSession, context


class SQLContext(context.SQLContext):
    def __init__(self, sparkContext: Any, sparkSession: Any = None) -> None:
        self._sc = getattr(sparkContext, "sparkContext", sparkContext)  # scripts also pass a session
        self._jsc, self._jvm = self._sc._jsc, self._sc._jvm
        self.sparkSession = sparkSession or self._sc._session

    @classmethod
    def getOrCreate(cls, sc: Any = None) -> "SQLContext":
        return cls(sc or SparkSession.builder.getOrCreate())

    def tables(self, dbName: str | None = None) -> Any:
        return self.sql("SHOW TABLES" + (f" IN `{dbName.replace('`', '``')}`" if dbName else ""))

    def tableNames(self, dbName: str | None = None) -> list[str]:
        return [table.tableName for table in self.tables(dbName).collect()]

    def cacheTable(self, tableName: str) -> None:
        self.sparkSession.catalog.cacheTable(tableName)

    def uncacheTable(self, tableName: str) -> None:
        self.sparkSession.catalog.uncacheTable(tableName)

    def clearCache(self) -> None:
        self.sparkSession.catalog.clearCache()

    def refreshTable(self, tableName: str) -> None:
        self.sparkSession.catalog.refreshTable(tableName)

    read: Any = property(lambda self: self.sparkSession.read)
    readStream: Any = property(lambda self: self.sparkSession.readStream)
    streams: Any = property(lambda self: self.sparkSession.streams)


class HiveContext(SQLContext):
    """Every session has stored tables."""
