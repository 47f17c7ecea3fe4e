"""From a DataFrame to an RDD and back. Values are converted as for a UDF, which is also Spark's way."""

import functools
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyspark.errors import PySparkTypeError, PySparkValueError
from pyspark.sql import DataFrame, types

from firesteel.classic.rdd import tasks
from firesteel.classic.rdd.stages import Source, Stage

_ROWS_TO_INFER_FROM = 100
_BATCH_ROWS = 8192


def _read_rows(schema: types.StructType, binary_as_bytes: bool, batch: pa.RecordBatch) -> list[Any]:
    from firesteel.worker import arguments

    if not schema.fields:
        return [types.Row()] * int(batch.num_rows)
    return arguments.reader(schema, binary_as_bytes)(batch.to_struct_array())


def _write_rows(schema: types.StructType, _: int, rows: Iterator[Any]) -> Iterator[pa.RecordBatch]:
    from firesteel.worker import results

    writers, names = [results.plain_writer(field.dataType) for field in schema], schema.names

    def fields(row: Any) -> Any:
        if isinstance(row, tuple | list):
            return row
        return (
            [None] * len(names) if row is None else list(map((row if isinstance(row, dict) else vars(row)).get, names))
        )

    for chunk in tasks.chunks(map(fields, rows), _BATCH_ROWS):
        if lengths := set(map(len, chunk)) - {len(names)}:
            raise ValueError(f"[STRUCT_ARRAY_LENGTH_MISMATCH] A row has {min(lengths)} values, not {len(names)}.")
        columns = [write(list(values)) for write, values in zip(writers, zip(*chunk, strict=True), strict=True)]
        yield (
            pa.record_batch(columns, _positions(len(names)))
            if names
            else pa.record_batch({"": pa.nulls(len(chunk))}).select([])
        )


def _positions(count: int) -> list[str]:
    """Names for columns whose own may repeat."""
    return [f"_{position}" for position in range(count)]


class FrameSource(Source):
    def __init__(self, frame: Any) -> None:
        as_bytes = frame.sparkSession.conf.get("spark.sql.execution.pyspark.binaryAsBytes", "true").lower() == "true"
        read = functools.partial(_read_rows, frame.schema, as_bytes)
        super().__init__(lambda: frame.toDF(*_positions(len(frame.columns))), read)
        self.original: DataFrame = frame


def frame_of(stage: Stage) -> DataFrame | None:
    """The frame whose rows the items are, so that the engine can answer without Python."""
    return stage.source.original if isinstance(stage.source, FrameSource) and not stage.steps else None


def _inferred(session: Any, rdd: Any, names: list[str] | None, ratio: float | None) -> types.StructType:
    infer = functools.partial(
        types._infer_schema,
        names=names,
        infer_dict_as_struct=session.conf.get("spark.sql.pyspark.inferNestedDictAsStruct.enabled", "") == "true",
        prefer_timestamp_ntz=session.conf.get("spark.sql.timestampType") == "TIMESTAMP_NTZ",
    )
    schema = infer(rdd.first())
    if not schema.fields:
        raise PySparkValueError(errorClass="CANNOT_INFER_EMPTY_SCHEMA", messageParameters={})
    if ratio is not None:
        schema = (rdd.sample(False, ratio) if ratio < 0.99 else rdd).map(infer).reduce(types._merge_type)
    elif types._has_nulltype(schema):
        for row in rdd.take(_ROWS_TO_INFER_FROM):
            schema = types._merge_type(schema, infer(row))
            if not types._has_nulltype(schema):
                return schema
        raise PySparkValueError(errorClass="CANNOT_DETERMINE_TYPE", messageParameters={})
    return schema


def to_frame(session: Any, rdd: Any, schema: Any, ratio: float | None, verifies: bool) -> DataFrame:
    untyped: Any = types
    names: list[str] = []
    if isinstance(schema, str):
        schema = session._parse_ddl(schema)
    if schema is None or isinstance(schema, list | tuple):
        names = list(schema or ())
        schema = _inferred(session, rdd, names if schema else None, ratio)
        rdd = rdd.map(untyped._create_converter(schema))
    elif isinstance(schema, types.DataType):
        if not isinstance(schema, types.StructType):
            schema, rdd = types.StructType().add("value", schema), rdd.map(lambda value: (value,))
        if verifies:
            verify = types._make_type_verifier(schema)
            rdd = rdd.map(lambda row: verify(row) or row)
    else:
        raise PySparkTypeError(f"The schema should be a list, a string or a DataType, not {type(schema).__name__}.")

    if len(names) > len(schema):
        raise PySparkValueError(f"There are {len(names)} column names for rows of {len(schema)} values.")
    fields = zip(_positions(len(schema)), schema, strict=True)
    unique = types.StructType([types.StructField(name, f.dataType, f.nullable, f.metadata) for name, f in fields])
    job = rdd._stage.job(functools.partial(_write_rows, schema))
    frame: DataFrame = job.frame(unique).toDF(*names, *schema.names[len(names) :])
    return frame if frame.sparkSession is session else session.createDataFrame(frame.toArrow(), frame.schema)
