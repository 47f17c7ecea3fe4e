"""What functions add to accumulators; src/udf/python_scope.h says how it reaches the client."""

import pickle
from typing import Any

from pyspark import accumulators

from firesteel.worker.call import pickled


class Accumulators:
    """Those of one function. Ids repeat between clients, so PySpark's registry holds one function's at a time."""

    def __init__(self) -> None:
        self._own: dict[int, Any] = {}

    def register(self) -> None:
        accumulators._accumulatorRegistry.clear()
        accumulators._accumulatorRegistry.update(self._own)

    def take_updates(self) -> bytes:
        """Empty if nothing was added since the last time."""
        self._own = dict(accumulators._accumulatorRegistry)
        updates = []
        for number, accumulator in self._own.items():
            added = pickled(accumulator._value)  # first, since `zero` may reuse its argument
            accumulator._value = accumulator.accum_param.zero(accumulator._value)
            if added != pickled(accumulator._value):
                updates.append((number, pickle.loads(added)))
        return pickled(updates) if updates else b""
