"""Compares the built-in expressions that the doctor prints with the functions that they replace, on either engine."""

import calendar
import datetime
import hashlib
import json
import math
import random
import re
import sys
import zlib

from pyspark import cloudpickle
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import etl_functions
import language_functions
import random_functions

cloudpickle.register_pickle_by_value(etl_functions)
cloudpickle.register_pickle_by_value(language_functions)
cloudpickle.register_pickle_by_value(sys.modules[__name__])
FUNCTIONS = {entry[0].__name__: entry for entry in etl_functions.CORPUS + language_functions.CORPUS}

# Each of these must have an expression. They cover the steps that the two corpora do not.
STEPS = {
    "searches": (
        lambda s, t: s.find(t) * 100 + s.rfind("a") + s.startswith(t) + 2 * s.endswith(t) if t else 0,
        "string string",
        "bigint",
    ),
    "strips": (
        lambda s, t: s.lstrip() + s.rstrip() + s.lstrip(t) + s.rstrip(t) + s.strip(t),
        "string string",
        "string",
    ),
    "pads": (lambda s, n: s.rjust(n % 9, ".") + s.ljust(4) + s.zfill(n % 7) + s * (n % 3 - 1), "string int", "string"),
    "slices": (lambda s, m, n: s[m:n] + s[1:-1] + s[-3:-1] + s[2:] + s[::-1], "string int int", "string"),
    "swaps": (
        lambda s: s.replace("a", "$1").translate({ord("1"): "x", ord(" "): None}) + str(s.isascii()),
        "string",
        "string",
    ),
    "patterns": (
        lambda s: re.findall("[a-c]+", s) + ([m[1]] if (m := re.search("([0-9])[.,-]", s)) else ["."]),
        "string",
        "array<string>",
    ),
    "characters": (lambda s: [c + c for c in s if c != " "], "string", "array<string>"),
    "digests": (
        lambda s: (
            hashlib.md5(s.encode()).hexdigest() + hashlib.sha1(s.encode()).hexdigest() + str(zlib.crc32(s.encode()))
        ),
        "string",
        "string",
    ),
    "bits": (lambda m, n: (m & n) + (m ^ 5) + (m >> 2) + (1, 5, 9)[n % 3], "int int", "bigint"),
    "floats": (
        lambda x, y: math.sqrt(abs(x)) + math.floor(x) + round(y) if x < y or x == y else float(math.isnan(y)),
        "double double",
        "double",
    ),
    "calendar": (lambda d: d.isocalendar()[1] * 100 + calendar.monthrange(d.year, d.month)[1], "date", "int"),
    "clock": (
        lambda t: t.replace(minute=0, second=0, microsecond=0).strftime("%b %d %I %p ") + str(t.second),
        "timestamp_ntz",
        "string",
    ),
    "fields": (lambda point: point.label or str(point.x is None), "struct<x:double,label:string>", "string"),
    "membership": (lambda s: "b" in s.split(",", 2), "string", "boolean"),
}
FUNCTIONS |= {name: (function, types.split(), result) for name, (function, types, result) in STEPS.items()}


def is_promised(value):
    """Whether it lies within the doctor's provisos."""
    if isinstance(value, list | tuple):
        return all(map(is_promised, value))
    if isinstance(value, datetime.date):
        return 1000 <= value.year < 9999
    if isinstance(value, float):
        return not 2**45 < abs(value) < math.inf
    return not isinstance(value, int) or abs(value) < 2**31 - 1 or 2**32 < abs(value) < 2**45


def returns(function, row, result_type):
    try:
        result = function(*row)
    except Exception:
        return False
    fits = result_type != "smallint" or result is None or abs(result) < 2**15
    return fits and is_promised([*row, result])


def table_and_call(spark, name):
    function, types, result_type = FUNCTIONS[name]
    names = "abcdefgh"[: len(types)]
    schema = ", ".join(map(" ".join, zip(names, types, strict=True)))
    rows = random_functions.rows(random.Random(name), types, 400)
    rows = [row for row in spark.createDataFrame(rows, schema).collect() if returns(function, row, result_type)]
    return spark.createDataFrame(rows, schema), F.udf(function, result_type, useArrow=False)(*names)


def advised_forms(spark):
    """The expression for each function that has one. It needs a Firesteel session."""
    import firesteel

    forms = {}
    for name in FUNCTIONS:
        table, call = table_and_call(spark, name)
        (finding,) = firesteel.doctor(table.select(call)).findings
        if "equal expression" in finding.fix:
            forms[name] = finding.code
    return forms


def differences(spark, name, code):
    table, call = table_and_call(spark, name)
    both = table.select(F.struct("*"), call, eval(code, {"F": F}))
    types = [kind for _, kind in both.dtypes]
    rows = both.collect()
    assert rows, f"{name} returns for no row"
    return [types] if types[1] != types[2] else [tuple(row) for row in rows if repr(row[1]) != repr(row[2])]


if __name__ == "__main__":
    json.dump(advised_forms(SparkSession.builder.getOrCreate()), sys.stdout)
