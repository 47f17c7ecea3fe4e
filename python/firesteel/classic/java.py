"""The few Java objects that scripts reach through `_jsc` and `_jvm`: Hadoop's settings, and log4j."""

import functools
import sys
import time
from typing import TYPE_CHECKING, Any, ClassVar

from firesteel import classic_support
from firesteel.classic import UnsupportedAttributeError, refuse

if TYPE_CHECKING:
    from firesteel.classic.session import Session

LOG_LEVELS = ("ALL", "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL", "OFF")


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
        refuse("hadoopConfiguration()", name)


class JavaContext:
    def __init__(self, session: "Session") -> None:
        self._session = session

    def hadoopConfiguration(self) -> _HadoopConfiguration:
        return _HadoopConfiguration(self._session)

    def sc(self) -> "JavaContext":
        return self

    def isStopped(self) -> bool:
        return self._session.is_stopped

    def __getattr__(self, name: str) -> Any:
        refuse("SparkContext._jsc", name)


class Logger:
    """Writes to standard error in Spark's layout. The class also stands for the factories of loggers."""

    _levels: ClassVar[dict[str, str]] = {"": "INFO"}

    def __init__(self, name: str = "") -> None:
        self._name = name

    @classmethod
    def getLogger(cls, name: object = "") -> "Logger":
        return cls(str(name))

    getRootLogger = getLogger

    def getName(self) -> str:
        return self._name or "root"

    def setLevel(self, level: str) -> None:
        self._levels[self._name] = level

    def getLevel(self) -> str | None:
        return self._levels.get(self._name)

    def getEffectiveLevel(self) -> str:
        name = self._name
        while name not in self._levels:
            name = name.rpartition(".")[0]
        return self._levels[name]

    def isEnabledFor(self, level: str) -> bool:
        return LOG_LEVELS.index(level) >= LOG_LEVELS.index(self.getEffectiveLevel())

    def log(self, level: str, message: object, *arguments: object) -> None:
        if self.isEnabledFor(level):
            text = functools.reduce(lambda text, value: text.replace("{}", str(value), 1), arguments, str(message))
            print(time.strftime("%y/%m/%d %H:%M:%S"), level, f"{self.getName()}: {text}", file=sys.stderr)

    def __getattr__(self, name: str) -> Any:
        for level in LOG_LEVELS[1:-1]:
            if name == level.lower():
                return functools.partial(self.log, level)
            if name == f"is{level.title()}Enabled":
                return functools.partial(self.isEnabledFor, level)
        refuse("Logger", name)


class _Level:
    ALL, TRACE, DEBUG, INFO, WARN, ERROR, FATAL, OFF = LOG_LEVELS

    @staticmethod
    def toLevel(name: str, default: str = "DEBUG") -> str:
        return name.upper() if name.upper() in LOG_LEVELS else default


class JavaPackage:
    """A name under `_jvm`. As in Py4J, any name can be spelled, and fails when it is called."""

    def __init__(self, path: str = "") -> None:
        self._path = path

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        path = f"{self._path}.{name}".lstrip(".")
        if path in classic_support.JAVA_CLASSES:
            return _Level if path.endswith("Level") else Logger
        return JavaPackage(path)

    def __call__(self, *arguments: object) -> Any:
        raise UnsupportedAttributeError(f"`_jvm.{self._path}`", classic_support.java_advice(self._path))
