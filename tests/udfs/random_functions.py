"""Generates Python functions, and the awkward values that they are tried on."""

import datetime as dt
import math
import re
import textwrap
from decimal import Decimal

NAN, INF = math.nan, math.inf
INTS = [0, 1, -1, 2, -2, 3, 5, -7, 10, 18, 64, 100, -255, 1024, 86399, 1_700_000_000_123]
EDGE_INTS = [2**31 - 1, -(2**31), 2**53 + 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 0.5, -0.5, 1.0, 1.5, 2.5, 2.675, -1.005, 0.1, 1e-5, 0.00015, 123456.789, -99.95, 1e15, 1e16, 3e22]
STRINGS = [
    "",
    " ",
    "a",
    "Ab c",
    "  padded\t",
    "12",
    "-7",
    "+3 ",
    "1_0",
    "007",
    "1.5",
    "-.5e3",
    "1e",
    "nan",
    "N/A",
    "a,b,,c",
    "x@gmail.com",
]
STRINGS += [
    "it's o'clock",
    "ÉCOLE élève",
    "straße",
    "ΟΔΟΣ",
    "İ",
    "Привет мир",
    "٣",
    "²",
    "\xa0x\u2003",
    "\x1f1",
    "😀 ok",
    "a\n",
    "a\0b",
    "1-2; 3",
]
STRINGS += [
    "9" * 19,
    "2024-02-29",
    "2023-02-29",
    "31/12/1999",
    "20240105",
    "2024-03-10 02:30:00",
    "5 mar 2024 1:02:03.5",
    "ab-12",
]
STRINGS += [
    "+1 (555) 010-9999",
    "10.0.0.255",
    'GET /a" 404 12',
    "Mozilla Mobile Bot",
    "dir/a.tar.GZ",
    "$1,234.50",
    "EUR",
    "USD",
    "de",
    "Yes",
]
DATES = [
    dt.date(*day)
    for day in [(2024, 1, 1), (2024, 2, 29), (2021, 1, 3), (1969, 12, 31), (1999, 10, 31), (9999, 12, 31), (5, 6, 7)]
]
TIMES = [
    dt.datetime.fromisoformat(text)
    for text in """2024-03-10T06:59:59.999999 2024-03-10T07:30 2024-03-10T02:30 2024-11-03T05:30 2024-11-03T06:30 2024-11-03T01:30
    2021-03-21T20:45:10.000500 1969-12-31T23:59:59.500000 1883-11-18T16:59 2100-07-01T12:00 0800-01-01T00:00""".split()
]
VALUES = {
    "boolean": [True, False],
    "int": [*INTS[:-1], *EDGE_INTS[:2]],
    "bigint": INTS + EDGE_INTS,
    "double": [*FLOATS, NAN, INF, -INF, 1e308, 5e-324],
    "string": STRINGS,
    "date": DATES,
    "timestamp": TIMES,
    "timestamp_ntz": TIMES,
    "decimal(12,2)": [Decimal(text) for text in ("0", "0.50", "0.51", "-3.10", "999.99", "1000")],
    "array<bigint>": [[], [1], [3, -4, 5], [2**63 - 1, 1], [None, 1]],
    "array<double>": [[], [1.0, 2.0, 3.0], [1e17, 1.0, -1e17], [NAN], [-0.0]],
    "array<string>": [[], ["a"], ["b", "", "é", "12", "Ab"], ["long", "words"], [None]],
    "map<string,int>": [{}, {"a": 1, "12": None}, {"": 2}],
    "struct<x:double,label:string>": [(1.25, "p"), (None, "q"), (-7.9, None)],
}
PARAMETERS = {
    "i": "bigint",
    "j": "int",
    "x": "double",
    "s": "string",
    "t": "string",
    "b": "boolean",
    "d": "date",
    "w": "timestamp",
}

