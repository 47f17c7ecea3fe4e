"""Adapts PySpark's Connect client, once imported, so that a script written for classic Spark keeps its meaning."""

from pyspark.errors import PySparkNotImplementedError


class UnsupportedError(PySparkNotImplementedError):
    """Names what classic PySpark has and Firesteel lacks."""

    def __init__(self, feature: str) -> None:
        super().__init__(message=f"[UNSUPPORTED_BY_FIRESTEEL] {feature} is not supported by Firesteel.")


class UnsupportedAttributeError(UnsupportedError, AttributeError):
    """Also lets `hasattr` answer."""
