"""`datetime`, for naive values in the years 1000 to 9999."""

import _strptime  # type: ignore[import-not-found, unused-ignore]
import calendar
import collections
import functools
import re
import time
import zoneinfo
from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone
from typing import Any

from firesteel.compiler import numbers, regexes
from firesteel.compiler.tracing import (
    Raised,
    Sym,
    Unsupported,
    Unsure,
    array_literal,
    cast,
    decide,
    emit,
    emit_int,
    kind_of,
    path,
    within,
)
from firesteel.compiler.values import Object, Pending, Routine, expect, expect_constant, refuse, run_constant

SECOND, DAY = 10**6, 86_400 * 10**6
_EPOCH = date(1970, 1, 1).toordinal()
_FIRST_DAY, _LAST_DAY = date(1000, 1, 1).toordinal() - _EPOCH, date.max.toordinal() - _EPOCH
# Each field's length, and how many there are of it.
_CLOCK = {"hour": (3600 * SECOND, 24), "minute": (60 * SECOND, 60), "second": (SECOND, 60), "microsecond": (1, SECOND)}
_CALENDAR = {"year": (1000, 9999), "month": (1, 12), "day": (1, 31)}
_PRINTED = {
    "Y": "yyyy",
    "y": "yy",
    "m": "MM",
    "d": "dd",
    "j": "DDD",
    "H": "HH",
    "I": "hh",
    "M": "mm",
    "S": "ss",
    "f": "SSSSSS",
}
_PRINTED |= {"-d": "d", "-m": "M", "-H": "H", "-I": "h"}
_PRINTED_NAMES = {"B": "MMMM", "b": "MMM", "A": "EEEE", "a": "EEE", "p": "a"}
_PARSED = {"Y": "year", "m": "month", "d": "day", "H": "hour", "M": "minute", "S": "second"}


IsoCalendar = collections.namedtuple("IsoCalendar", ["year", "week", "weekday"])


def _calculate(symbol: str, left: Any, right: Any) -> Any:
    if symbol == "+" and any(type(side) is int and side == 0 for side in (left, right)):
        return right if type(left) is int and left == 0 else left
    if symbol in "+*" and not isinstance(left, Sym) and not isinstance(right, Sym):
        return left + right if symbol == "+" else left * right
    return numbers.arithmetic(symbol, left, right)


def checked(value: Sym) -> Any:
    """A day's margin keeps a timestamp within Python's years in any zone."""
    if value.kind is date:
        return within(value, _FIRST_DAY, _LAST_DAY)
    return within(value, (_FIRST_DAY + 1) * DAY, (_LAST_DAY - 1) * DAY)


def _days(value: Any) -> Any:
    if not isinstance(value, Sym):
        return value.toordinal() - _EPOCH
    return emit_int("unix_date", value if value.kind is date else cast(value, date))


def _micros(value: Any) -> Any:
    if kind_of(value) is timedelta:
        return Sym(int, value.column) if isinstance(value, Sym) else value // timedelta(microseconds=1)
    return emit(int, "unix_micros", value)


def _of_days(days: Any) -> Sym:
    return emit(date, "date_from_unix_date", within(days, _FIRST_DAY, _LAST_DAY))


def _of_micros(micros: Any) -> Any:
    return checked(emit(datetime, "timestamp_micros", micros))


def _duration(micros: Any) -> Any:
    return Sym(timedelta, micros.column) if isinstance(micros, Sym) else timedelta(microseconds=micros)


def _local_zone() -> str | None:
    """The engine's name for the zone that the C library uses, or None for UTC."""
    if time.tzname == ("UTC", "UTC") and time.timezone == 0:
        return None
    name = path().search.zone
    try:
        zone = zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        zone = None
    moments = range(0, 2**31, 2**23 * 3)
    if not zone or any(
        datetime.fromtimestamp(at, zone).replace(tzinfo=None) != datetime.fromtimestamp(at) for at in moments
    ):
        raise Unsupported(f"the process's time zone is not the IANA zone {name}")
    return name


def wall_clock(instant: Sym) -> Any:
    zone = _local_zone()
    return emit(datetime, "from_utc_timestamp", checked(instant), zone) if zone else checked(instant)


