"""Checks that other Pythons compile each function to the program that this one does, which the other tests run.

usage: other_pythons.py PYTHON...
"""

import json
import random
import re
import subprocess
import sys
import warnings

import etl_functions
import language_functions
import random_functions
from firesteel import compiler

RANDOM_COUNT = 150


def spark_type(text):
    if text.startswith("array<"):
        return {"type": "array", "elementType": spark_type(text[6:-1])}
    if text.startswith("map<"):
        return {"type": "map", "keyType": "string", "valueType": spark_type(text[11:-1])}
    if text.startswith("struct<"):
        fields = re.findall(r"(\w+):(\w+)", text)
        return {"type": "struct", "fields": [{"name": n, "type": spark_type(t), "nullable": True} for n, t in fields]}
    return {"int": "integer", "bigint": "long", "smallint": "short"}.get(text, text)


def functions():
    for function, arguments, result in etl_functions.CORPUS + language_functions.CORPUS:
        yield function.__name__, function, arguments, result
    rng = random.Random(1)
    for _ in range(RANDOM_COUNT):
        source, result = random_functions.random_function(rng)
        made = {"__name__": "generated"}
        exec(source, made)
        yield f"f of {source}", made["f"], random_functions.PARAMETERS.values(), result
        yield f"g of {source}", made["g"], random_functions.PARAMETERS.values(), "string"


def programs():
    """Without what follows the version on purpose: the patterns of `strptime`, and how floats are summed."""
    warnings.simplefilter("ignore")
    found = {}
    for name, function, arguments, result in functions():
        text = json.dumps(
            compiler.translate(function, list(map(spark_type, arguments)), spark_type(result)).get("program")
        )
        found[name] = re.sub(r'\(\?>[^"]*|(?<="py:sum", "of": \[)(\d+)[^]]*', r"\1", text)
    return found


if __name__ == "__main__":
    own = programs()
    if not sys.argv[1:]:
        print(json.dumps(own))
    for python in sys.argv[1:]:
        other = json.loads(subprocess.check_output([python, "-B", __file__]))
        differing = [name for name in own if other[name] != own[name]]
        assert not differing, f"{python} compiles {len(differing)} functions differently, such as {differing[0]}"
        print(f"{python}: {sum(text != 'null' for text in other.values())} of {len(own)} compile, all alike")
