"""Runs a job with its writes sent to a scratch folder: `sandbox.py SCRATCH JOB.py [ARGS]`.

It runs under the user's Spark too, so it imports nothing of Firesteel. A write that it cannot send there stops the job
before it happens. It guards against accidents, not against a job that tries to get out.
"""

import builtins
import contextlib
import functools
import importlib
import io
import json
import os
import pathlib
import re
import runpy
import shutil
import sys
from collections.abc import Callable
from typing import Any

_FORMATS = ("parquet", "csv", "json", "text", "orc")
_COMMENTS_AND_TEXT = re.compile(r"--[^\n]*|/\*.*?\*/|'(?:\\.|[^'\\])*'|\"(?:\\.|[^\"\\])*\"", re.DOTALL)
_READS_ONLY = re.compile(
    r"[\s(]*(SELECT|WITH|VALUES|TABLE|FROM|SHOW|DESC|DESCRIBE|EXPLAIN|SET|RESET|USE|DECLARE|CACHE|UNCACHE|CLEAR|REFRESH"
    r"|CREATE\s+(OR\s+REPLACE\s+)?(GLOBAL\s+)?TEMP(ORARY)?)\b(?!.*\b(INSERT|MERGE\s+INTO|DELETE|UPDATE)\b)",
    re.IGNORECASE | re.DOTALL,
)
_CHANGES = {"os.remove", "os.rename", "os.rmdir", "os.truncate", "shutil.rmtree", "shutil.move"}


class Stopped(BaseException):
    """The job's own handlers must not swallow it."""

    def __init__(self, what: str) -> None:
        super().__init__(f"firesteel compare stopped the job: {what} cannot be sent to a scratch folder")


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """`wrapper` gets the original first."""
    if original := getattr(owner, name, None):
        setattr(owner, name, functools.wraps(original)(lambda *args, **keywords: wrapper(original, *args, **keywords)))


def _forbid(owner: Any, *names: str) -> None:
    def stop(original: Any, *args: Any, **keywords: Any) -> None:
        raise Stopped(f"`{original.__name__}`")

    for name in names:
        _wrap(owner, name, stop)


def _settings(writer: Any) -> dict[str, Any]:
    found: dict[str, Any] = vars(writer).setdefault("sandbox_settings", {})
    return found


def _note_format(original: Any, writer: Any, source: str) -> Any:
    _settings(writer)["format"] = source
    return original(writer, source)


def _note_options(original: Any, writer: Any, **options: Any) -> Any:
    """Spark is not told the path."""
    options = {key.lower(): value for key, value in options.items()}
    _settings(writer).update(options)
    return original(writer, **{key: value for key, value in options.items() if key != "path"})


def _note_option(original: Any, writer: Any, key: str, value: Any) -> Any:
    _settings(writer)[key.lower()] = value
    return writer if key.lower() == "path" else original(writer, key, value)


