"""What a worker does with one partition."""

import collections
import itertools
import pickle
import sys
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.serializers import CloudPickleSerializer

Step = Callable[[int, Iterator[Any]], Iterable[Any]]
Reader = Callable[[pa.RecordBatch], Iterable[Any]]
Writer = Callable[[int, Iterator[Any]], Iterator[pa.RecordBatch]]
# Gives runs of a partition's items, each with the partition that it goes to.
Router = Callable[[int, Iterator[Any]], Iterable[tuple[int, Iterable[Any]]]]

BLOCKS = pa.schema([("part", pa.int32()), ("block", pa.binary())])
_BLOCK_BYTES = 1 << 18
_LARGEST_BLOCK_BYTES = 1 << 24  # unless it is one item
_ROUTED_AT_ONCE = 1 << 16

pickled: Callable[[Any], bytes] = CloudPickleSerializer().dumps  # type: ignore[no-untyped-call]


def chunks(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    rest = iter(items)
    while chunk := list(itertools.islice(rest, size)):
        yield chunk


def _blocks(items: Iterable[Any], count: int = 16) -> Iterator[bytes]:
    rest = iter(items)
    while chunk := list(itertools.islice(rest, count)):
        block = pickled(chunk)
        yield from _blocks(chunk, 1) if len(block) > _LARGEST_BLOCK_BYTES and len(chunk) > 1 else [block]
        count = max(1, min(count * 8, count * _BLOCK_BYTES // len(block)))


def block_batches(runs: Iterable[tuple[int, Iterable[Any]]]) -> Iterator[pa.RecordBatch]:
    partitions, blocks, size = [], [], 0
    for partition, items in runs:
        for block in _blocks(items):
            partitions.append(partition)
            blocks.append(block)
            size += len(block)
            if size >= _BLOCK_BYTES:
                yield pa.record_batch([partitions, blocks], schema=BLOCKS)
                partitions, blocks, size = [], [], 0
    if blocks:
        yield pa.record_batch([partitions, blocks], schema=BLOCKS)


def block_writer(route: Router) -> Writer:
    return lambda index, items: block_batches(route(index, items))


def read_blocks(batch: pa.RecordBatch) -> Iterable[Any]:
    return itertools.chain.from_iterable(pickle.loads(block.as_buffer()) for block in batch.column(1))


def stay(index: int, items: Iterator[Any]) -> Iterable[tuple[int, Iterable[Any]]]:
    return [(index, items)]


def by_key(count: int, partition_of: Callable[[Any], int]) -> Router:
    def route(_: int, items: Iterator[Any]) -> Iterator[tuple[int, Iterable[Any]]]:
        for chunk in chunks(items, _ROUTED_AT_ONCE):
            buckets = collections.defaultdict(list)
            for key, value in chunk:
                buckets[partition_of(key) % count].append((key, value))
            yield from buckets.items()

    return route


def in_turn(count: int) -> Router:
    def route(index: int, items: Iterator[Any]) -> Iterator[tuple[int, Iterable[Any]]]:
        for chunk in chunks(items, _ROUTED_AT_ONCE):
            for turn in range(min(count, len(chunk))):
                yield (index + turn) % count, chunk[turn::count]
            index += len(chunk)

    return route


def portable_hash(key: Any) -> int:
    """Spark's hash of a key. Unlike Python's, it does not depend on the address of None."""
    if not isinstance(key, tuple):
        return 0 if key is None else hash(key)
    mixed = 0x345678
    for part in key:
        mixed = (mixed ^ portable_hash(part)) * 1_000_003 & sys.maxsize
    return mixed ^ len(key)


def run(work: bytes, wanted: Container[int] | None, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    index = vars(TaskContext.get())["input_partition"]  # `partitionId` counts across a union above
    if wanted is not None and index not in wanted:
        return
    read, steps, write = pickle.loads(work)  # as in Spark, each partition gets its own copy of what was captured
    items: Iterator[Any] = itertools.chain.from_iterable(map(read, batches))
    for step in steps:
        items = iter(step(index, items))
    yield from write(index, items)