def instant(wall: Any, minds_fold: bool) -> Any:
    """A column has no `fold`. Where that counts, a time in a repeated or skipped hour is left to Python."""
    zone = _local_zone()
    return emit(datetime, "py:instant" if minds_fold else "to_utc_timestamp", wall, zone) if zone else wall


def arithmetic(symbol: str, left: Any, right: Any) -> Any:
    kinds = (kind_of(left), kind_of(right))
    if kinds[1] is not timedelta and ((kinds[0] is timedelta and symbol == "+") or (kinds[0] is int and symbol == "*")):
        left, right, kinds = right, left, kinds[::-1]
    if kinds == (date, timedelta) and symbol in "+-":
        return _of_days(
            _calculate(symbol, _days(left), attribute(right, "days") if isinstance(right, Sym) else right.days)
        )
    if kinds == (datetime, timedelta) and symbol in "+-":
        return _of_micros(_calculate(symbol, _micros(left), _micros(right)))
    if kinds == (date, date) and symbol == "-":
        return _duration(_calculate("*", _calculate("-", _days(left), _days(right)), DAY))
    if (kinds == (datetime, datetime) and symbol == "-") or (kinds == (timedelta, timedelta) and symbol in "+-%"):
        return _duration(_calculate(symbol, _micros(left), _micros(right)))
    if kinds == (timedelta, timedelta) and symbol in ("/", "//"):
        return _calculate(symbol, _micros(left), _micros(right))
    if kinds == (timedelta, int) and symbol in ("*", "//"):
        return _duration(_calculate(symbol, _micros(left), right))
    if (kinds == (timedelta, timedelta) and symbol == "*") or {date, datetime} == set(kinds):
        raise Raised(TypeError)
    return refuse(f"`{symbol}`", left, right)


def absolute(duration: Sym) -> Any:
    return _duration(numbers.absolute(_micros(duration)))


def attribute(value: Sym, name: str) -> Any:
    """None if it is no field."""
    if value.kind is timedelta:
        if name == "days":
            return _calculate("//", _micros(value), DAY)
        return _calculate("//", _calculate("%", _micros(value), DAY), SECOND) if name == "seconds" else None
    if value.kind is datetime and name == "microsecond":
        return _calculate("%", _micros(value), SECOND)
    return emit_int(name, value) if name in _CALENDAR or (value.kind is datetime and name in _CLOCK) else None


def make_date(year: Any, month: Any, day: Any) -> Sym:
    fields = zip((year, month, day), _CALENDAR.values(), strict=True)
    return emit(date, "make_date", *(within(numbers.as_int(value), *limits) for value, limits in fields))


def _clock_micros(fields: dict[str, Any]) -> Any:
    total = 0
    for name, value in fields.items():
        length, count = _CLOCK[name]
        total = _calculate("+", total, _calculate("*", within(numbers.as_int(value), 0, count - 1), length))
    return total


def make_datetime(
    year: Any, month: Any, day: Any, hour: Any = 0, minute: Any = 0, second: Any = 0, microsecond: Any = 0
) -> Any:
    clock = _clock_micros(dict(zip(_CLOCK, (hour, minute, second, microsecond), strict=True)))
    return _of_micros(_calculate("+", _calculate("*", _days(make_date(year, month, day)), DAY), clock))


def make_timedelta(
    days: Any = 0,
    seconds: Any = 0,
    microseconds: Any = 0,
    milliseconds: Any = 0,
    minutes: Any = 0,
    hours: Any = 0,
    weeks: Any = 0,
) -> Any:
    total = 0
    counts = (weeks, days, hours, minutes, seconds, milliseconds, microseconds)
    for count, length in zip(counts, (7 * DAY, DAY, 3600 * SECOND, 60 * SECOND, SECOND, 1000, 1), strict=True):
        total = _calculate("+", total, _calculate("*", numbers.as_int(count), length))
    return _duration(total)


