"""RDDs of the script's own collections."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from firesteel.classic.rdd import tasks
from firesteel.classic.rdd.stages import Source, Stage, in_partitions

_LARGEST_RUN = 1024


def empty(session: Any, count: int) -> Stage:
    return Stage(Source(lambda: session.range(0, count, 1, max(count, 1)), lambda _: (), count))


def parallelize(session: Any, items: Iterable[Any], count: int) -> Stage:
    if count < 1:
        raise ValueError("Positive number of partitions required")
    if isinstance(items, range):
        numbers, size = items, len(items)
        return empty(session, count).then(lambda i, _: numbers[i * size // count : (i + 1) * size // count])

    # Spark deals out whole runs of items.
    values = list(items)
    if not values:
        return empty(session, count)
    run = max(1, min(len(values) // count, _LARGEST_RUN))
    runs = -(-len(values) // run)
    slices = ((i, values[i * runs // count * run : (i + 1) * runs // count * run]) for i in range(count))
    blocks = pa.Table.from_batches(tasks.block_batches(slices), tasks.BLOCKS)
    return Stage(Source(lambda: in_partitions(session.createDataFrame(blocks), count), tasks.read_blocks, count))
