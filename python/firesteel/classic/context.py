"""The part of `SparkContext` that scripts use around DataFrames."""

import getpass
import time
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pyspark import SparkConf

from firesteel.classic import UnsupportedAttributeError

if TYPE_CHECKING:
    from firesteel.classic.session import Session

_LOG_LEVELS = ("ALL", "DEBUG", "ERROR", "FATAL", "INFO", "OFF", "TRACE", "WARN")


class _HadoopConfiguration:
    """Its keys are the session's, behind `spark.hadoop.`."""

    def __init__(self, session: "Session") -> None:
        self._conf = session.conf

    def set(self, name: str, value: str) -> None:
        self._conf.set(f"spark.hadoop.{name}", value)

    def get(self, name: str, default: str | None = None) -> str | None:
        return self._conf.get(f"spark.hadoop.{name}", default)

    def unset(self, name: str) -> None:
        self._conf.unset(f"spark.hadoop.{name}")

    setBoolean = setInt = setLong = set

    def __getattr__(self, name: str) -> Any:
        raise UnsupportedAttributeError(f"`hadoopConfiguration().{name}`")


class JavaContext:
    """What scripts reach through `_jsc` to give S3's settings."""

    def __init__(self, session: "Session") -> None:
        self._session = session

    def hadoopConfiguration(self) -> _HadoopConfiguration:
        return _HadoopConfiguration(self._session)

    def __getattr__(self, name: str) -> Any:
        raise UnsupportedAttributeError(f"`SparkContext._jsc.{name}`")


class SparkContext:
    # PySpark's own code looks for these.
    _active_spark_context: ClassVar[None] = None
    _jvm: ClassVar[None] = None

    _session: "Session"
    _local_properties: dict[str, str | None]
    _checkpoint_folder: str | None = None
    startTime: int

    def __new__(
        cls, master: str | None = None, appName: str | None = None, *, conf: SparkConf | None = None
    ) -> "SparkContext":
        from pyspark.sql import SparkSession

        builder = SparkSession.builder.config(conf=conf or SparkConf())
        if master is not None:
            builder.master(master)
        if appName is not None:
            builder.appName(appName)
        context: Any = builder.getOrCreate().sparkContext
        return context  # type: ignore[no-any-return]

    @classmethod
    def getOrCreate(cls, conf: SparkConf | None = None) -> "SparkContext":
        return cls(conf=conf)

    @classmethod
    def _of(cls, session: "Session") -> Self:
        context = object.__new__(cls)
        context._session = session
        context._local_properties = {}
        context.startTime = int(time.time() * 1000)
        return context

    @property
    def _jsc(self) -> JavaContext:
        return JavaContext(self._session)

    @property
    def appName(self) -> str | None:
        return self._session.conf.get("spark.app.name")

    @property
    def applicationId(self) -> str:
        return f"local-{self.startTime}"

    @property
    def master(self) -> str | None:
        return self._session.conf.get("spark.master")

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

    def setLogLevel(self, logLevel: str) -> None:
        """The server writes no log, so this only checks the level."""
        if logLevel.upper() not in _LOG_LEVELS:
            raise ValueError(f"Supplied level {logLevel} did not match one of: {','.join(_LOG_LEVELS)}")

    def setCheckpointDir(self, dirName: str) -> None:
        """Checkpoints are kept in memory, so nothing is written there."""
        self._checkpoint_folder = dirName

    def getCheckpointDir(self) -> str | None:
        return self._checkpoint_folder

    def setLocalProperty(self, key: str, value: str | None) -> None:
        self._local_properties[key] = value

    def getLocalProperty(self, key: str) -> str | None:
        return self._local_properties.get(key)

    def setJobDescription(self, value: str | None) -> None:
        self.setLocalProperty("spark.job.description", value)

    def setJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
        self.setLocalProperty("spark.jobGroup.id", groupId)
        self.setJobDescription(description)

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
        raise UnsupportedAttributeError(f"`SparkContext.{name}`")
