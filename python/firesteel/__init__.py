"""Runs PySpark jobs as they are, without a JVM."""

# Every command imports this module first, and `serve` is timed in milliseconds. Even `typing` is too slow to load.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

    from firesteel.doctor.report import Report


def session(*, threads: int | None = None, memory_limit: str | None = None) -> "SparkSession":
    """Returns a Spark session on a private server that ends with this process, as under `firesteel run`.

    The first call starts the server. It uses all cores and most of the memory unless `threads` or `memory_limit` (such
    as "8g") says otherwise.
    """
    from firesteel import launcher

    launcher.adapt_client(threads, memory_limit)
    from pyspark.sql import SparkSession

    return SparkSession.builder.getOrCreate()


def doctor(frame: "DataFrame") -> "Report":
    """Says what makes a frame slow on Spark, and how to fix it.

    It does not run the frame. On a Firesteel session it counts the keys of its joins, groupings and windows.
    """
    from firesteel.doctor import diagnose

    return diagnose(frame)
