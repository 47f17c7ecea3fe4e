"""What a script calls to have Delta's JARs fetched."""

from typing import TypeVar

Builder = TypeVar("Builder")


def configure_spark_with_delta_pip(spark_session_builder: Builder, extra_packages: list[str] | None = None) -> Builder:
    """Delta is built in, so the builder stays as it is."""
    return spark_session_builder
