"""Broadcast variables. Workers import this module too."""

import os
import pickle
import uuid
from collections.abc import Callable
from typing import Any

from pyspark.errors import PySparkRuntimeError

from firesteel.classic.rdd.tasks import pickled

# A larger value is written once to a file, which each worker reads once.
_LARGEST_INLINE_BYTES = 1 << 16
_KEPT_IN_A_WORKER = 16

_received: dict[str, "Broadcast"] = {}


class Broadcast:
    holds_constant_value = True  # so the UDF compiler may read `value`

    def __init__(self, key: str, content: bytes | str) -> None:
        """`content` is the pickled value, or the path of a file that holds it."""
        self._key = key
        self._content: bytes | str | None = content

    @classmethod
    def of(cls, value: Any, folder: Callable[[], str] | None) -> "Broadcast":
        """`folder` gives one that the workers see, if there is one."""
        key, content = uuid.uuid4().hex, pickled(value)
        if len(content) <= _LARGEST_INLINE_BYTES or not folder:
            return cls(key, content)
        with open(os.path.join(folder(), key), "wb") as file:
            file.write(content)
        return cls(key, file.name)

    def __class_getitem__(cls, item: object) -> type:
        return cls

    def _existing(self) -> bytes | str:
        if self._content is None:
            raise PySparkRuntimeError("Attempted to use a broadcast variable after it was destroyed.")
        return self._content

    @property
    def value(self) -> Any:
        try:
            return self._value
        except AttributeError:
            content = self._existing()
        if isinstance(content, str):
            with open(content, "rb") as file:
                content = file.read()
        self._value: Any = pickle.loads(content)
        return self._value

    def unpersist(self, blocking: bool = False) -> None:
        """Workers let go of a value once newer ones have pushed it out."""

    def destroy(self, blocking: bool = False) -> None:
        content, self._content = self._existing(), None
        if isinstance(content, str):
            os.unlink(content)

    def __reduce__(self) -> tuple[Any, ...]:
        return _receive, (self._key, self._existing())


def _receive(key: str, content: bytes | str) -> Broadcast:
    _received[key] = _received.pop(key) if key in _received else Broadcast(key, content)
    if len(_received) > _KEPT_IN_A_WORKER:
        del _received[next(iter(_received))]
    return _received[key]
