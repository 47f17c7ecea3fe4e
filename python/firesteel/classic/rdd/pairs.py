"""The RDD methods that go by key, which complete the class."""

import bisect
import copy
import functools
from collections.abc import Iterable, Iterator
from typing import Any, Self

from pyspark import join
from pyspark.rddsampler import RDDStratifiedSampler
from pyspark.resultiterable import ResultIterable

from firesteel.classic.rdd import tasks
from firesteel.classic.rdd.actions import Actions
from firesteel.classic.rdd.stages import Shuffle
from firesteel.classic.rdd.tasks import portable_hash
from firesteel.classic.rdd.transformations import Function, Partitioner

_joins: Any = join  # PySpark's own, which need only `union` and `groupByKey`
_SAMPLES_PER_RANGE = 20


def _same(value: Any) -> Any:
    return value


def _combined(start: Function, add: Function, pairs: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    totals: dict[Any, Any] = {}
    for key, value in pairs:
        totals[key] = add(totals[key], value) if key in totals else start(value)
    return iter(totals.items())


def _appended(values: list[Any], value: Any) -> list[Any]:
    values.append(value)
    return values


class RDD(Actions):
    def keys(self) -> Self:
        return self.map(lambda pair: pair[0])

    def values(self) -> Self:
        return self.map(lambda pair: pair[1])

    def mapValues(self, f: Function) -> Self:
        return self.map(lambda pair: (pair[0], f(pair[1])), True)

    def flatMapValues(self, f: Function) -> Self:
        return self.flatMap(lambda pair: ((pair[0], value) for value in f(pair[1])), True)

    def sampleByKey(self, withReplacement: bool, fractions: dict[Any, float], seed: int | None = None) -> Self:
        if not all(fraction >= 0 for fraction in fractions.values()):
            raise ValueError("Fraction must be nonnegative.")
        return self.mapPartitionsWithIndex(RDDStratifiedSampler(withReplacement, fractions, seed).func, True)

    def collectAsMap(self) -> dict[Any, Any]:
        return dict(self.collect())

    def countByKey(self) -> dict[Any, int]:
        return self.keys().countByValue()

    def lookup(self, key: Any) -> list[Any]:
        return self.filter(lambda pair: pair[0] == key).values().collect()

    def reduceByKeyLocally(self, func: Function) -> dict[Any, Any]:
        combine = functools.partial(_combined, _same, func)
        return dict(combine(self.mapPartitions(combine).collect()))

    # Grouping

    def _shuffle_count(self, requested: int | None) -> int:
        if requested is not None:
            return requested
        return int(self.ctx._session.conf.get("spark.default.parallelism", None) or self.getNumPartitions() or 1)

    def partitionBy(self, numPartitions: int | None, partitionFunc: Function = portable_hash) -> Self:
        count = self._shuffle_count(numPartitions)
        partitioner = Partitioner(count, partitionFunc)
        if partitioner == self.partitioner:
            return self
        return self._from(Shuffle([self._stage.routed(tasks.by_key(count, partitionFunc))], count), partitioner)

    def combineByKey(
        self,
        createCombiner: Function,
        mergeValue: Function,
        mergeCombiners: Function,
        numPartitions: int | None = None,
        partitionFunc: Function = portable_hash,
    ) -> Self:
        partials = self.mapPartitions(functools.partial(_combined, createCombiner, mergeValue), True)
        shuffled = partials.partitionBy(numPartitions, partitionFunc)
        return shuffled.mapPartitions(functools.partial(_combined, _same, mergeCombiners), True)

    def reduceByKey(
        self, func: Function, numPartitions: int | None = None, partitionFunc: Function = portable_hash
    ) -> Self:
        return self.combineByKey(_same, func, func, numPartitions, partitionFunc)

    def aggregateByKey(
        self,
        zeroValue: Any,
        seqFunc: Function,
        combFunc: Function,
        numPartitions: int | None = None,
        partitionFunc: Function = portable_hash,
    ) -> Self:
        return self.combineByKey(
            lambda value: seqFunc(copy.deepcopy(zeroValue), value), seqFunc, combFunc, numPartitions, partitionFunc
        )

    def foldByKey(
        self, zeroValue: Any, func: Function, numPartitions: int | None = None, partitionFunc: Function = portable_hash
    ) -> Self:
        return self.aggregateByKey(zeroValue, func, func, numPartitions, partitionFunc)

    def groupByKey(self, numPartitions: int | None = None, partitionFunc: Function = portable_hash) -> Self:
        lists = self.combineByKey(lambda value: [value], _appended, list.__iadd__, numPartitions, partitionFunc)
        return lists.mapValues(ResultIterable)

    def groupBy(self, f: Function, numPartitions: int | None = None, partitionFunc: Function = portable_hash) -> Self:
        return self.keyBy(f).groupByKey(numPartitions, partitionFunc)

    def _as_keys(self) -> Self:
        return self.map(lambda item: (item, None))

    def distinct(self, numPartitions: int | None = None) -> Self:
        return self._as_keys().reduceByKey(lambda *_: None, numPartitions).keys()

    # Joins

    def _joined(self, how: Function, *arguments: Any) -> Self:
        joined: Self = how(*arguments)
        return joined

    def join(self, other: Self, numPartitions: int | None = None) -> Self:
        return self._joined(_joins.python_join, self, other, numPartitions)

    def leftOuterJoin(self, other: Self, numPartitions: int | None = None) -> Self:
        return self._joined(_joins.python_left_outer_join, self, other, numPartitions)

    def rightOuterJoin(self, other: Self, numPartitions: int | None = None) -> Self:
        return self._joined(_joins.python_right_outer_join, self, other, numPartitions)

    def fullOuterJoin(self, other: Self, numPartitions: int | None = None) -> Self:
        return self._joined(_joins.python_full_outer_join, self, other, numPartitions)

    def cogroup(self, other: Self, numPartitions: int | None = None) -> Self:
        return self._joined(_joins.python_cogroup, (self, other), numPartitions)

    def groupWith(self, other: Self, *others: Self) -> Self:
        return self._joined(_joins.python_cogroup, (self, other, *others), None)

    def subtractByKey(self, other: Self, numPartitions: int | None = None) -> Self:
        return self.cogroup(other, numPartitions).flatMapValues(lambda sides: () if sides[1] else sides[0])

    def subtract(self, other: Self, numPartitions: int | None = None) -> Self:
        return self._as_keys().subtractByKey(other._as_keys(), numPartitions).keys()

    def intersection(self, other: Self) -> Self:
        return self._as_keys().cogroup(other._as_keys()).flatMap(lambda pair: pair[:1] if all(pair[1]) else ())

    # Sorting

    def repartitionAndSortWithinPartitions(
        self,
        numPartitions: int | None = None,
        partitionFunc: Function = portable_hash,
        ascending: bool = True,
        keyfunc: Function = _same,
    ) -> Self:
        return self.partitionBy(numPartitions, partitionFunc).mapPartitions(
            lambda pairs: sorted(pairs, key=lambda pair: keyfunc(pair[0]), reverse=not ascending), True
        )

    def sortByKey(self, ascending: bool = True, numPartitions: int | None = None, keyfunc: Function = _same) -> Self:
        """Takes Spark's sample, so that the ranges are the same."""
        count = self._shuffle_count(numPartitions)
        bounds = []
        if count > 1:
            share = min(_SAMPLES_PER_RANGE * count / (self.count() or 1), 1.0)
            sample = sorted(map(keyfunc, self.sample(False, share, 1).keys().collect()))
            bounds = [sample[len(sample) * end // count] for end in range(1, count) if sample]

        def range_of(key: Any) -> int:
            below = bisect.bisect_left(bounds, keyfunc(key))
            return below if ascending else count - 1 - below

        return self.repartitionAndSortWithinPartitions(count, range_of, ascending, keyfunc)

    def sortBy(self, keyfunc: Function, ascending: bool = True, numPartitions: int | None = None) -> Self:
        return self.keyBy(keyfunc).sortByKey(ascending, numPartitions).values()
