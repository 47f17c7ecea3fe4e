"""Adapts PySpark's Connect client, once imported, so that a script written for classic Spark keeps its meaning."""

from typing import NoReturn

from pyspark.errors import PySparkNotImplementedError

from firesteel import classic_support


class UnsupportedError(PySparkNotImplementedError):
    """Names what classic PySpark has and Firesteel lacks."""

    def __init__(self, feature: str, advice: str = "") -> None:
        super().__init__(
            message=f"[UNSUPPORTED_BY_FIRESTEEL] {feature} is not supported by Firesteel. {advice}".strip()
        )


class UnsupportedAttributeError(UnsupportedError, AttributeError):
    """Also lets `hasattr` answer."""


def refuse(owner: str, name: str) -> NoReturn:
    raise UnsupportedAttributeError(f"`{owner}.{name}`", classic_support.advice(owner, name))