# A capital letter between ‹ and › stands for an expression: Int, Float, Str, Bool, List, Date, When or Period.
FORMS = {
    "I": """‹I› + ‹I› ¦ ‹I› - ‹I› ¦ ‹I› * ‹I› ¦ ‹I› // ‹I› ¦ ‹I› % ‹I› ¦ -‹I› ¦ abs(‹I›) ¦ ‹I› ** 2 ¦ ‹I› & ‹I› ¦ ‹I› ^ ‹B› ¦ ‹I› >> 3 ¦ ‹I› << 9
        ¦ int(‹F›) ¦ int(‹S›) ¦ round(‹F›) ¦ math.floor(‹F›) ¦ math.ceil(‹F›) ¦ len(‹S›) ¦ len(‹L›) ¦ ‹S›.find(‹S›) ¦ ‹S›.rfind(‹S›)
        ¦ ‹S›.count(‹S›) ¦ ‹S›.index(‹S›) ¦ max(‹I›, ‹I›) ¦ ‹B› + ‹B› ¦ ‹D›.year ¦ ‹D›.isoweekday() ¦ ‹D›.isocalendar()[0] ¦ ‹D›.toordinal() ¦ ‹W›.hour
        ¦ ‹W›.microsecond ¦ ‹P›.days ¦ ‹P›.seconds ¦ sum(len(p) for p in ‹L›) ¦ {'a': 1, '': 2, '12': 3}[‹S›] ¦ (4, 5, 6)[‹I›] ¦ divmod(‹I›, ‹I›)[1]""",
    "F": """‹F› + ‹F› ¦ ‹F› - ‹I› ¦ ‹F› * ‹F› ¦ ‹F› / ‹F› ¦ ‹I› / ‹I› ¦ ‹F› // ‹F› ¦ ‹F› % ‹F› ¦ ‹I› % ‹F› ¦ -‹F› ¦ abs(‹F›) ¦ abs(‹F›) ** 0.5 ¦ ‹F› ** 2
        ¦ float(‹S›) ¦ float(‹I›) ¦ round(‹F›, 1) ¦ round(‹F›, 2) ¦ round(‹F›, 4) ¦ math.sqrt(‹F›) ¦ math.log(‹F›) ¦ math.log(‹I›, 2) ¦ math.log10(‹I›)
        ¦ math.exp(‹F›) ¦ math.atan2(‹F›, ‹F›) ¦ math.degrees(‹F›) ¦ min(‹F›, ‹F›) ¦ max(‹I›, ‹F›) ¦ ‹P›.total_seconds() ¦ ‹W›.timestamp()
        ¦ ‹P› / timedelta(hours=1) ¦ {1: 0.5, 2: 1.5, 3: 2}.get(‹I›, ‹F›)""",
    "S": r"""‹S› + ‹S› ¦ ‹S› * (‹I› % 3) ¦ ‹S›[‹I›] ¦ ‹S›[‹I›:] ¦ ‹S›[‹I›:‹I›] ¦ ‹S›[::-1] ¦ ‹S›.lower() ¦ ‹S›.upper() ¦ ‹S›.title() ¦ ‹S›.capitalize()
        ¦ ‹S›.swapcase() ¦ ‹S›.strip() ¦ ‹S›.lstrip(‹S›) ¦ ‹S›.rstrip() ¦ ‹S›.replace(‹S›, ‹S›) ¦ ‹S›.replace('0', 'o', 1) ¦ ‹S›.zfill(6) ¦ ‹S›.ljust(5, '.')
        ¦ ‹S›.partition(‹S›)[2] ¦ ‹S›.rpartition('-')[0] ¦ ‹S›.removeprefix(‹S›) ¦ ‹S›.removesuffix('c') ¦ ‹L›[‹I›] ¦ '/'.join(‹L›) ¦ min(‹L›) ¦ str(‹I›) ¦ str(‹F›)
        ¦ str(‹B›) ¦ str(‹D›) ¦ str(‹W›) ¦ format(‹F›, ',.2f') ¦ format(‹F›, '.0%') ¦ format(‹F›, '+08.3f') ¦ format(‹I›, ',') ¦ format(‹I›, '*<7d') ¦ format(‹S›, '>4.2')
        ¦ '%05d|%-4s|%.1f' % (‹F›, ‹S›, ‹I›) ¦ '{1}{0:>3}'.format(‹I›, ‹S›) ¦ ‹W›.strftime('%Y/%j %H:%M:%S.%f') ¦ ‹D›.strftime('%A %B %d')
        ¦ re.sub(r'\s+', '_', ‹S›) ¦ re.sub(r'(\w)(\d)', r'\2\\1\1', ‹S›) ¦ re.sub('^.|[^a-z]$', '', ‹S›) ¦ re.search(r'(\d+)(\.\d+)?', ‹S›).group(2)
        ¦ {0: 'zero', 1: 'one', 5: None}.get(‹I›, ‹S›) ¦ ‹S› or ‹S›""",
    "B": r"""‹I› < ‹I› ¦ ‹I› <= ‹I› < ‹I› ¦ ‹I› == ‹F› ¦ ‹F› > ‹F› ¦ ‹F› != ‹F› ¦ ‹F› >= 1 ¦ ‹S› < ‹S› ¦ ‹S› == ‹S› ¦ ‹S› == ‹I› ¦ ‹D› < ‹D› ¦ ‹W› >= ‹W› ¦ ‹P› > ‹P›
        ¦ not ‹S› ¦ not ‹F› ¦ bool(‹L›) ¦ bool(‹P›) ¦ ‹B› and ‹B› ¦ ‹B› or ‹B› ¦ ‹B› & ‹B› ¦ ‹B› is True ¦ i is None ¦ s is not None ¦ ‹S› in ‹S› ¦ ‹S› in ‹L› ¦ ‹I› in (1, 2, 5)
        ¦ ‹F› in [0, 1.5] ¦ ‹S› not in {'a', '', None} ¦ ‹S›.isdigit() ¦ ‹S›.isalpha() ¦ ‹S›.isalnum() ¦ ‹S›.isspace() ¦ ‹S›.islower() ¦ ‹S›.isupper()
        ¦ ‹S›.startswith(‹S›) ¦ ‹S›.endswith(('c', '2')) ¦ math.isnan(‹F›) ¦ math.isfinite(‹F›) ¦ isinstance(‹I›, int) ¦ (‹I›, ‹S›) < (‹I›, ‹S›)
        ¦ re.fullmatch(r'[+-]?\d+|a', ‹S›) is not None ¦ bool(re.match('a.*$', ‹S›, re.I)) ¦ any(c.isdigit() for c in ‹S›)""",
    "L": r"""‹S›.split() ¦ ‹S›.split(‹S›) ¦ ‹S›.split(None, 1) ¦ ‹S›.rsplit(',', 1) ¦ list(‹S›) ¦ ‹L›[‹I›:‹I›] ¦ ‹L›[::-1] ¦ sorted(‹L›)
        ¦ [p.upper() for p in ‹L› if p] ¦ [p + t for p in ‹L›] ¦ re.findall('[a-z]+', ‹S›) ¦ re.split(r'\W', ‹S›)""",
    "D": """‹D› + ‹P› ¦ ‹D› - ‹P› ¦ ‹W›.date() ¦ ‹D›.replace(day=‹I›) ¦ date(2023, ‹I›, 29) ¦ date.fromisoformat(‹S›)""",
    "W": """‹W› + ‹P› ¦ ‹W›.replace(minute=0, second=0, microsecond=0) ¦ ‹W›.replace(hour=‹I›, microsecond=0) ¦ ‹W›.replace(year=2023)
        ¦ datetime.fromtimestamp(‹I›) ¦ datetime.fromtimestamp(‹F›) ¦ datetime.strptime(‹S›, '%Y-%m-%d') ¦ datetime.strptime(‹S›, '%y%m%d%H')""",
    "P": """‹W› - ‹W› ¦ ‹D› - ‹D› ¦ timedelta(days=‹I›) ¦ timedelta(minutes=‹I›, hours=1) ¦ abs(‹P›) ¦ ‹P› * ‹I› ¦ ‹P› // 7""",
}
LEAVES = {
    "I": ["i", "i", "j", "j", "0", "2", "-1", "3"],
    "F": ["x", "x", "x", "0.5", "-2.0", "(j / 8)"],
    "S": ["s", "s", "s", "t", "t", "'a'", "','", "''"],
    "B": ["b"],
    "L": ["s.split()", "t.split(',')"],
    "D": ["d", "d", "date(2024, 1, 31)"],
    "W": ["w"],
    "P": ["timedelta(hours=j)", "(w - datetime(2024, 1, 1))"],
}
RESULT_TYPES = {
    "I": "bigint",
    "F": "double",
    "S": "string",
    "B": "boolean",
    "L": "array<string>",
    "D": "date",
    "W": "timestamp",
}
ERRORS = ["ZeroDivisionError", "ValueError", "TypeError", "AttributeError", "IndexError", "KeyError", "OverflowError"]


