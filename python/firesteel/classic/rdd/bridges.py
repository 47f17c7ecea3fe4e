"""The methods of DataFrames, sessions and readers that give or take an RDD."""

import functools
from typing import Any

from pyspark.sql import functions as F
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.readwriter import DataFrameReader
from pyspark.sql.connect.session import SparkSession

from firesteel.classic.rdd import frames, text
from firesteel.classic.rdd.pairs import RDD
from firesteel.classic.rdd.stages import Stage


def _rdd(self: Any) -> RDD:
    if "_rdd" not in vars(self):
        twin = DataFrame(self._plan, self._session)  # a cycle would keep the frame's handle from being released
        self._rdd = RDD(self._session.sparkContext, Stage(frames.FrameSource(twin)))
    rdd: RDD = self._rdd
    return rdd


def _to_json(self: Any, use_unicode: bool = True) -> RDD:
    texts = _rdd(self.select(F.to_json(F.struct("*"))))
    return texts.map(lambda row: row[0] if use_unicode else row[0].encode())


def _taking_rdds(read: Any) -> Any:
    @functools.wraps(read)
    def method(self: DataFrameReader, path: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(path, RDD):
            return text.parse(self, read, path, *arguments, **options)
        return read(self, path, *arguments, **options)

    return method


def install() -> None:
    frame_class: Any = DataFrame
    reader_class: Any = DataFrameReader
    session_class: Any = SparkSession
    connect_create = session_class.createDataFrame

    @functools.wraps(connect_create)
    def create(self: Any, data: Any, schema: Any = None, samplingRatio: Any = None, verifySchema: Any = None) -> Any:
        if isinstance(data, RDD):
            return frames.to_frame(self, data, schema, samplingRatio, verifySchema is not False)
        return connect_create(self, data, schema, samplingRatio)  # it only warns about `verifySchema`

    session_class.createDataFrame = create
    frame_class.rdd = property(_rdd)
    frame_class.toJSON = _to_json
    reader_class.json = _taking_rdds(reader_class.json)
    reader_class.csv = _taking_rdds(reader_class.csv)
