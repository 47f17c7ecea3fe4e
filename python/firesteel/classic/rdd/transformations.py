"""The RDD methods that need neither keys nor an action."""

import dataclasses
import itertools
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, Self

from pyspark import StorageLevel
from pyspark.errors import PySparkRuntimeError
from pyspark.rddsampler import RDDRangeSampler, RDDSampler

from firesteel.classic import refuse
from firesteel.classic.rdd import tasks
from firesteel.classic.rdd.stages import Concatenation, Exchange, Job, Shuffle, Stage

if TYPE_CHECKING:
    from firesteel.classic.context import SparkContext

Function = Callable[..., Any]

_NOT_STORED = StorageLevel(False, False, False, False)
_ids = itertools.count()


@dataclasses.dataclass(frozen=True)
class Partitioner:
    numPartitions: int
    partitionFunc: Function

    def __call__(self, key: Any) -> int:
        return int(self.partitionFunc(key) % self.numPartitions)


def _sides(items: Iterator[tuple[int, Any]]) -> tuple[list[Any], list[Any]]:
    sides: tuple[list[Any], list[Any]] = [], []
    for side, run in items:
        sides[side].extend(run)
    return sides


def _to_each(side: int, targets: Callable[[int], Iterable[int]]) -> tasks.Router:
    """For `_sides`."""
    return lambda index, items: (
        (target, [(side, run)]) for run in tasks.chunks(items, 1024) for target in targets(index)
    )


