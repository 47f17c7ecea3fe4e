"""`firesteel.doctor(df)`: what makes a frame slow, and how to fix it."""

import sys
import types
from typing import TYPE_CHECKING

from firesteel.doctor import spark_plan
from firesteel.doctor.report import Finding, Report

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

__all__ = ["Finding", "Report", "diagnose"]


def _diagnose_on_firesteel(frame: "DataFrame") -> Report | None:
    if not any(kind.__module__ == "pyspark.sql.connect.dataframe" for kind in type(frame).__mro__):
        return None
    try:
        from firesteel.doctor import job
    except ImportError:  # a client too old to be Firesteel's
        return None
    return job.diagnose(frame)


def diagnose(frame: "DataFrame") -> Report:
    return _diagnose_on_firesteel(frame) or Report.of_text(spark_plan.text_of(frame))


class _CallableModule(types.ModuleType):
    """Importing this package puts it in the place of the function `firesteel.doctor`, so it stands in for that."""

    def __call__(self, frame: "DataFrame") -> Report:
        return diagnose(frame)


sys.modules[__name__].__class__ = _CallableModule
