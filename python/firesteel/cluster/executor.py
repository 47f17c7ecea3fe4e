"""Runs a task in libfiresteel (src/api/executor_calls.h), inside one of Spark's Python workers."""

import ctypes
import functools
import os
import sys
import zipimport
from collections.abc import Iterator
from ctypes import POINTER, c_bool, c_char_p, c_size_t, c_uint, c_void_p

from firesteel import paths

_library = ctypes.CDLL(paths.library())
for _name, _result, _parameters in (
    ("version", c_char_p, []),
    ("executor_new", c_void_p, [c_uint, c_size_t, c_char_p]),
    ("executor_open_task", c_bool, [c_void_p, c_char_p, c_char_p, c_char_p]),
    ("executor_receive", c_bool, [c_void_p, c_char_p, c_size_t]),
    ("executor_execute", c_bool, [c_void_p]),
    ("executor_advance", c_bool, [c_void_p]),
    ("executor_output", c_void_p, [c_void_p, POINTER(c_size_t)]),
    ("executor_close_task", None, [c_void_p]),
):
    _function = getattr(_library, f"firesteel_{_name}")
    _function.restype, _function.argtypes = _result, _parameters


def version() -> str:
    return str(_library.firesteel_version().decode())


@functools.cache
def _engine(threads: int, memory_bytes: int) -> int:
    os.environ.update(paths.host_environment())
    # The user's functions were pickled by our client, so their workers must not find Spark's own `pyspark` first.
    inherited = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if "pyspark.zip" not in entry]
    os.environ["PYTHONPATH"] = os.pathsep.join([os.path.dirname(paths.PACKAGE), *inherited])
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    if not (engine := _library.firesteel_executor_new(threads, memory_bytes, os.fsencode(sys.executable))):
        raise MemoryError
    return int(engine)


def _output(engine: int) -> bytes:
    size = c_size_t()
    data = _library.firesteel_executor_output(engine, size)
    return ctypes.string_at(data, size.value) if size.value else b""


def _executor_name() -> str:
    """Spark tells a Python worker nothing of its executor, but starts it in the executor's own folder."""
    return f"{os.uname().nodename}/{os.path.basename(os.getcwd())}"


def _forget_archives() -> None:
    """Before each task, Spark's worker has every importer of an archive read its index again, which takes 150 ms."""
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimport.zipimporter):
            del sys.path_importer_cache[path]


def run(stage: bytes, inputs: Iterator[bytes], threads: int, memory_bytes: int) -> Iterator[bytes]:
    engine = _engine(threads, memory_bytes)

    def check(succeeded: bool) -> None:
        if not succeeded:
            raise RuntimeError(f"firesteel-error:{_output(engine).hex()}")

    try:
        folders = os.environb.get(b"SPARK_LOCAL_DIRS")
        check(_library.firesteel_executor_open_task(engine, stage, _executor_name().encode(), folders))
        for parcel in inputs:
            check(_library.firesteel_executor_receive(engine, parcel, len(parcel)))
        check(_library.firesteel_executor_execute(engine))
        while True:
            check(_library.firesteel_executor_advance(engine))
            if not (output := _output(engine)):
                return
            yield output
    finally:
        _forget_archives()
        _library.firesteel_executor_close_task(engine)
