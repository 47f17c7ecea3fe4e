"""The frames that compute an RDD. Each partition of such a frame is one of the RDD's."""

import dataclasses
import functools
import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pyspark.sql import DataFrame, types
from pyspark.sql import functions as F

from firesteel.classic.rdd import tasks

_BLOCKS = types.StructType().add("part", types.IntegerType()).add("block", types.BinaryType())


def count_partitions(frame: Any) -> int:
    """The function is never called. It makes the planner keep the partitions."""
    return int(frame.sparkSession.client.count_partitions(frame.mapInArrow(lambda _: iter(()), _BLOCKS)._plan))


class Source:
    """A frame, made when first needed, and the way to read items from its batches."""

    def __init__(self, build: Callable[[], DataFrame], read: tasks.Reader, count: int | None = None) -> None:
        self.read = read
        self.known_count = count
        self.built: DataFrame | None = None
        self._build = build

    def frame(self) -> DataFrame:
        if self.built is None:
            self.built = self._build()
        return self.built

    def count(self) -> int:
        if self.known_count is None:
            self.known_count = count_partitions(self.frame())
            # Should the plan change, as by a later `cache`, no row may fall beyond the partitions that were counted.
            self.built = self.frame().coalesce(max(self.known_count, 1))
        return self.known_count


@dataclasses.dataclass(frozen=True)
class Job:
    """A source and the pickled work on it. In an exchange, `offset` is added to the partitions that it writes to."""

    source: Source
    work: bytes
    offset: int = 0

    def frame(self, schema: types.StructType = _BLOCKS, partitions: Sequence[int] | None = None) -> DataFrame:
        task = functools.partial(tasks.run, self.work, () if self.source.known_count == 0 else partitions)
        frame = self.source.frame().mapInArrow(lambda batches: task(iter(batches)), schema)
        return frame.withColumn("part", F.col("part") + self.offset) if self.offset else frame


@dataclasses.dataclass(frozen=True)
class Stage:
    source: Source
    steps: tuple[tasks.Step, ...] = ()

    def then(self, step: tasks.Step) -> "Stage":
        return Stage(self.source, (*self.steps, step))

    def job(self, write: tasks.Writer) -> Job:
        return Job(self.source, tasks.pickled((self.source.read, self.steps, write)))

    def routed(self, route: tasks.Router = tasks.stay) -> Job:
        return self.job(tasks.block_writer(route))

    def collect(self, partitions: Sequence[int] | None = None) -> list[Any]:
        table = self.routed().frame(partitions=partitions).toArrow()
        return [item for batch in table.to_batches() for item in tasks.read_blocks(batch)]

    def iterate(self) -> Iterator[Any]:
        for row in self.routed().frame().toLocalIterator():
            yield from pickle.loads(row.block)


def in_partitions(blocks: Any, count: int) -> DataFrame:
    """Keeps the order of the rows that go to one partition."""
    placed: DataFrame = blocks.repartitionById(max(count, 1), "part")
    return placed


def _united(frames: list[DataFrame]) -> DataFrame:
    half = len(frames) // 2
    return _united(frames[:half]).union(_united(frames[half:])) if half else frames[0]


class Exchange(Source):
    """Brings the blocks of several jobs into new partitions. If it `keeps` them, the jobs run only once."""

    def __init__(self, jobs: list[Job], count: int, *, keeps: bool) -> None:
        self.read, self.known_count, self.built = tasks.read_blocks, count, None
        self.jobs = jobs
        self.keeps = keeps

    def frame(self) -> DataFrame:
        pending = [self]  # not by recursion, as a loop in a script can chain thousands of exchanges
        while self.built is None:
            sources = [job.source for job in pending[-1].jobs]
            missing = [source for source in sources if isinstance(source, Exchange) and source.built is None]
            pending += missing
            if not missing and (ready := pending.pop()).built is None:
                ready._gather()
        return self.built

    def _gather(self) -> None:
        blocks = _united([job.frame() for job in self.jobs])
        self.built = in_partitions(blocks.localCheckpoint() if self.keeps else blocks, self.count())


class Shuffle(Exchange):
    """Keeps its rows for good, and so can let go of all that came before."""

    def __init__(self, jobs: list[Job], count: int) -> None:
        if count < 1:
            raise ValueError("Number of partitions must be positive.")
        super().__init__(jobs, count, keeps=True)

    def _gather(self) -> None:
        super()._gather()
        self.jobs = []


class Concatenation(Exchange):
    def __init__(self, stages: list[Stage]) -> None:
        jobs, count = [], 0
        for stage in stages:
            inner = stage.source.jobs if isinstance(stage.source, Concatenation) and not stage.steps else None
            jobs += [dataclasses.replace(job, offset=job.offset + count) for job in inner or [stage.routed()]]
            count += stage.source.count()
        super().__init__(jobs, count, keeps=False)
