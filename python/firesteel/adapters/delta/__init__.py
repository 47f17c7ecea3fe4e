"""Delta Lake's Python API, as SQL and plans for Firesteel."""

from . import exceptions
from .pip_utils import configure_spark_with_delta_pip
from .tables import DeltaTable

exceptions.install()

__all__ = ["DeltaTable", "configure_spark_with_delta_pip"]
