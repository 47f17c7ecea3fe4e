"""Runs PySpark's own doctests for functions, DataFrame, Column, Window and GroupedData against Firesteel.

A docstring passes if all its examples do. The score is the share of those in baseline.txt, which Apache Spark passes.
Each name there has a checksum of its examples. Those that another client version has changed are left out.
Without --remote, this starts the server named by FIRESTEEL_BINARY, by default build/dev/firesteel.
"""

import argparse
import contextlib
import doctest
import fnmatch
import importlib
import logging
import re
import sys
import tempfile
import warnings
import zlib
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
sys.path.insert(0, str(FOLDER.parent / "python"))

from pyspark import __version__ as client_version  # noqa: E402
from pyspark.sql import SparkSession  # noqa: E402

from conftest import Server  # noqa: E402 - it also sets the time zone, before pyspark reads it

BASELINE = FOLDER / "baseline.txt"
REQUIRED_SHARE = 0.9
# The Connect classes inherit the docstrings of their base classes, where alone doctest finds them.
MODULES = ["connect.functions.builtin", "dataframe", "column", "window", "connect.group"]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.IGNORE_EXCEPTION_DETAIL
NEEDS_FILES_OR_PYTHON = re.compile(
    r"\.write\b|\.read\.|\b(udf|udtf|pandas_udf|arrow_udf|arrow_udtf|(map|apply)In(Pandas|Arrow)|foreach\w*)\b"
)


class Runner(doctest.DocTestRunner):
    """Keeps the reason for a docstring's first failure."""

    reason = None

    def report_failure(self, out, test, example, got):
        self.reason = self.reason or f"printed {got!r}, not {example.want!r}"

    def report_unexpected_exception(self, out, test, example, exc_info):
        self.reason = self.reason or f"{exc_info[0].__name__}: {str(exc_info[1]).strip().partition(chr(10))[0]}"


def docstrings(spark):
    """Yields each docstring that has an example to run, under a name such as `DataFrame.join`."""
    for module_name in MODULES:
        module = importlib.import_module(f"pyspark.sql.{module_name}")
        for test in doctest.DocTestFinder().find(module, globs={**vars(module), "spark": spark}):
            test.examples = [example for example in test.examples if not example.options.get(doctest.SKIP)]
            if test.examples:
                yield test.name.removeprefix(f"{module.__name__}."), test


def baseline_entry(name, test):
    examples = " ".join(word for example in test.examples for word in (example.source + example.want).split())
    return f"{name} {zlib.crc32(examples.encode()):08x}"


def failure_of(test):
    runner = Runner(verbose=False, optionflags=FLAGS)
    runner.run(test)
    return runner.reason


def record(spark):
    if not spark.conf.get("spark.driver.host", None):
        sys.exit("only Apache Spark's results are recorded")
    passed = [baseline_entry(name, test) for name, test in docstrings(spark) if failure_of(test) is None]
    heading = f"# The docstrings of PySpark {client_version} that pass on Apache Spark {spark.version}."
    BASELINE.write_text("\n".join([heading, *passed, ""]))
    return True


def score(spark, pattern):
    baseline = set(BASELINE.read_text().splitlines()[1:])
    results, plain_results = [], []
    for name, test in docstrings(spark):
        if baseline_entry(name, test) not in baseline or not fnmatch.fnmatchcase(name, pattern):
            continue
        reason = failure_of(test)
        if reason:
            print(f"FAIL {name}: {reason}", flush=True)
        results.append(reason is None)
        if not any(NEEDS_FILES_OR_PYTHON.search(example.source) for example in test.examples):
            plain_results.append(reason is None)
    print(f"PySpark {client_version} ran {len(results)} of the {len(baseline)} docstrings in the baseline")
    for label, passes in (("All", results), ("Without file formats and Python functions", plain_results)):
        print(f"{label}: {sum(passes)} of {len(passes)} docstrings pass ({sum(passes) / max(len(passes), 1):.1%})")
    return bool(results) and sum(results) >= REQUIRED_SHARE * len(results)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--remote", metavar="URL", help="a running server")
    parser.add_argument("--only", metavar="GLOB", default="*", help="names to run, such as 'DataFrame.*'")
    parser.add_argument("--record", action="store_true", help="write the baseline from Apache Spark at --remote")
    arguments = parser.parse_args()
    logging.disable()
    warnings.simplefilter("ignore")
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.chdir(stack.enter_context(tempfile.TemporaryDirectory())))
        server = None if arguments.remote else Server()
        if server:
            stack.callback(server.stop)
        spark = SparkSession.builder.remote(arguments.remote or server.url).getOrCreate()
        stack.callback(spark.stop)
        spark.client.set_retry_policies([])
        succeeded = record(spark) if arguments.record else score(spark, arguments.only)
    sys.exit(0 if succeeded else 1)


if __name__ == "__main__":
    main()
