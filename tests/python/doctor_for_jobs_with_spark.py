"""Checks `firesteel run --doctor`'s advice on real Spark.

Each built-in expression that it prints must equal its function there, and `firesteel doctor BEFORE AFTER` must find
the mistakes of the naive examples gone from the tuned ones. Run it with a Python that has `pyspark` and Java.
"""

import contextlib
import io
import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT), str(ROOT / "tests/udfs")]
BINARY = os.environ.setdefault("FIRESTEEL_BINARY", str(ROOT / "build/dev/firesteel"))
os.environ.update(TZ="UTC", PYSPARK_PYTHON=sys.executable)
time.tzset()

from bench import sales_data, taxi_data  # noqa: E402
from pyspark.sql import SparkSession  # noqa: E402

import builtin_forms  # noqa: E402

MISTAKES = {
    "sales_report": {
        "python-udf",
        "filter-blocked-by-udf",
        "no-partition-pruning",
        "missed-broadcast",
        "needless-repartition",
    },
    "zone_hour": {"python-udf", "filter-blocked-by-udf", "missed-broadcast"},
}


def advised_forms():
    command = [sys.executable, "-m", "firesteel", "run", builtin_forms.__file__]
    return json.loads(subprocess.check_output(command, env={**os.environ, "PYTHONPATH": str(ROOT / "python")}))


def check_forms(spark, forms):
    for name, code in forms.items():
        differences = builtin_forms.differences(spark, name, code)
        yield f"{name}{differences[:2] or ''}", not differences


def saved_plan(spark, example, folder):
    sys.argv = [str(ROOT / "examples" / f"{example}.py"), str(folder), "--explain"]
    with contextlib.redirect_stdout(io.StringIO()) as plan:
        runpy.run_path(sys.argv[0])
    spark.conf.unset("spark.sql.autoBroadcastJoinThreshold")
    path = folder / f"{example}.txt"
    path.write_text(plan.getvalue())
    return path


def check_examples(spark, folder):
    sales_data.write_folder(folder, 0.01)
    taxi_data.write_folder(folder, 0.01)
    for job, mistakes in MISTAKES.items():
        plans = [saved_plan(spark, f"{job}_{version}", folder) for version in ("naive", "tuned")]
        change = json.loads(subprocess.check_output([BINARY, "doctor", *plans, "--format", "json"]))
        gone, left = ({finding["rule"] for finding in change[key]} for key in ("gone", "findings"))
        yield f"{job}: gone {sorted(gone)}, left {sorted(left)}", gone == mistakes and not left


def main():
    forms = advised_forms()
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "ERROR"}
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for checks in (check_forms(spark, forms), check_examples(spark, Path(folder))):
            for words, has_passed in checks:
                print("ok    " if has_passed else "FAILED", words, flush=True)
                failures += not has_passed
    spark.stop()
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
