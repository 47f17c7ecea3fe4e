"""`pyspark-client` lacks the classic classes, and those of `pyspark` would start a JVM. Workers need the names too, for
the script's modules that they import."""

import importlib.util
import os
import sys
import types

import pyspark
import pyspark.sql
from pyspark import find_spark_home
from pyspark.errors import PythonException
from pyspark.sql import utils

from firesteel.classic.broadcast import Broadcast
from firesteel.classic.context import SparkContext
from firesteel.classic.rdd.pairs import RDD
from firesteel.classic.rdd.tasks import portable_hash
from firesteel.classic.sql_context import HiveContext, SQLContext
from firesteel.worker import files


def _provide(name: str, members: dict[str, object]) -> None:
    module = sys.modules.setdefault(name, types.ModuleType(name))
    vars(module).update(members)
    if "." in name:
        setattr(sys.modules[name.rpartition(".")[0]], name.rpartition(".")[2], module)


def install() -> None:
    modules: dict[str, dict[str, object]] = {
        "broadcast": {"Broadcast": Broadcast},
        "context": {"SparkContext": SparkContext, "SparkConf": pyspark.SparkConf},
        "rdd": {"RDD": RDD, "PipelinedRDD": RDD, "portable_hash": portable_hash},
    }
    files.provide_spark_files()
    # `pyspark.testing` exits unless it finds a folder of jars.
    for module in (find_spark_home, utils):
        vars(module)["_find_spark_home"] = lambda: os.environ.get("SPARK_HOME", pyspark.__path__[0])
    for name, members in modules.items():
        _provide(f"pyspark.{name}", members)
        vars(pyspark).update(members)
    for module in (pyspark, pyspark.sql, pyspark.sql.context):
        vars(module).update(SQLContext=SQLContext, HiveContext=HiveContext)
    pyspark.__all__[:] = [name for name in pyspark.__all__ if hasattr(pyspark, name)]
    if "py4j" not in sys.modules and importlib.util.find_spec("py4j") is None:
        _provide("py4j", {})
        _provide("py4j.protocol", dict.fromkeys(["Py4JError", "Py4JJavaError"], PythonException))
