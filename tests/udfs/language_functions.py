"""Functions that use each construct of the language that the compiler knows. All of them must compile."""

import base64
import bisect
import calendar
import enum
import functools
import math
import os
import re
import zlib
from datetime import date, datetime, timedelta, timezone
from decimal import ROUND_HALF_UP, Decimal

CORPUS = []


def takes(arguments, result):
    def register(function):
        CORPUS.append((function, arguments.split(), result))
        return function

    return register


@takes("bigint bigint", "string")
def nested_handlers(a, b):
    note = "none"
    try:
        try:
            note = str(a // b)
        except TypeError as error:  # noqa: F841
            note = "type"
        finally:
            note += "!"
        if a > 100:
            raise KeyError(a)
    except (ZeroDivisionError, LookupError):
        note += "?"
    else:
        note += "."
    return note


@takes("bigint", "bigint")
def assertion(n):
    try:
        assert n > 0, "not positive"
    except AssertionError:
        return -n
    return n**2 >> 1 | 1


def scaled(value, factor=2, *more, offset=0, **rest):
    return value * factor + offset + len(more) + rest.get("extra", 0)


TRIPLED = functools.partial(scaled, factor=3)


@takes("double", "double")
def helpers_and_closures(x):
    def shifted(by=1.5):
        return x + by

    return scaled(shifted(), 4, None, offset=1, extra=2) + TRIPLED(x) + (lambda y: -y)(shifted(by=x))


@takes("string", "string")
def imports_inside(text):
    import re as patterns
    from math import floor

    found = patterns.match(r"(?P<word>[a-z]+)(-\d+)?$", text.strip(), patterns.I)
    return f"{found['word']!s:>8}|{found.group(2)}|{floor(len(text) / 2):03d}" if found else None


@takes("string", "array<bigint>")
def loop_with_handler(text):
    numbers = []
    for part in text.split(","):
        if not part:
            continue
        try:
            numbers.append(int(part) * 2)
        except ValueError:
            numbers.append(-1)
    return numbers


@takes("array<string> string", "string")
def lists_of_a_column(words, wanted):
    if wanted in words or all(len(word) > 3 for word in words):
        return "+".join(sorted(words, reverse=True)[1:-1])
    return max(words) + "".join(map(str.upper, filter(str.isalpha, words)))


@takes("array<double>", "double")
def sum_of_floats(values):
    return sum(value * 0.1 for value in values) + 0.0


@takes("int", "struct<name:string,size:int,half:double>")
def local_collections(n):
    row = {"name": ["zero", "one", "two"][n % 3], "size": {1: 10, 2: None, 3: 30}.get(n, 0)}
    row["half"] = n / 2 if n in range(-5, 50) or n in {100, 200, 300} else None
    return row


@takes("int", "int")
def bounded_loops(n):
    count = position = 0
    while position < 3:
        position += 1
        if n % (position + 1) == 0:
            count += position
    for low, high in [(0, 5), (10, 20)]:
        if low <= n <= high:
            break
    else:
        count = -count
    first, second = count, n
    first, second = second, first
    return second


@takes("string", "string")
def first_keyword(text):
    parts = [key for key in ("a", "1", " ") if key in text]
    parts += ["end"]
    return next((part for part in parts if part != "a"), None)


@takes("struct<x:double,label:string>", "string")
def struct_argument(point):
    return "%-6s|%+.1f|%d%%" % (point.label, point["x"], point[0]) if isinstance(point.x, float) else "none"


@takes("decimal(12,2)", "double")
def decimal_argument(price):
    return float(price) if price and Decimal("0.5") < price < 1000 else 0.0


@takes("timestamp", "string")
def times(at):
    later = at + timedelta(hours=1.5) - timedelta(days=at.day, minutes=at.second)
    return f"{later:%a %d %b %y %I%p} {later.isoformat()} {at.isocalendar()[1]} {at.timestamp()} {(at - later).seconds}"


@takes("string", "timestamp")
def parsed_time(text):
    try:
        return datetime.strptime(text, "%d %b %Y %H:%M:%S.%f")
    except ValueError:
        return datetime.fromisoformat(text)


@takes("date int", "date")
def moved_date(day, n):
    return max(day.replace(day=1) + timedelta(weeks=n), date(2000, 1, 1)) if n else date(day.year, 12, 31)


@takes("string", "array<string>")
def regex_lists(text):
    return re.findall(r"\b(\w)\w*", text) if "a" in text else re.split(r"[,;]\s*", re.sub(r"(\d)-", r"<\1>$", text))


@takes("double", "bigint")
def wrong_types(x):
    if not math.isfinite(x):
        return "text"
    return x if x < 0 else x > 5 if x < 10 else math.ceil(x)


@takes("bigint", "smallint")
def wrapped_result(n):
    return n * 1000


@takes("string", "string")
def tallies(text):
    vowels, kept, codes = 0, ">", []
    for character in text.casefold():
        if character == "@":
            return "address"
        if character in "aeiou":
            vowels += 1
        else:
            kept += chr(ord(character) ^ 1)
            codes.append(ord(character))
    return f"{vowels} {kept} {sum(codes)} {len(set(text))} {''.join(sorted(set(text)))}"


@takes("array<double>", "double")
def running_total(values):
    total = 0
    for value in values:
        total += value / 3
    return total + max(values)


@takes("map<string,int> string", "int")
def map_argument(counts, key):
    return counts.get(key, -1) if not counts or key in counts else counts["a"]


@takes("int", "string")
def in_utc(seconds):
    at = datetime.fromtimestamp(seconds, tz=timezone.utc)
    return f"{at.isoformat()} {at.hour} {at.date().timetuple().tm_yday} {calendar.monthrange(at.year, at.month)[1]}"


@takes("decimal(12,2) bigint", "decimal(10,1)")
def decimal_arithmetic(price, count):
    total = price * count - Decimal("0.25") if count != 5 else price / 100 + round(price, 1)
    return total.quantize(Decimal("1"), rounding=ROUND_HALF_UP) if total > count else total + int(price) + round(price)


class Limits:
    CUTS = (0, 5, 64)


class Size(enum.Enum):
    SMALL = "S"


@takes("int", "map<string,string>")
def number_helpers(n):
    band = bisect.bisect(Limits.CUTS, n) + bisect.bisect_left(Limits.CUTS, n)
    digits = f"{n:X} {n:08b} {hex(n)} {int(f'{n:x}', 16)}" if n > 0 else f"{round(n * 5, -1)} {~n} {2 ** (-n % 70)}"
    month = calendar.month_abbr[n % 13] + str(calendar.isleap(2000 + n % 100))
    return {"band": band, "digits": digits, Size.SMALL.value: month if (n / 2).is_integer() else None}


@takes("string", "string")
def text_helpers(text):
    first, *rest = text.translate(str.maketrans("aé", "AE", ",.")).splitlines()
    marks = [str(zlib.crc32(text.encode())), base64.b64encode(text.encode()).decode(), os.path.basename(text)]
    marks.insert(0, re.sub(r"(?<!^)(?=[A-Z])", "_", first))
    marks.reverse()
    found = re.search(r"(?P<a>\d+)-(?P<b>\d+)?", text)
    return "|".join(rest + sorted(marks) + [str(len(text.encode()))]) + str(found and found.groupdict()["b"])


@takes("string string", "string")
def keyed_extremes(a, b):
    try:
        return max(a, b, key=len) + min(a.split(), default="-") + str(a.split(",").count(b) + int(b))
    except ValueError as error:
        return str(error)


@takes("date int", "string")
def twelve_hour_clock(day, n):
    at = datetime.strptime(f"{n % 14}:05 {'pm' if n % 4 else 'AM'}", "%I:%M %p")
    return f"{at} {datetime.combine(day, datetime.max.time())} {day:%-d/%-m} {day.isocalendar().week}"