class Transformations:
    def __init__(self, context: "SparkContext", stage: Stage, partitioner: Partitioner | None = None) -> None:
        self.ctx = self.context = context
        self.partitioner = partitioner
        self._stage = stage
        self._id = next(_ids)
        self._name: str | None = None
        self._level = _NOT_STORED
        self._before_cache: tuple[Stage, Exchange] | None = None
        self._checkpoint: Shuffle | None = None
        self._checkpoint_is_local = False

    def __class_getitem__(cls, item: object) -> type:
        return cls

    def __getattr__(self, name: str) -> Any:
        refuse("RDD", name)

    def __reduce__(self) -> NoReturn:
        raise PySparkRuntimeError(
            "[RDD_TRANSFORM_ONLY_VALID_ON_DRIVER] An RDD cannot be broadcast, or used inside a function that runs in "
            "a worker. Collect it first, or use a join."
        )

    def __repr__(self) -> str:
        return f"{self._name or ''} PythonRDD[{self._id}]".lstrip()

    def id(self) -> int:
        return self._id

    def name(self) -> str | None:
        return self._name

    def setName(self, name: str) -> Self:
        self._name = name
        return self

    def getNumPartitions(self) -> int:
        return self._stage.source.count()

    def _from(self, exchange: Exchange, partitioner: Partitioner | None = None) -> Self:
        return type(self)(self.ctx, Stage(exchange), partitioner)

    # Storage

    @property
    def is_cached(self) -> bool:
        return self._level is not _NOT_STORED

    def getStorageLevel(self) -> StorageLevel:
        return self._level

    def cache(self) -> Self:
        return self.persist()

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> Self:
        self._level = storageLevel
        if self._before_cache is None:
            stored = Exchange([self._stage.routed()], self.getNumPartitions(), keeps=True)
            self._before_cache, self._stage = (self._stage, stored), Stage(stored)
        return self

    def unpersist(self, blocking: bool = False) -> Self:
        if self._before_cache is not None:
            self._stage, stored = self._before_cache
            stored.keeps, stored.built = False, None
        self._before_cache, self._level = None, _NOT_STORED
        return self

    def checkpoint(self) -> None:
        if self._checkpoint is None and self.getNumPartitions():
            self._checkpoint = Shuffle([self._stage.routed()], self.getNumPartitions())
            self._before_cache, self._stage = None, Stage(self._checkpoint)

    def localCheckpoint(self) -> None:
        self.checkpoint()
        self._checkpoint_is_local = True

    @property
    def is_checkpointed(self) -> bool:
        return self._checkpoint is not None

    def isCheckpointed(self) -> bool:
        return self._checkpoint is not None and self._checkpoint.built is not None

    def isLocallyCheckpointed(self) -> bool:
        return self._checkpoint_is_local

    # Within partitions. Generators, unlike `map`, do not take a function's StopIteration for the end of the items.

    def mapPartitionsWithIndex(self, f: Function, preservesPartitioning: bool = False) -> Self:
        return type(self)(self.ctx, self._stage.then(f), self.partitioner if preservesPartitioning else None)

    mapPartitionsWithSplit = mapPartitionsWithIndex

    def mapPartitions(self, f: Function, preservesPartitioning: bool = False) -> Self:
        return self.mapPartitionsWithIndex(lambda _, items: f(items), preservesPartitioning)

    def map(self, f: Function, preservesPartitioning: bool = False) -> Self:
        return self.mapPartitions(lambda items: (f(item) for item in items), preservesPartitioning)

    def flatMap(self, f: Function, preservesPartitioning: bool = False) -> Self:
        return self.mapPartitions(lambda items: (each for item in items for each in f(item)), preservesPartitioning)

    def filter(self, f: Function) -> Self:
        return self.mapPartitions(lambda items: (item for item in items if f(item)), True)

    def glom(self) -> Self:
        return self.mapPartitions(lambda items: [list(items)])

    def keyBy(self, f: Function) -> Self:
        return self.map(lambda item: (f(item), item))

    def zipWithUniqueId(self) -> Self:
        count = self.getNumPartitions()
        return self.mapPartitionsWithIndex(lambda index, items: zip(items, itertools.count(index, count)))

    def sample(self, withReplacement: bool, fraction: float, seed: int | None = None) -> Self:
        if not fraction >= 0:
            raise ValueError("Fraction must be nonnegative.")
        return self.mapPartitionsWithIndex(RDDSampler(withReplacement, fraction, seed).func, True)

    def randomSplit(self, weights: Sequence[float], seed: int | None = None) -> list[Self]:
        total = sum(weights)
        if not (total > 0 and min(weights) >= 0):
            raise ValueError("Weights must be nonnegative, and their sum positive.")
        seed = random.randrange(sys.maxsize) if seed is None else seed
        bounds = itertools.accumulate((weight / total for weight in weights), initial=0.0)
        samplers = [RDDRangeSampler(low, high, seed) for low, high in itertools.pairwise(bounds)]
        return [self.mapPartitionsWithIndex(sampler.func, True) for sampler in samplers]

    # Across partitions

    def union(self, other: Self) -> Self:
        return self._union([self, other])

    def __add__(self, other: Self) -> Self:
        return self.union(other) if isinstance(other, Transformations) else NotImplemented

    def _union(self, rdds: Sequence[Self]) -> Self:
        """As in Spark, RDDs that are partitioned alike stay so."""
        filled = [rdd for rdd in rdds if rdd.getNumPartitions()]
        shared = filled[0].partitioner if filled else None
        if shared is None or any(rdd.partitioner != shared for rdd in filled):
            return self._from(Concatenation([rdd._stage for rdd in rdds]))
        return self._from(Exchange([rdd._stage.routed() for rdd in filled], shared.numPartitions, keeps=False), shared)

    def repartition(self, numPartitions: int) -> Self:
        return self._from(Shuffle([self._stage.routed(tasks.in_turn(numPartitions))], numPartitions))

    def coalesce(self, numPartitions: int, shuffle: bool = False) -> Self:
        if shuffle or numPartitions < 1:
            return self.repartition(numPartitions)
        old = self.getNumPartitions()
        new = min(numPartitions, old)
        job = self._stage.routed(lambda index, items: [(((index + 1) * new - 1) // old, items)])
        return self._from(Exchange([job], new, keeps=False))

    def _paired(self, jobs: list[Job], count: int, pair: Function) -> Self:
        return self._from(Exchange(jobs, count, keeps=False)).mapPartitions(lambda items: pair(*_sides(items)))

    def cartesian(self, other: Self) -> Self:
        height, width = self.getNumPartitions(), other.getNumPartitions()
        left = self._stage.routed(_to_each(0, lambda index: range(index * width, (index + 1) * width)))
        right = other._stage.routed(_to_each(1, lambda index: range(index, height * width, width)))
        return self._paired([left, right], height * width, itertools.product)

    def zip(self, other: Self) -> Self:
        if self.getNumPartitions() != other.getNumPartitions():
            raise ValueError("Can only zip with RDD which has the same number of partitions")
        jobs = [rdd._stage.routed(_to_each(side, lambda index: [index])) for side, rdd in enumerate([self, other])]
        return self._paired(jobs, self.getNumPartitions(), lambda left, right: zip(left, right, strict=True))
