"""`firesteel compare`."""

import argparse
import collections
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import firesteel

_SHOWN = 10
_SANDBOX = str(Path(__file__).with_name("sandbox.py"))


@dataclass
class Run:
    name: str
    seconds: float
    printed: collections.Counter[str]
    outputs: dict[str, dict[str, Any]]


def _run(name: str, command: list[str], job: list[str], scratch: Path) -> Run:
    (scratch / "tmp").mkdir(parents=True)
    search_path = [os.path.dirname(os.path.realpath(job[0])), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"TMPDIR": str(scratch / "tmp"), "PYTHONPATH": os.pathsep.join(search_path)}
    start = time.perf_counter()
    try:
        done = subprocess.run(
            [*command, _SANDBOX, str(scratch), *job], env=environment, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        done = subprocess.CompletedProcess(command, 127, "", f"{command[0]}: {error.strerror}")
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        print(
            f"The job failed on {name}:", *(done.stdout + done.stderr).splitlines()[-20:], sep="\n  ", file=sys.stderr
        )
        sys.exit(2)
    print(f"{name}: {seconds:.1f} s", flush=True)
    printed = collections.Counter(done.stdout.replace(str(scratch), "SCRATCH").splitlines())
    return Run(name, seconds, printed, json.loads((scratch / "outputs.json").read_text()))


def _comparable(column: Any, data_type: Any) -> Any:
    """Engines add floats in different orders, and a map's order means nothing."""
    from pyspark.sql import functions as F
    from pyspark.sql import types

    match data_type:
        case types.DoubleType() | types.FloatType():
            digits = 9 if isinstance(data_type, types.DoubleType) else 5
            return F.when(column.isNotNull(), F.format_string(f"%.{digits}e", column + 0.0).cast("double"))
        case types.ArrayType():
            return F.transform(column, lambda element: _comparable(element, data_type.elementType))
        case types.MapType():
            values = F.transform_values(column, lambda _, value: _comparable(value, data_type.valueType))
            return F.sort_array(F.map_entries(values))
        case types.StructType():
            fields = [_comparable(column[field.name], field.dataType).alias(field.name) for field in data_type]
            return F.when(column.isNotNull(), F.struct(*fields))
    return F.to_json(column) if isinstance(data_type, types.VariantType) else column


def _read(output: dict[str, Any]) -> tuple[Any, set[str]]:
    """Its rows as JSON, and its columns with their types."""
    spark = firesteel.session()
    from pyspark.errors import AnalysisException
    from pyspark.sql import functions as F

    try:
        frame = spark.read.load(output["path"], output["format"], **output["options"] | {"inferSchema": "true"})
    except AnalysisException as error:
        if error.getCondition() != "UNABLE_TO_INFER_SCHEMA":
            raise
        frame = spark.range(0)
    fields = sorted(frame.schema, key=lambda field: field.name)
    columns = [
        _comparable(F.col(f"`{field.name.replace('`', '``')}`"), field.dataType).alias(field.name) for field in fields
    ]
    microseconds = {
        "timestampFormat": "yyyy-MM-dd HH:mm:ss.SSSSSSXXX",
        "timestampNTZFormat": "yyyy-MM-dd HH:mm:ss.SSSSSS",
    }
    return frame.select(F.to_json(F.struct(*columns), microseconds)), {field.simpleString() for field in fields}


def _report(what: str, runs: list[Run], extras: list[tuple[int, list[str]]]) -> bool:
    """`extras` has, for each run, how many things only it has, and some of them."""
    is_same = not any(count for count, _ in extras)
    print(f"{what}: {'the same' if is_same else 'DIFFERENT'}")
    for run, (count, examples) in zip(runs, extras, strict=True):
        if count:
            print(f"  {count} only on {run.name}:", *examples, sep="\n    ")
    return is_same


def _compare_output(name: str, runs: list[Run]) -> bool:
    if not all(name in run.outputs for run in runs):
        return _report(name, runs, [(int(name in run.outputs), ["the whole output"]) for run in runs])
    (a, a_columns), (b, b_columns) = (_read(run.outputs[name]) for run in runs)
    columns = [(len(extra), sorted(extra)) for extra in (a_columns - b_columns, b_columns - a_columns)]
    same_columns = a_columns == b_columns or _report(f"{name}, columns", runs, columns)
    rows = [(extra.count(), [row[0] for row in extra.take(_SHOWN)]) for extra in (a.exceptAll(b), b.exceptAll(a))]
    return _report(f"{name}, {a.count():,} rows", runs, rows) and same_columns


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="firesteel compare",
        description="Runs a job here and on your Spark, with its writes sent to scratch folders, and compares results.",
        epilog="The exit status is 1 if they differ, and 2 if the job failed.",
        allow_abbrev=False,
    )
    parser.add_argument("--spark", metavar="COMMAND", help="runs a script on Spark; default: spark-submit, else Python")
    parser.add_argument("--scratch", metavar="FOLDER", help="holds the scratch folders; a cluster must mount it too")
    parser.add_argument("--ignore-printed", action="store_true", help="compare only what the job writes")
    parser.add_argument("job", metavar="JOB.py [ARGS]", nargs=argparse.REMAINDER, help="the script")
    options = parser.parse_args(arguments)
    if not options.job or not os.path.isfile(options.job[0]):
        parser.error("name a script that exists")
    if options.scratch and not os.path.isdir(options.scratch):
        parser.error(f"there is no folder '{options.scratch}'")
    return options


def main(arguments: list[str]) -> None:
    options = _parse(arguments)
    spark = shlex.split(options.spark) if options.spark else [shutil.which("spark-submit") or sys.executable]
    with tempfile.TemporaryDirectory(prefix="firesteel-", dir=options.scratch) as folder:
        scratch = Path(folder).resolve()
        # Firesteel goes first: it refuses calls into the JVM, whose writes could not be caught.
        runs = [
            _run("Firesteel", [sys.executable, "-m", "firesteel", "run"], options.job, scratch / "ours"),
            _run("Spark", spark, options.job, scratch / "spark"),
        ]
        print(f"Firesteel was {runs[1].seconds / runs[0].seconds:.1f} times as fast.")
        verdicts = [_compare_output(name, runs) for name in sorted(runs[0].outputs.keys() | runs[1].outputs.keys())]
    if not options.ignore_printed:
        extras = [runs[0].printed - runs[1].printed, runs[1].printed - runs[0].printed]
        verdicts.append(_report("printed lines", runs, [(extra.total(), list(extra)[:_SHOWN]) for extra in extras]))
    sys.exit(0 if all(verdicts) else 1)
