"""`SparkContext`, on a session. Workers import this module too."""

import atexit
import functools
import getpass
import itertools
import os
import shutil
import sys
import tempfile
import threading
import time
import types
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

from pyspark import SparkConf, accumulators
from pyspark.errors import PySparkRuntimeError, PySparkTypeError

from firesteel.classic import java, refuse
from firesteel.classic.added_files import AddedFiles
from firesteel.classic.broadcast import Broadcast
from firesteel.classic.rdd import local, text
from firesteel.classic.rdd.pairs import RDD

if TYPE_CHECKING:
    from firesteel.classic.session import Session

_accumulator_ids = itertools.count()


def _group_tag(group: str) -> str:
    return f"job-group-{group.encode().hex()}"  # a tag cannot hold a comma


class SparkContext:
    # PySpark's own code looks for these on the class.
    _active_spark_context: ClassVar[None] = None
    _gateway: Any = None
    _jvm: Any = None

    # Sessions start from these settings, as Spark's do from the JVM's system properties.
    _properties: ClassVar[dict[str, str]] = {}
    pythonVer = f"{sys.version_info.major}.{sys.version_info.minor}"

    _session: "Session"
    _jsc: java.JavaContext
    _local_properties: threading.local
    _checkpoint_folder: str | None = None
    startTime: int

    def __new__(
        cls,
        master: str | None = None,
        appName: str | None = None,
        sparkHome: str | None = None,
        pyFiles: Sequence[str] | None = None,
        environment: dict[str, str] | None = None,
        batchSize: int = 0,
        serializer: object = None,
        conf: SparkConf | None = None,
    ) -> "SparkContext":
        from pyspark.sql import SparkSession

        builder = SparkSession.builder.config(conf=conf or SparkConf())
        if master is not None:
            builder.master(master)
        if appName is not None:
            builder.appName(appName)
        for name, value in (environment or {}).items():
            builder.config(f"spark.executorEnv.{name}", value)
        context: Any = builder.getOrCreate().sparkContext
        for path in pyFiles or ():
            context.addPyFile(path)
        return context  # type: ignore[no-any-return]

    @classmethod
    def getOrCreate(cls, conf: SparkConf | None = None) -> "SparkContext":
        return cls(conf=conf)

    @classmethod
    def _of(cls, session: "Session") -> Self:
        context = object.__new__(cls)
        context._session = session
        context._jsc, context._jvm = java.JavaContext(session), java.JavaPackage()
        context._gateway = types.SimpleNamespace(jvm=context._jvm)
        context._local_properties = threading.local()
        context.startTime = int(time.time() * 1000)
        return context

    @classmethod
    def setSystemProperty(cls, key: str, value: str) -> None:
        cls._properties[key] = value

    @classmethod
    def getSystemProperty(cls, key: str) -> str | None:
        return cls._properties.get(key)

    @property
    def appName(self) -> str:
        return str(self._session._options["spark.app.name"])

    @property
    def applicationId(self) -> str:
        return f"local-{self.startTime}"

    @property
    def master(self) -> str:
        return str(self._session._options["spark.master"])

    @property
    def version(self) -> str:
        return self._session.version

    @property
    def defaultParallelism(self) -> int:
        return int(self._session.conf.get("spark.default.parallelism", None) or self._session.requested_threads)

    @property
    def defaultMinPartitions(self) -> int:
        return min(self.defaultParallelism, 2)

    @property
    def uiWebUrl(self) -> None:
        """As when Spark's UI is turned off."""

    def sparkUser(self) -> str:
        return getpass.getuser()

    def getConf(self) -> SparkConf:
        return SparkConf().setAll(list(self._session.conf.getAll.items()))

    _conf = property(getConf)

    def setLogLevel(self, logLevel: str) -> None:
        """For the script's own loggers. The server writes no log."""
        if logLevel.upper() not in java.LOG_LEVELS:
            raise ValueError(f"Supplied level {logLevel} did not match one of: {','.join(sorted(java.LOG_LEVELS))}")
        java.Logger().setLevel(logLevel.upper())

    def setCheckpointDir(self, dirName: str) -> None:
        """Checkpoints are kept in memory, so nothing is written there."""
        self._checkpoint_folder = dirName

    def getCheckpointDir(self) -> str | None:
        return self._checkpoint_folder

    # RDDs

    def parallelize(self, c: Iterable[Any], numSlices: int | None = None) -> RDD:
        count = self.defaultParallelism if numSlices is None else int(numSlices)
        return RDD(self, local.parallelize(self._session, c, count))

    def range(self, start: int, end: int | None = None, step: int = 1, numSlices: int | None = None) -> RDD:
        return self.parallelize(range(0, start, step) if end is None else range(start, end, step), numSlices)

    def emptyRDD(self) -> RDD:
        return RDD(self, local.empty(self._session, 0))

    def textFile(self, name: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD:
        stage = text.lines(self._session, name, minPartitions or self.defaultMinPartitions, use_unicode)
        return RDD(self, stage).setName(name)

    def wholeTextFiles(self, path: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD:
        stage = text.whole_files(self._session, path, minPartitions or self.defaultMinPartitions, use_unicode)
        return RDD(self, stage).setName(path)

    def union(self, rdds: Sequence[RDD]) -> RDD:
        return rdds[0]._union(rdds)

    def runJob(
        self,
        rdd: RDD,
        partitionFunc: Callable[..., Any],
        partitions: Sequence[int] | None = None,
        allowLocal: bool = False,
    ) -> list[Any]:
        stage = rdd.mapPartitions(partitionFunc)._stage
        return stage.collect() if partitions is None else [item for p in partitions for item in stage.collect([p])]

    # What functions share

    @functools.cached_property
    def _scratch(self) -> str:
        """Lasts until the script ends, since functions and `sys.path` may refer to it for that long."""
        folder, owner = tempfile.mkdtemp(prefix="firesteel-"), os.getpid()
        atexit.register(lambda: shutil.rmtree(folder, ignore_errors=True) if os.getpid() == owner else None)
        return folder

    def broadcast(self, value: Any) -> Broadcast:
        return Broadcast.of(value, None if self._session._client.server.master else lambda: self._scratch)

    def accumulator(self, value: Any, accum_param: Any = None) -> accumulators.Accumulator[Any]:
        zeros: list[Any] = [zero for zero in (0, 0.0, 0j) if isinstance(value, type(zero))]
        if accum_param is None and not zeros:
            raise PySparkTypeError(f"No default accumulator param for type {type(value)}")
        adding = accum_param or accumulators.AddingAccumulatorParam(zeros[0])
        return accumulators.Accumulator(next(_accumulator_ids), value, adding)

    @functools.cached_property
    def _files(self) -> AddedFiles:
        return AddedFiles(self._session, self._scratch)

    def addFile(self, path: str, recursive: bool = False) -> None:
        self._files.add("files", path, recursive=recursive)

    def addArchive(self, path: str) -> None:
        self._files.add("archives", path)

    def addPyFile(self, path: str) -> None:
        self._files.add("pyfiles", path)

    @property
    def listFiles(self) -> list[str]:
        return self._files.listed("files", "pyfiles")

    @property
    def listArchives(self) -> list[str]:
        return self._files.listed("archives")

    # Jobs

    def setLocalProperty(self, key: str, value: str | None) -> None:
        if key == "spark.jobGroup.id":
            if (old := self.getLocalProperty(key)) is not None:
                self._session.removeTag(_group_tag(old))
            if value is not None:
                self._session.addTag(_group_tag(value))
        vars(self._local_properties)[key] = value

    def getLocalProperty(self, key: str) -> str | None:
        return vars(self._local_properties).get(key)

    def setJobDescription(self, value: str | None) -> None:
        self.setLocalProperty("spark.job.description", value)

    def setInterruptOnCancel(self, interruptOnCancel: bool) -> None:
        """Cancelling always interrupts."""

    def setJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
        self.setLocalProperty("spark.jobGroup.id", groupId)
        self.setJobDescription(description)

    def addJobTag(self, tag: str) -> None:
        self._session.addTag(tag)

    def removeJobTag(self, tag: str) -> None:
        self._session.removeTag(tag)

    def getJobTags(self) -> set[str]:
        return self._session.getTags() - {_group_tag(self.getLocalProperty("spark.jobGroup.id") or "")}

    def clearJobTags(self) -> None:
        for tag in self.getJobTags():
            self.removeJobTag(tag)

    def cancelJobsWithTag(self, tag: str) -> None:
        self._session.interruptTag(tag)

    def cancelJobGroup(self, groupId: str) -> None:
        self.cancelJobsWithTag(_group_tag(groupId))

    def cancelAllJobs(self) -> None:
        self._session.interruptAll()

    def stop(self) -> None:
        self._session.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def __getattr__(self, name: str) -> Any:
        refuse("SparkContext", name)

    def __reduce__(self) -> NoReturn:
        raise PySparkRuntimeError(errorClass="CONTEXT_ONLY_VALID_ON_DRIVER", messageParameters={})
