"""The session that a classic `SparkSession.builder` hands out."""

import functools
import json
import os
import re
import sys
import warnings
from typing import Any

import pyspark
import pyspark.errors.utils
from google._upb._message import SetAllowOversizeProtos
from pyspark.sql import SparkSession as ClassicSession
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.session import SparkSession as ConnectSession
from pyspark.sql.utils import to_str

from firesteel import classic_support, cluster, collector, private_server, submit_flags
from firesteel.classic import frames, java, names, pinning, places, refuse, udf
from firesteel.classic.client import LauncherClient
from firesteel.classic.context import SparkContext
from firesteel.classic.progress_bar import ProgressBar
from firesteel.classic.rdd import bridges

_FILE_SETTINGS = {"spark.files": "files", "spark.submit.pyFiles": "pyfiles", "spark.archives": "archives"}


class Session(ConnectSession, ClassicSession):  # type: ignore[misc]
    """All its behaviour is the Connect session's. The other base is there for `isinstance`."""

    _client: LauncherClient
    _options: dict[str, Any]
    builder: Any = vars(ClassicSession)["builder"]

    def __init__(self, sparkContext: SparkContext | None = None) -> None:
        """Runs for `SparkSession(sc)`, on a session that is already open."""

    @classmethod
    def open(cls, server: private_server.PrivateServer, options: dict[str, Any]) -> "Session":
        session = object.__new__(cls)
        session._client = LauncherClient(server)
        session._session_id = session._client._session_id
        session.release_session_on_close = True
        session._options = {
            "spark.app.name": os.path.basename(sys.argv[0]),
            "spark.app.id": session.sparkContext.applicationId,
            "spark.master": "local[*]",
            **options,
            "spark.firesteel.classic": "true",
        }
        session.configure(session._options)
        if str(options.get("spark.ui.showConsoleProgress")).lower() != "false":
            session._client.register_progress_handler(ProgressBar())
        for key, kind in _FILE_SETTINGS.items():
            for path in submit_flags.listed(options.get(key)):
                session.sparkContext._files.add(kind, path, recursive=True)
        return session

    def __del__(self) -> None:
        """Connect closes a session that is collected, even while its `conf` or `catalog` is in use."""

    def configure(self, options: dict[str, Any]) -> None:
        self.conf._set_all({key: value for key, value in options.items() if value is not None}, silent=False)

    @property
    def requested_threads(self) -> int:
        return _threads_of(self._options["spark.master"]) or self._client.server.threads

    @functools.cached_property
    def sparkContext(self) -> SparkContext:
        return SparkContext._of(self)

    @property
    def _sc(self) -> SparkContext:
        return self.sparkContext

    @property
    def _jsc(self) -> java.JavaContext:
        return self.sparkContext._jsc

    @property
    def _jvm(self) -> java.JavaPackage:
        return java.JavaPackage()

    def __getattr__(self, name: str) -> Any:
        if name in classic_support.REFUSED["SparkSession"]:
            refuse("SparkSession", name)
        return object.__getattribute__(self, name)

    def newSession(self) -> "Session":
        return Session.open(self._client.server, self._options)

    def _repr_html_(self) -> str:
        return f"<p><b>SparkSession</b> on Firesteel, as Spark {self.version}</p>"


def _threads_of(master: str) -> int | None:
    """The thread count in a master such as local[4]; None for all cores."""
    match = re.fullmatch(r"local(?:\[(\d+|\*)(?:\s*,\s*\d+)?\])?", master)
    return None if match is None or match[1] == "*" else int(match[1] or 1)


class _Launch:
    """What the command line asked of the server."""

    threads: int | None = None
    memory_limit: str | None = None
    installed = False


def _create(builder: Any) -> ConnectSession:
    options = SparkContext._properties | builder._options
    if "spark.remote" in options:  # the script wants a server of its own choosing
        return ConnectSession.builder.config(map=options).create()
    variables = {key.split(".", 2)[2]: str(options[key]) for key in options if key.startswith("spark.executorEnv.")}
    master = options.get("spark.master", "local[*]")
    if private_server.PrivateServer.master:
        master = options["spark.master"] = private_server.PrivateServer.master
        settings = {key: to_str(value) for key, value in options.items() if value is not None}
        variables[cluster.SETTINGS_VARIABLE] = json.dumps({"spark.app.name": os.path.basename(sys.argv[0]), **settings})
    elif not submit_flags.is_local(master):
        warnings.warn(f"Firesteel runs this job on this machine. To use '{master}', pass it as --master.", stacklevel=3)
    threads = _threads_of(master)
    threads = threads and min(threads, len(os.sched_getaffinity(0)))
    threads = threads if _Launch.threads is None else _Launch.threads
    server = private_server.running(threads, _Launch.memory_limit, variables)
    session = Session.open(server, options)
    ConnectSession._set_default_and_active_session(session)
    return session


def _get_or_create(builder: Any) -> ConnectSession:
    with ConnectSession._lock:
        session = ConnectSession.getActiveSession() or ConnectSession._get_default_session()
        if session is None:
            for stopped in (ConnectSession._default_session, getattr(ConnectSession._active_session, "session", None)):
                if stopped is not None:
                    stopped.stop()  # its server has died; this makes way for the new one
            return _create(builder)
    if isinstance(session, Session) and builder._options:
        session.configure({key: value for key, value in builder._options.items() if key != "spark.master"})
    return session


def _install_context() -> None:
    names.install()

    def new(cls: type, sparkContext: SparkContext | None = None) -> Any:
        return ClassicSession.builder.getOrCreate() if sparkContext is None else sparkContext._session

    session_class: Any = ClassicSession
    session_class.__new__ = staticmethod(new)


def _install_speed_ups() -> None:
    # Recording each operator's call site costs eight times the operator. Here errors are raised on that line anyway.
    vars(pyspark.errors.utils).update(_enable_debugging_cache=False)

    frame_class: Any = DataFrame
    frame_class.collect = collector.paused()(frame_class.collect)


def install(threads: int | None, memory_limit: str | None, settings: dict[str, str]) -> None:
    _Launch.threads, _Launch.memory_limit = threads, memory_limit
    SparkContext._properties.update(settings)
    if _Launch.installed:
        return
    _Launch.installed = True

    builder_class: Any = ClassicSession.Builder
    builder_class.getOrCreate = _get_or_create
    builder_class.create = _create
    builder_class._validate_startup_urls = lambda builder: None
    SetAllowOversizeProtos(True)  # else fifty chained operators are too deep for the client itself
    _install_context()
    _install_speed_ups()
    pinning.install()
    places.install()
    frames.install()
    udf.install()
    bridges.install()
