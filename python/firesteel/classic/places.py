"""The line of the script that made each frame, cached it or changed a setting, for the doctor to point at."""

import functools
import os
import sys
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any

import pyspark
from pyspark.sql import SparkSession
from pyspark.sql.connect.conf import RuntimeConf
from pyspark.sql.connect.dataframe import DataFrame

import firesteel

Place = tuple[str, int]

_LIBRARIES = tuple(os.path.dirname(str(package.__file__)) + os.sep for package in (pyspark, firesteel))
_MOST_PLACES = 100_000


class Places(dict[Any, Place]):
    def note(self, key: Any) -> None:
        """Of the nearest caller outside PySpark. A long job forgets its oldest frames."""
        caller: FrameType | None = sys._getframe(1)
        while caller and caller.f_code.co_filename.startswith(_LIBRARIES):
            caller = caller.f_back
        if caller:
            self[key] = caller.f_code.co_filename, caller.f_lineno
        if len(self) > _MOST_PLACES:
            for old in list(self)[: _MOST_PLACES // 2]:
                self.pop(old, None)


frames, caches, settings = Places(), Places(), Places()


def _note_calls(owner: Any, name: str, places: Places, keys_of: Callable[..., Iterable[Any]]) -> None:
    method = getattr(owner, name)

    @functools.wraps(method)
    def noting(*arguments: Any, **keywords: Any) -> Any:
        result = method(*arguments, **keywords)
        for key in keys_of(*arguments, **keywords):
            places.note(key)
        return result

    setattr(owner, name, noting)


def _setting_keys(owner: Any, key: Any = None, *_: Any, map: Iterable[str] | None = None, **__: Any) -> Iterable[Any]:
    return map or [key]


def install() -> None:
    _note_calls(DataFrame, "persist", caches, lambda frame, *_, **__: [frame._plan._plan_id])
    _note_calls(RuntimeConf, "set", settings, _setting_keys)
    _note_calls(SparkSession.Builder, "config", settings, _setting_keys)