class Sandbox:
    def __init__(self, scratch: str) -> None:
        self.scratch = os.path.realpath(scratch)
        self.files = os.path.join(self.scratch, "files")
        self.outputs: dict[str, dict[str, Any]] = {}
        """By the job's own name for each: its scratch path, and how to read it."""

    def is_inside(self, path: Any) -> bool:
        if isinstance(path, int):
            return True
        real = os.path.realpath(os.fsdecode(path))
        is_device = real.startswith("/dev/") and pathlib.Path(real).is_char_device()
        return is_device or real.startswith(self.scratch + "/")

    def moved(self, path: Any) -> str:
        text = re.sub("^file:(//)?", "", os.fsdecode(path))
        if "://" not in text and self.is_inside(text):
            return text
        whole = text.replace("://", "/") if "://" in text else os.path.abspath(text)
        return self.files + os.path.normpath("/" + whole.lstrip("/"))

    def for_reading(self, path: Any) -> Any:
        if isinstance(path, list):
            return list(map(self.for_reading, path))
        if not isinstance(path, str):
            return path
        moved = self.moved(path)
        written = [output["path"] + "/" for output in self.outputs.values()]
        return moved if f"{moved}/".startswith(tuple(written)) else path

    def redirect(self, name: str, kind: str, options: dict[str, Any]) -> str:
        path = self.moved(name)
        ignored = ("mode", "partitionBy", "path", "format")
        kept = {key: str(value) for key, value in options.items() if key not in ignored and value is not None}
        is_new = all(output["path"] != path for output in self.outputs.values())
        if is_new and path.startswith(self.files):  # not a temporary folder of the job's
            self.outputs[name] = {"path": path, "format": kind, "options": kept}
        return path

    def save(self, original: Any, writer: Any, path: Any = None, *args: Any, **keywords: Any) -> Any:
        options, kind = _settings(writer) | keywords, original.__name__
        if kind == "save":
            kind = (args[0] if args else None) or options.get("format") or "parquet"
        path = path or options.get("path")
        if not path or kind.lower() not in (*_FORMATS, "delta"):
            raise Stopped(f"a write of the format `{kind}`")
        return original(writer, self.redirect(str(path), kind, options), *args, **keywords)

    def save_table(self, original: Any, writer: Any, name: str, *args: Any, **keywords: Any) -> None:
        path = os.path.join(self.files, "tables", re.sub(r"\W", "_", name.lower()))
        writer.save(path, *args, **{key: value for key, value in keywords.items() if key != "path"})
        if path in self.outputs:
            self.outputs[f"table {name.lower()}"] = self.outputs.pop(path)

    def read(self, original: Any, reader: Any, *args: Any, **keywords: Any) -> Any:
        count = len(args) if original.__name__ == "parquet" else 1
        keywords |= {key: self.for_reading(keywords[key]) for key in keywords.keys() & {"path", "paths"}}
        return original(reader, *map(self.for_reading, args[:count]), *args[count:], **keywords)

    def read_table(self, original: Any, owner: Any, tableName: str) -> Any:
        output = self.outputs.get(f"table {tableName.lower()}")
        if not output:
            return original(owner, tableName)
        return getattr(owner, "read", owner).load(output["path"], output["format"], **output["options"])

    def sql(self, original: Any, session: Any, sqlQuery: str, *args: Any, **keywords: Any) -> Any:
        code = _COMMENTS_AND_TEXT.sub(" ", sqlQuery)
        if not _READS_ONLY.match(code):
            raise Stopped(f"the statement `{' '.join(sqlQuery.split())[:60]}`")
        for name in [key.removeprefix("table ") for key in self.outputs if key.startswith("table ")]:
            if re.search(rf"\b{re.escape(name)}\b", code, re.IGNORECASE):
                if "." in name:
                    raise Stopped(f"the table {name}, which SQL reads back,")
                session.table(name).createOrReplaceTempView(name)
        sqlQuery = re.sub(r"(?<=\.`)[^`]+(?=`)", lambda path: self.for_reading(path[0]), sqlQuery)
        return original(session, sqlQuery, *args, **keywords)

    def save_rdd(self, original: Any, rdd: Any, path: str, *args: Any, **keywords: Any) -> Any:
        return original(rdd, self.redirect(path, "text", {}), *args, **keywords)

    def patch_client(self, package: str) -> None:
        files, session = (importlib.import_module(f"{package}.{name}") for name in ("readwriter", "session"))
        writer, reader = files.DataFrameWriter, files.DataFrameReader
        for name in (*_FORMATS, "save", "load"):
            _wrap(writer, name, self.save)
            _wrap(reader, name, self.read)
        _wrap(writer, "format", _note_format)
        _wrap(writer, "option", _note_option)
        _wrap(writer, "options", _note_options)
        _wrap(writer, "saveAsTable", self.save_table)
        _wrap(reader, "table", self.read_table)
        _wrap(session.SparkSession, "table", self.read_table)
        _wrap(session.SparkSession, "sql", self.sql)
        _forbid(writer, "insertInto", "jdbc", "xml")
        _forbid(
            files.DataFrameWriterV2,
            "create",
            "replace",
            "createOrReplace",
            "append",
            "overwrite",
            "overwritePartitions",
        )
        _forbid(
            importlib.import_module(f"{package}.catalog").Catalog,
            "createTable",
            "createExternalTable",
            "recoverPartitions",
        )
        _forbid(importlib.import_module(f"{package}.merge").MergeIntoWriter, "merge")

    def patch_spark(self) -> None:
        for package in ("pyspark.sql", "pyspark.sql.connect"):
            with contextlib.suppress(ImportError):  # an installation without Connect, or an old one without `merge`
                self.patch_client(package)
        with contextlib.suppress(ImportError):
            table = importlib.import_module("delta.tables").DeltaTable
            _forbid(
                table,
                "forPath",
                "forName",
                "convertToDelta",
                "create",
                "createIfNotExists",
                "replace",
                "createOrReplace",
            )
        rdd = getattr(importlib.import_module("pyspark"), "RDD", None)
        _forbid(rdd, *(name for name in dir(rdd) if name.startswith("saveAs") and name != "saveAsTextFile"))
        _wrap(rdd, "saveAsTextFile", self.save_rdd)

    def open(self, original: Any, file: Any, mode: str = "r", *args: Any, **keywords: Any) -> Any:
        if set(mode) & set("wax") and not self.is_inside(file):
            file = self.moved(file)
            os.makedirs(os.path.dirname(file), exist_ok=True)
        elif not isinstance(file, int) and os.path.isfile(self.moved(file)):
            file = self.moved(file)
        return original(file, mode, *args, **keywords)

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event in ("os.remove", "os.rmdir") and args[1] != -1:  # a step of `rmtree`, which has been judged
            return
        if event in _CHANGES or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
            for path in args[: 2 if event in ("os.rename", "shutil.move") else 1]:
                if not self.is_inside(path):
                    raise Stopped(f"`{event}` of {os.fsdecode(path)}")

    def patch_python(self) -> None:
        _wrap(builtins, "open", self.open)
        _wrap(io, "open", self.open)
        _wrap(
            shutil, "rmtree", lambda original, path, *args, **keywords: original(self.moved(path), ignore_errors=True)
        )
        sys.addaudithook(self.audit)


def main() -> None:
    sandbox = Sandbox(sys.argv[1])
    sys.argv = sys.argv[2:]
    own_folder, job_folder = (os.path.dirname(os.path.realpath(file)) for file in (__file__, sys.argv[0]))
    sys.path[:] = [job_folder, *(entry for entry in sys.path if entry != own_folder)]
    sys.dont_write_bytecode = True
    sandbox.patch_spark()
    sandbox.patch_python()
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except Stopped as stopped:
        sys.exit(str(stopped))
    finally:
        with open(os.path.join(sandbox.scratch, "outputs.json"), "w") as file:
            json.dump(sandbox.outputs, file)


if __name__ == "__main__":
    main()
