"""Stages as Spark's RDDs. Every element is an array of bytes that only the engine reads."""

import dataclasses
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from firesteel.cluster.context import Deployment


@dataclasses.dataclass(frozen=True)
class Task:
    description: bytes
    reads: list[tuple[int, frozenset[int]]]
    """Earlier stages, each with the slots that are wanted of it."""


def _task_function(stage: bytes, deployment: dict[str, Any]) -> Callable[[Iterator[bytes]], Iterator[bytes]]:
    """It is pickled by value, and can count on nothing of ours until it has found the engine."""

    def run(inputs: Iterator[bytes]) -> Iterator[bytes]:
        import os
        import socket
        import sys

        import pyspark

        if deployment["archive"] and pyspark.SparkFiles.get(deployment["archive"]) not in sys.path:
            sys.path.insert(0, pyspark.SparkFiles.get(deployment["archive"]))
        try:
            from firesteel.cluster import executor

            found = f"has Firesteel {executor.version()}"
        except (ImportError, OSError) as error:
            found = f"cannot load Firesteel ({error})"
        if found != f"has Firesteel {deployment['version']}":
            text = f"The executor on {socket.gethostname()} {found}, and the driver has {deployment['version']}."
            raise RuntimeError("firesteel-error:" + f"CLUSTER_JOB_FAILED 0 {text}".encode().hex())
        task: Any = pyspark.TaskContext.get()
        task_count = max((deployment["executor_cores"] or len(os.sched_getaffinity(0))) // task.cpus(), 1)
        for output in executor.run(stage, inputs, task.cpus(), deployment["executor_bytes"] // task_count):
            yield struct.pack("!q", int.from_bytes(output[:4], sys.byteorder))  # Spark takes a key, then its value
            yield output

    return run


class Shuffles:
    def __init__(self, spark: Any, deployment: Deployment) -> None:
        self._spark = spark
        self._deployment = dataclasses.asdict(deployment)
        self._jvm = spark._jvm
        self._by_stage: dict[int, Any] = {}
        # Looking a class up takes a call to the JVM for each part of its name.
        self._prune = self._jvm.org.apache.spark.rdd.PartitionPruningRDD.create
        self._sequence = self._jvm.PythonUtils.toSeq

    def _of_bytes(self, java_rdd: Any) -> Any:
        from pyspark import RDD
        from pyspark.serializers import NoOpSerializer

        rdd_class: Any = RDD
        return rdd_class(java_rdd, self._spark, NoOpSerializer())

    def _partitions(self, scala_rdd: Any, numbers: Iterable[int]) -> Any:
        """A Scala set is a function that says which are wanted."""
        return self._prune(scala_rdd, self._sequence(list(numbers)).toSet())

    def add(self, stage: int, plan: bytes, own_tasks: list[Task], slot_count: int) -> None:
        """A task's partition is its own description and the slots that it reads."""
        reads = [task.reads for task in own_tasks]
        tasks = self._spark._jsc.parallelize([task.description for task in own_tasks], len(own_tasks))
        if any(reads):
            parts = {read: self._partitions(self._by_stage[read[0]], read[1]) for read in set().union(*reads)}
            described, context, tag = tasks.rdd(), self._spark._jsc.sc(), tasks.classTag()

            def united(rdds: list[Any]) -> Any:
                return context.union(self._sequence(rdds), tag).toJavaRDD()

            inputs = ([self._partitions(described, [task]), *map(parts.get, own)] for task, own in enumerate(reads))
            tasks = united([united(own).coalesce(1).rdd() for own in inputs])
        keyed = self._of_bytes(tasks).mapPartitions(_task_function(plan, self._deployment))
        keyed._bypass_serializer = True
        pairs = self._jvm.PairwiseRDD(keyed._jrdd.rdd()).asJavaPairRDD()
        shuffled = pairs.partitionBy(self._jvm.PythonPartitioner(slot_count, stage))
        self._by_stage[stage] = shuffled.values().rdd()

    def fetch(self, stage: int, slots: list[int], group: str) -> list[bytes]:
        self._spark.setJobGroup(group, f"Firesteel stage {stage}", interruptOnCancel=True)
        return list(self._of_bytes(self._partitions(self._by_stage[stage], slots).toJavaRDD()).collect())

    def count_finished_tasks(self, group: str) -> int:
        tracker = self._spark.statusTracker()
        jobs = filter(None, map(tracker.getJobInfo, tracker.getJobIdsForGroup(group)))
        stages = filter(None, (tracker.getStageInfo(stage) for job in jobs for stage in job.stageIds))
        return sum(stage.numCompletedTasks for stage in stages)

    def forget(self, stages: Iterable[int]) -> None:
        for stage in stages:
            self._by_stage.pop(stage, None)

    def cancel(self, group: str) -> None:
        self._spark.cancelJobGroup(group)

    def core_count(self) -> int:
        """How many tasks can run at once, counting the executors that have been asked for and are yet to come."""
        setting = self._spark._conf.get
        executors = setting("spark.dynamicAllocation.maxExecutors", setting("spark.executor.instances", "0"))
        asked = int(setting("spark.cores.max", "0")) or int(executors) * int(setting("spark.executor.cores", "1"))
        return max(max(int(self._spark.defaultParallelism), asked) // int(setting("spark.task.cpus", "1")), 1)

    def has_stopped(self) -> bool:
        return bool(self._spark._jsc.sc().isStopped())

    def stop(self) -> None:
        self._spark.stop()