def _replace(value: Sym, /, **fields: Any) -> Any:
    clock = list(_CLOCK) if value.kind is datetime else []
    if not fields.keys() <= {*_CALENDAR, *clock}:
        refuse(f"`replace({', '.join(fields)})`", value)
    kept = clock.copy()
    while kept and type(fields.get(kept[-1])) is int and fields[kept[-1]] == 0:
        del fields[kept.pop()]
    if kept != clock:
        value = emit(datetime, "date_trunc", kept[-1] if kept else "day", value)
    if not fields:
        return value
    parts = [fields[name] if name in fields else attribute(value, name) for name in (*_CALENDAR, *kept)]
    return (make_datetime if clock else make_date)(*parts)


def strftime(value: Any, /, format: Any) -> Sym:
    expect_constant(format)
    expect(str, format)
    is_english = calendar.month_name[10] == "October" and calendar.day_abbr[2] == "Wed"
    letters = _PRINTED | (_PRINTED_NAMES if is_english else {})
    parts = []
    for letter, text in re.findall(r"%(-?.?)|([^%]+)", format, re.DOTALL):
        if (not text and letter not in letters) or "\0" in text:
            raise Unsupported(f"it uses `%{letter}` in `strftime`")
        parts.append(text or emit(str, "date_format", value, letters[letter]))
    return emit(str, "concat", "", *parts)


def iso_text(value: Sym, /, sep: Any = "T") -> Any:
    expect_constant(sep)
    if value.kind is date:
        return cast(value, str)
    if sep not in ("T", " "):
        refuse("this separator", value)
    is_whole = decide(emit(bool, "=", attribute(value, "microsecond"), 0))
    return emit(str, "date_format", value, f"yyyy-MM-dd'{sep}'HH:mm:ss{'' if is_whole else '.SSSSSS'}")