def rows(rng, types, count):
    return [tuple(None if rng.random() < 0.06 else rng.choice(VALUES[kind]) for kind in types) for _ in range(count)]


def expression(rng, kind, depth):
    if depth <= 0:
        return rng.choice(LEAVES[kind])
    form = rng.choice([*FORMS[kind].split("¦"), f"‹{kind}› if ‹B› else ‹{kind}›"]).strip()
    return f"({re.sub('‹(.)›', lambda hole: f'({expression(rng, hole[1], depth - rng.choice([1, 2, 2]))})', form)})"


def random_function(rng):
    """The source of `f`, which may raise, and of `g`, which names the exception instead; and the type of `f`."""
    kind = rng.choice("IIFFSSSBBLDW")
    body = f"value = {expression(rng, kind, 2)}\n"
    if rng.random() < 0.4:
        body += f"if {expression(rng, 'B', 1)}:\n    value = {expression(rng, kind, 2)}\n"
    parameters = ", ".join(PARAMETERS)
    shown = "'|'.join(value)" if kind == "L" else "str(value)"
    handlers = "".join(f"    except {error}:\n        return '{error}'\n" for error in ERRORS)
    raising = f"def f({parameters}):\n{textwrap.indent(body, ' ' * 4)}    return value\n"
    naming = f"def g({parameters}):\n    try:\n{textwrap.indent(body, ' ' * 8)}        return {shown}\n{handlers}"
    return f"import math, re\nfrom datetime import date, datetime, timedelta\n{raising}{naming}", RESULT_TYPES[kind]
