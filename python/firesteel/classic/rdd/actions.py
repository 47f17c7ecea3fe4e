"""The RDD methods that run a job. Workers reduce each partition, and the script combines their results in order."""

import bisect
import collections
import copy
import functools
import heapq
import itertools
import math
import operator
import random
import sys
from collections.abc import Iterator, Sequence
from typing import Any, Self

from pyspark.sql import DataFrame
from pyspark.statcounter import StatCounter

from firesteel.classic.rdd import frames, text
from firesteel.classic.rdd.transformations import Function, Transformations


def _is_number(item: Any) -> bool:
    return item is not None and item == item


def _even_edges(low: Any, high: Any, count: int) -> list[Any]:
    if low == high or count == 1:
        return [low, high]
    width = (high - low) / count
    if math.isinf(width):
        raise ValueError("Can not generate buckets with infinite value")
    width = int(width) if int(width) * count == high - low else width
    return [*(low + width * bucket for bucket in range(count)), high]


class Actions(Transformations):
    def _each_partition(self, summarize: Function) -> list[Any]:
        return self.mapPartitions(lambda items: [summarize(items)]).collect()

    def collect(self) -> list[Any]:
        return self._stage.collect()

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Any]:
        return self._stage.iterate()

    def take(self, num: int) -> list[Any]:
        """Reads no more partitions than it needs, give or take a factor."""
        if (frame := frames.frame_of(self._stage)) is not None:
            return frame.take(max(num, 0))
        taken: list[Any] = []
        start, heads = 0, self._stage.then(lambda _, items: itertools.islice(items, num))
        while len(taken) < num and start < self.getNumPartitions():
            end = min(5 * start or 1, self.getNumPartitions())
            taken += heads.collect(range(start, end))
            start = end
        return taken[:num]

    def first(self) -> Any:
        for item in self.take(1):
            return item
        raise ValueError("RDD is empty")

    def isEmpty(self) -> bool:
        return not self.take(1)

    def foreachPartition(self, f: Function) -> None:
        def visit(items: Iterator[Any]) -> None:
            result = f(items)
            if isinstance(result, Iterator):
                collections.deque(result, 0)

        self._each_partition(visit)

    def foreach(self, f: Function) -> None:
        self.foreachPartition(lambda items: (f(item) for item in items))

    def _sizes(self) -> list[int]:
        return self._each_partition(lambda items: sum(1 for _ in items))

    def count(self) -> int:
        frame = frames.frame_of(self._stage)
        return sum(self._sizes()) if frame is None else frame.count()

    def zipWithIndex(self) -> Self:
        starts = list(itertools.accumulate(self._sizes() if self.getNumPartitions() > 1 else [], initial=0))
        return self.mapPartitionsWithIndex(lambda index, items: zip(items, itertools.count(starts[index])))

    def reduce(self, f: Function) -> Any:
        partials = self.mapPartitions(lambda items: (functools.reduce(f, items, first) for first in items)).collect()
        if not partials:
            raise ValueError("Can not reduce() empty RDD")
        return functools.reduce(f, partials)

    def aggregate(self, zeroValue: Any, seqOp: Function, combOp: Function) -> Any:
        partials = self._each_partition(lambda items: functools.reduce(seqOp, items, zeroValue))
        return functools.reduce(combOp, partials, zeroValue)

    def fold(self, zeroValue: Any, op: Function) -> Any:
        return self.aggregate(zeroValue, op, op)

    def treeReduce(self, f: Function, depth: int = 2) -> Any:
        return self.reduce(f)

    def treeAggregate(self, zeroValue: Any, seqOp: Function, combOp: Function, depth: int = 2) -> Any:
        partials = self._each_partition(lambda items: functools.reduce(seqOp, items, zeroValue))
        return functools.reduce(combOp, partials) if partials else copy.deepcopy(zeroValue)

    def max(self, key: Function | None = None) -> Any:
        return self.reduce(functools.partial(max, key=key))

    def min(self, key: Function | None = None) -> Any:
        return self.reduce(functools.partial(min, key=key))

    def sum(self) -> Any:
        return functools.reduce(operator.add, self._each_partition(sum), 0)

    def stats(self) -> StatCounter:
        return functools.reduce(StatCounter.mergeStats, self._each_partition(StatCounter), StatCounter())

    def mean(self) -> float:
        return self.stats().mean()

    def variance(self) -> float:
        return self.stats().variance()

    def stdev(self) -> float:
        return self.stats().stdev()

    def sampleVariance(self) -> float:
        return self.stats().sampleVariance()

    def sampleStdev(self) -> float:
        return self.stats().sampleStdev()

    def countByValue(self) -> dict[Any, int]:
        counts: collections.Counter[Any] = collections.Counter()
        for partial in self._each_partition(collections.Counter):
            counts.update(partial)
        return collections.defaultdict(int, counts)

    def histogram(self, buckets: int | Sequence[Any]) -> tuple[Sequence[Any], list[int]]:
        values = self.filter(_is_number)
        if isinstance(buckets, int):
            if buckets < 1:
                raise ValueError("number of buckets must be >= 1")
            edges: Sequence[Any] = _even_edges(values.min(), values.max(), buckets)
        elif not isinstance(buckets, list | tuple):
            raise TypeError("buckets should be a list or tuple or number(int or long)")
        elif len(buckets) < 2 or not all(map(_is_number, buckets)) or sorted(set(buckets)) != list(buckets):
            raise ValueError("buckets should be two or more distinct values in order, without None or NaN")
        else:
            edges = buckets
        last = len(edges) - 1
        inside = values.filter(lambda value: edges[0] <= value <= edges[last])
        counts = inside.map(lambda value: bisect.bisect_right(edges, value, hi=last) - 1).countByValue()
        return edges, [counts[bucket] for bucket in range(last)]

    def _extremes(self, choose: Function, num: int, key: Function | None) -> list[Any]:
        return list(choose(num, self.mapPartitions(lambda items: choose(num, items, key)).collect(), key))

    def top(self, num: int, key: Function | None = None) -> list[Any]:
        return self._extremes(heapq.nlargest, num, key)

    def takeOrdered(self, num: int, key: Function | None = None) -> list[Any]:
        if num < 0:
            raise ValueError("top N cannot be negative.")
        return self._extremes(heapq.nsmallest, num, key)

    def takeSample(self, withReplacement: bool, num: int, seed: int | None = None) -> list[Any]:
        """Oversamples by Spark's margins, so that a seed picks the same items."""
        if num < 0:
            raise ValueError("Sample size cannot be negative.")
        total = self.count() if num else 0
        if not total:
            return []
        share, generator = num / total, random.Random(seed)
        if withReplacement:
            share += (9 if num < 12 else 5) * math.sqrt(share / total)
        else:
            margin = -math.log(0.00005) / total
            share = min(1, share + margin + math.sqrt(margin * margin + 2 * margin * share))
        while len(chosen := self.sample(withReplacement, share, seed).collect()) < num:
            if share == 1 and not withReplacement:
                break
            seed = generator.randint(0, sys.maxsize)
        generator.shuffle(chosen)
        return chosen[:num]

    def saveAsTextFile(self, path: str, compressionCodecClass: str | None = None) -> None:
        text.save(self._stage, path, compressionCodecClass)

    def toDF(self, schema: Any = None, sampleRatio: float | None = None) -> DataFrame:
        return frames.to_frame(self.ctx._session, self, schema, sampleRatio, True)