def _parsed_fields(group: Callable[[str], Any], letters: set[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {"year": 1900, "month": 1, "day": 1}
    fields |= {name: emit(int, "py:int", group(letter)) for letter, name in _PARSED.items() if letter in letters}
    if "y" in letters:
        year = emit(int, "py:int", group("y"))
        fields["year"] = _calculate("+", year, 2000 if decide(emit(bool, "<=", year, 68)) else 1900)
    if "I" in letters:
        is_late = emit(
            bool, "=", emit(str, "py:lower", group("p")), time.strftime("%p", time.gmtime(13 * 3600)).lower()
        )
        hour = _calculate("%", emit(int, "py:int", group("I")), 12)
        fields["hour"] = _calculate("+", hour, _calculate("*", is_late, 12))
    if "f" in letters:
        fields["microsecond"] = emit(int, "py:int", emit(str, "py:ljust", group("f"), 6, "0"))
    for letter in letters & {"b", "B"}:
        names = [name.lower() for name in (calendar.month_abbr if letter == "b" else calendar.month_name)]
        fields["month"] = emit(int, "py:position", emit(str, "py:lower", group(letter)), array_literal(str, names))
    return fields


def _is_ambiguous(letters: set[str]) -> bool:
    repeats_a_field = any(len(letters & set(group)) > 1 for group in ("Yy", "mbB", "HI"))
    return repeats_a_field or ("I" in letters) != ("p" in letters) or ("d" in letters and not letters & set("Yy"))


def _strptime_of(text: Any, layout: Any, /) -> Any:
    """Takes the pattern from Python, whose versions differ in it."""
    expect_constant(layout)
    expect(str, layout)
    letters = set(re.findall("%(.?)", layout))
    if not letters <= {*_PARSED, *"yfbBIp"} or _is_ambiguous(letters):
        raise Unsupported(f"it uses `strptime` with `{layout}`")
    pattern = regexes.Pattern(run_constant(_strptime.TimeRE().pattern, layout), re.IGNORECASE)
    match = pattern.find(text, r"\A(?>{})\z")
    if match is None:
        raise Raised(ValueError)
    return make_datetime(**_parsed_fields(match.attributes["group"].run, letters))


def _from_iso(kind: type, text: Any) -> Any:
    clock = r"(?:[T ]([0-9]{2}):([0-9]{2}):([0-9]{2}))?" if kind is datetime else ""
    match = regexes.Pattern(r"([0-9]{4})-([0-9]{2})-([0-9]{2})" + clock).find(text, r"\A{}\z")
    if match is None:
        raise Unsure
    fields = [emit(int, "py:int", group) for group in match.attributes["groups"].run() if group is not None]
    return (make_datetime if kind is datetime else make_date)(*fields)


def _since_epoch(seconds: Any, /) -> Any:
    if kind_of(seconds) is not float:
        return emit(datetime, "timestamp_micros", _calculate("*", numbers.as_int(seconds), SECOND))
    whole = numbers.library_call("trunc", seconds)
    fraction = numbers.rounded(_calculate("*", _calculate("-", seconds, whole), float(SECOND)))
    return emit(datetime, "timestamp_micros", _calculate("+", _calculate("*", numbers.to_int(whole), SECOND), fraction))


def _from_timestamp(seconds: Any, /, tz: Any = None) -> Any:
    if tz is None:
        return wall_clock(_since_epoch(seconds))
    if tz is not timezone.utc:
        refuse("a time zone", seconds)
    wall = checked(_since_epoch(seconds))
    fields = {name: Pending(functools.partial(attribute, wall, name)) for name in (*_CALENDAR, *_CLOCK)}
    methods = {
        name: Routine(functools.partial(METHODS[datetime][name], wall)) for name in ("date", "strftime", "weekday")
    }
    return Object(
        "a datetime with a zone",
        isoformat=Routine(lambda: emit(str, "concat", iso_text(wall), "+00:00")),
        **fields,
        **methods,
    )


def _combine(day: Any, clock: Any, /) -> Any:
    expect(date, day)
    expect_constant(clock)
    if type(clock) is not type(datetime.min.time()) or clock.tzinfo or clock.fold:
        refuse("`combine`", clock)
    return _of_micros(
        _calculate(
            "+", _calculate("*", _days(day), DAY), _clock_micros({name: getattr(clock, name) for name in _CLOCK})
        )
    )


def _month_range(year: Any, month: Any) -> tuple[Any, Sym]:
    """Its weekday is an enum in some versions, and so is not provided."""
    first = make_date(year, month, 1)
    return Pending(lambda: refuse("the weekday of `monthrange`", first)), emit_int("day", emit(date, "last_day", first))


def _timestamp(value: Sym) -> Any:
    micros = _micros(instant(value, minds_fold=True))
    return _calculate(
        "+", _calculate("//", micros, SECOND), _calculate("/", _calculate("%", micros, SECOND), float(SECOND))
    )


def _iso_calendar(value: Sym) -> tuple[Any, ...]:
    weekday = emit_int("weekday", value)
    thursday = _of_days(_calculate("+", _calculate("-", _days(value), weekday), 3))
    return IsoCalendar(emit_int("year", thursday), emit_int("weekofyear", value), _calculate("+", weekday, 1))


_DATE_METHODS: dict[str, Callable[..., Any]] = {
    "weekday": lambda value: emit_int("weekday", value),
    "isoweekday": lambda value: _calculate("+", emit_int("weekday", value), 1),
    "toordinal": lambda value: _calculate("+", _days(value), _EPOCH),
    "isocalendar": _iso_calendar,
    "timetuple": lambda value: Object("a time tuple", tm_yday=emit_int("dayofyear", value)),
    "isoformat": lambda value: iso_text(value),
    "replace": _replace,
    "strftime": strftime,
}
_DATETIME_METHODS: dict[str, Callable[..., Any]] = {
    "isoformat": iso_text,
    "date": lambda value: cast(value, date),
    "timestamp": _timestamp,
}
METHODS: dict[type, dict[str, Callable[..., Any]]] = {
    date: _DATE_METHODS,
    datetime: _DATE_METHODS | _DATETIME_METHODS,
    timedelta: {"total_seconds": lambda value: _calculate("/", _micros(value), SECOND)},
}
FUNCTIONS: dict[Any, Callable[..., Any]] = {
    date: make_date,
    datetime: make_datetime,
    timedelta: make_timedelta,
    datetime.strptime: _strptime_of,
    datetime.fromtimestamp: _from_timestamp,
    calendar.isleap: lambda year: emit(bool, "=", _month_range(year, 2)[1], 29),
    datetime.combine: _combine,
    calendar.monthrange: _month_range,
    datetime.utcfromtimestamp: lambda seconds, /: checked(_since_epoch(seconds)),
    date.fromisoformat: lambda text, /: _from_iso(date, text),
    datetime.fromisoformat: lambda text, /: _from_iso(datetime, text),
}
