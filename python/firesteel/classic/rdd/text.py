"""RDDs of lines: read from files, saved to files, and parsed as JSON or CSV. The engine does all three."""

import contextlib
import copy
import itertools
import math
import os
import re
import tempfile
import urllib.parse
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, Window, types
from pyspark.sql import functions as F

from firesteel.classic import UnsupportedError
from firesteel.classic.rdd import tasks
from firesteel.classic.rdd.stages import Source, Stage, count_partitions, in_partitions

_LINES = types.StructType().add("value", types.StringType())
_CODECS = {"GzipCodec": "gzip", "BZip2Codec": "bzip2", "DefaultCodec": "deflate", "DeflateCodec": "deflate"}
_COMPRESSED = (".gz", ".bz2", ".deflate", ".zst", ".lz4", ".snappy")
# The engine reads the largest file first. Putting lines in order of path holds them all in memory.
_MOST_PIECES_TO_REORDER = 64
# Ends each item, since one may hold line breaks.
_RECORD_END = "\x1e"


def _paths(text: str) -> list[str]:
    """Commas part the paths, except inside a glob's braces."""
    return re.split(r",(?![^{]*\})", os.fspath(text))


def _texts(column: pa.Array, use_unicode: bool) -> list[Any]:
    values: list[bytes] = column.to_pylist()
    return [value.decode(errors="replace") for value in values] if use_unicode else values


