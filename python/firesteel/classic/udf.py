"""Classic Spark pickles a function when it is first applied to columns. Connect waits for the action, by when the
variables that the function refers to may have changed."""

import pickle
from collections.abc import Callable
from typing import Any

from pyspark.sql.connect.udf import UserDefinedFunction

from firesteel.classic.rdd.tasks import pickled


class _Snapshot:
    """Unpickles as the function that it was made from."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._pickled = pickled(function)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self._pickled,)


def install() -> None:
    udf_class: Any = UserDefinedFunction
    connect_build = udf_class._build_common_inline_user_defined_function

    def build(self: Any, *arguments: Any, **keywords: Any) -> Any:
        call = connect_build(self, *arguments, **keywords)
        if "_snapshot" not in vars(self):
            self._snapshot = _Snapshot(self.func)
        call._function._func = self._snapshot
        return call

    udf_class._build_common_inline_user_defined_function = build
