"""Random calls of any function. Which argument types a function takes is found by asking the server."""

import re
from dataclasses import dataclass

from pyspark.errors import PySparkException
from tables import COLUMNS, POOLS, literal

# Results that depend on chance, the clock, the engine or the order of rows, and sizes that follow a number.
LEFT_OUT = re.compile(
    "rand|uniform|uuid|shuffle|cur|now|localtime|user|version|monoton|spark_part|input_file|aes_enc|unix_timestamp"
    "|repeat|space|pad|sequence|stack|array_insert|format_number|round|ceil|floor|collat|raise_error|assert_true"
    "|collect_set|mode|histogram|count_min|approx|grouping|window|bitmap_construct|^first|^last(_value)?$|any_value|_by$"
)
OPERATORS = "+ - * / % div & | ^ << >> = <=> < >= <> AND OR || LIKE RLIKE"
FORMS = [
    *(f"({{}} {operator} {{}})" for operator in OPERATORS.split()),
    *(f"{cast}({{}} AS {kind})" for cast in ("CAST", "TRY_CAST") for kind in POOLS if "STRUCT" not in kind),
    *("(- {})", "({} IN ({}, {}))", "({} BETWEEN {} AND {})", "{}[{}]", "CASE WHEN {} THEN {} ELSE {} END"),
    *(f"{name}({{}}, {digits})" for name in ("round", "bround", "ceil", "floor") for digits in (-1, 1)),
    *("ceil({})", "lpad({}, 5, {})", "repeat({}, 2)", "({} + INTERVAL 1 MONTH)", "({} - INTERVAL 25 HOURS)"),
    *("transform({}, x -> coalesce(x, {}))", "filter({}, x -> x > {})", "exists({}, x -> x = {})"),
]
COMMON_TYPES = [*POOLS, *["STRING"] * 6, *["INT"] * 4, "DOUBLE", "DATE", "TIMESTAMP", "ARRAY<INT>"]


@dataclass
class Call:
    template: str
    types: list
    result: str
    is_aggregate: bool


def _probe(spark, template, types):
    columns = {kind: name for name, kind in COLUMNS.items()}
    arguments = [
        columns[kind] if position == 0 else f"CAST({POOLS[kind][-1]} AS {kind})" for position, kind in enumerate(types)
    ]
    for select, is_aggregate in (("SELECT id, {} FROM flat", False), ("SELECT {} FROM flat", True)):
        try:
            *_, field = spark.sql(select.format(template.format(*arguments))).schema
            return Call(template, types, field.dataType.simpleString(), is_aggregate)
        except PySparkException as error:
            if error.getCondition() != "MISSING_GROUP_BY":
                return None
    return None


class Calls:
    def __init__(self, spark, rng):
        self.spark, self.rng = spark, rng
        names = [row[0] for row in spark.sql("SHOW FUNCTIONS").collect()]
        self.names = [name for name in names if name.isidentifier() and not LEFT_OUT.search(name)]
        self.by_result = {}

    def find(self):
        """A call that has a type."""
        rng = self.rng
        while True:
            form, name = rng.choice(FORMS) if rng.random() < 0.3 else None, rng.choice(self.names)
            for _ in range(12):
                template = form or f"{name}({', '.join(['{}'] * rng.choice([1, 1, 2, 2, 2, 3, 3, 4]))})"
                types = [rng.choice(COMMON_TYPES) for _ in range(template.count("{}"))]
                if rng.random() < 0.3:
                    types = [types[0]] * len(types)
                if call := _probe(self.spark, template, types):
                    if not call.is_aggregate:
                        self.by_result.setdefault(call.result, []).append(call)
                    return call

    def fill(self, call, depth=1):
        """Each argument is a column, a literal or another call."""
        arguments = []
        for kind in call.types:
            inner, chance = self.by_result.get(kind.lower().replace(" ", "")), self.rng.random()
            if inner and depth > 0 and chance < 0.1:
                arguments.append(self.fill(self.rng.choice(inner), depth - 1))
            elif chance < 0.35:
                arguments.append(literal(self.rng, kind, 0.03))
            else:
                arguments.append(self.rng.choice([name for name in COLUMNS if COLUMNS[name] == kind]))
        return call.template.format(*arguments)