def _in_splits(lines: DataFrame, least: int) -> DataFrame:
    """Cuts each file by bytes as Hadoop does, taking a line's end for one byte."""
    lines = lines.select("value", "_metadata.file_path", "_metadata.file_size")
    files = sorted(lines.select("file_path", "file_size").distinct().collect())
    goal = max(sum(size for _, size in files) // least, 1)
    counts = [1 if path.endswith(_COMPRESSED) else max(math.ceil(size / goal - 0.1), 1) for path, size in files]
    starts = list(itertools.accumulate(counts, initial=0))
    splits = [(path, first, count) for (path, _), first, count in zip(files, starts, counts, strict=False)]
    table = lines.sparkSession.createDataFrame(splits, "file_path string, first int, count int")

    before = Window.partitionBy("file_path").orderBy("line").rowsBetween(Window.unboundedPreceding, -1)
    offset = F.coalesce(F.sum(F.octet_length("value") + 1).over(before) - 1, F.lit(0))
    split = F.col("first") + F.least(F.floor(offset / goal), F.col("count") - 1)
    numbered = lines.withColumn("line", F.monotonically_increasing_id()).join(table, "file_path")
    return in_partitions(numbered.withColumn("part", split.cast("int")).orderBy("line"), starts[-1])


def lines(session: Any, name: str, least: int, use_unicode: bool) -> Stage:
    def build() -> DataFrame:
        frame: DataFrame = session.read.text(_paths(name))
        files, count = frame.inputFiles(), count_partitions(frame)
        can_split = not all(path.endswith(_COMPRESSED) for path in files)
        if (count < least and can_split) or (len(files) > 1 and count <= _MOST_PIECES_TO_REORDER):
            frame = _in_splits(frame, least)
        return frame.select(F.col("value").cast("binary"))

    return Stage(Source(build, lambda batch: _texts(batch.column(0), use_unicode)))


def whole_files(session: Any, name: str, least: int, use_unicode: bool) -> Stage:
    def build() -> DataFrame:
        frame: DataFrame = session.read.text(_paths(name), wholetext=True)
        paths = [(re.sub("^file:///", "file:/", path),) for path in frame.inputFiles()]
        count = min(max(least, count_partitions(frame)), len(paths))
        contents = frame.select("_metadata.file_path", F.col("value").cast("binary"))
        # An empty file gives no row.
        listed: DataFrame = session.createDataFrame(paths, "file_path string").join(contents, "file_path", "left")
        files = listed.withColumn("value", F.coalesce("value", F.lit(b"")))
        return files.repartitionByRange(max(count, 1), "file_path").sortWithinPartitions("file_path")

    def read(batch: pa.RecordBatch) -> Iterator[tuple[str, Any]]:
        paths = map(urllib.parse.unquote, batch.column(0).to_pylist())
        return zip(paths, _texts(batch.column(1), use_unicode), strict=True)

    return Stage(Source(build, read))


def _write_lines(_: int, items: Iterator[Any]) -> Iterator[pa.RecordBatch]:
    texts = (item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in items)
    return (pa.record_batch([chunk], ["value"]) for chunk in tasks.chunks(texts, 8192))


def _rename_parts(folder: str, count: int, is_compressed: bool) -> None:
    """To Hadoop's names, with a file for each partition."""
    for name in os.listdir(folder):
        if match := re.fullmatch(r"(part-\d+)-.*\.txt(\.\w+)?", name):
            os.rename(os.path.join(folder, name), os.path.join(folder, match[1] + (match[2] or "")))
    for index in range(0 if is_compressed else count):
        with open(os.path.join(folder, f"part-{index:05}"), "a"):
            pass


def save(stage: Stage, path: str, codec_class: str | None) -> None:
    codec = _CODECS.get(codec_class.rpartition(".")[2]) if codec_class else "none"
    if codec is None:
        raise UnsupportedError(f"The codec `{codec_class}`", "Use `toDF().write.text` with `compression`.")
    count, path = stage.source.count(), os.fspath(path)
    numbered = stage.job(_write_lines).frame(_LINES).withColumn("part", F.spark_partition_id())
    in_partitions(numbered, count).select("value").write.text(path, compression=codec)
    folder = re.sub(r"^file:(//)?", "", path)
    if os.path.isdir(folder):
        _rename_parts(folder, count, codec != "none")


def _record(item: Any) -> Any:
    if isinstance(item, str) and _RECORD_END in item:
        raise UnsupportedError("Parsing an item that holds the character U+001E")
    return item


@contextlib.contextmanager
def _on_driver(session: Any) -> Iterator[None]:
    """For files that a cluster's executors cannot see."""
    key = "spark.firesteel.cluster.enabled"
    before = session.conf.get(key, None)
    session.conf.set(key, "false")
    try:
        yield
    finally:
        session.conf.unset(key) if before is None else session.conf.set(key, before)


def parse(reader: Any, read: Callable[..., DataFrame], rdd: Any, *arguments: Any, **options: Any) -> DataFrame:
    """Applies `read`, the reader's `json` or `csv`, to a file of the items, and keeps the rows."""
    reader = copy.copy(reader)
    reader._options = dict(reader._options)
    given = {key.lower(): value for key, value in (reader._options | options).items() if value is not None}
    records = rdd.map(_record)._stage.job(_write_lines).frame(_LINES).localCheckpoint()
    if read.__name__ == "csv" and str(given.get("header")).lower() == "true":
        records = _without_repeated_header(records, given.get("comment"))
    with tempfile.TemporaryDirectory(prefix="firesteel-") as folder, _on_driver(records.sparkSession):
        records.coalesce(1).write.mode("append").text(f"file:{folder}", lineSep=_RECORD_END)
        options |= {"lineSep": _RECORD_END, "multiLine": False, "encoding": "UTF-8"}
        frame = read(reader, f"file:{folder}", *arguments, **options)
        if len(frame.columns) != 1 or read.__name__ != "json":
            return frame.localCheckpoint()
        # From a file, unlike an RDD, Spark will not read the column of corrupt records alone.
        wider = types.StructType([*frame.schema, types.StructField(_RECORD_END, types.StringType())])
        return read(reader, f"file:{folder}", wider).localCheckpoint().drop(_RECORD_END)


def _without_repeated_header(records: DataFrame, comment: str | None) -> DataFrame:
    """Spark drops every item that equals the header."""
    filled = records.where(F.trim("value") != "")
    heads = (filled.where(~F.col("value").startswith(comment)) if comment else filled).take(1)
    header = records.sparkSession.createDataFrame(heads, _LINES)
    return header.union(records.where(F.col("value") != heads[0].value)) if heads else records
