"""`str`, f-strings, `format` and `%`."""

import re
import string
from datetime import date, datetime
from typing import Any

from firesteel.compiler import numbers, times
from firesteel.compiler.tracing import LONG_MAX, Raised, Sym, Unsupported, Unsure, cast, decide, emit, kind_of, within
from firesteel.compiler.values import expect_constant, is_constant, refuse, run_constant, settled

_SPECIFICATION = re.compile(r"(?:(.)?([<>]))?(\+)?(0)?(\d*)(,)?(?:\.(\d+))?([dfsxXb%]?)", re.ASCII)
_CONVERSION = re.compile(r"%(?:\((\w+)\))?([-+0]?)(\d*)(\.\d+)?(.?)", re.ASCII | re.DOTALL)


def concatenate(parts: list[Any]) -> Any:
    parts = [part for part in parts if isinstance(part, Sym) or part]
    if is_constant(tuple(parts)):
        return "".join(parts)
    return parts[0] if len(parts) == 1 else emit(str, "concat", *parts)


def to_text(value: Any) -> Any:
    value = settled(value)
    if is_constant(value):
        return run_constant(str, value)
    if isinstance(value, Raised):
        raise Unsure
    kind = kind_of(value)
    if kind is str:
        return value
    if kind in (int, date):
        return cast(value, str)
    if kind is bool:
        return str(decide(value))
    if kind is datetime:
        return times.iso_text(value, " ")
    return emit(str, "py:repr", value) if kind is float else refuse("`str`", value)


def _number_text(value: Sym, precision: str | None, style: str) -> Any:
    if style in ("f", "%"):
        number = numbers.arithmetic("*", numbers.as_float(value), 100) if style == "%" else numbers.as_float(value)
        return concatenate([emit(str, "py:fixed", number, int(precision or 6)), style.strip("f")])
    if precision is None and style in ("x", "X", "b") and value.kind is int:
        digits = emit(str, "bin" if style == "b" else "hex", within(value, 0, LONG_MAX))
        return emit(str, "py:lower", digits) if style == "x" else digits
    if precision is None and style == "" and value.kind is float:
        return to_text(value)
    if precision is None and style in ("", "d") and value.kind in (int, bool):
        return to_text(numbers.as_int(value))
    return refuse("this format", value)


def format_value(value: Any, specification: Any = "") -> Any:
    value = settled(value)
    expect_constant(specification)
    if is_constant(value):
        return run_constant(format, value, specification)
    if specification == "":
        return to_text(value)
    if kind_of(value) in (date, datetime):
        return times.strftime(value, specification)
    match = _SPECIFICATION.fullmatch(specification)
    if not match or (match[4] and (match[2] or match[6])) or (match[6] and match[8] in ("x", "X", "b")):
        raise Unsupported(f"it uses the format `{specification}`")
    fill, align, sign, zero, width, commas, precision, style = match.groups()
    if kind_of(value) is str and style in ("", "s") and not (sign or zero or commas):
        text = emit(str, "py:slice", value, 0, int(precision)) if precision else value
    elif kind_of(value) in (bool, int, float):
        text = _number_text(value, precision, style)
        text = emit(str, "py:thousands", text) if commas else text
        text = concatenate(["+", text]) if sign and not decide(emit(bool, "startswith", text, "-")) else text
    else:
        refuse(f"the format `{specification}`", value)
    if not width:
        return text
    if zero:
        return emit(str, "py:zfill", text, int(width))
    is_left = align == "<" if align else kind_of(value) is str
    return emit(str, "py:ljust" if is_left else "py:rjust", text, int(width), fill or " ")


def format_method(template: Any, /, *args: Any, **keywords: Any) -> Any:
    expect_constant(template)
    fields = run_constant(lambda: list(string.Formatter().parse(template)))
    names = [name for _, name, _, _ in fields if name is not None]
    values = {str(position): value for position, value in enumerate(args)} | keywords
    if "" in names and any(map(str.isdigit, names)):
        raise Unsure
    parts, position = [], 0
    for text, name, specification, conversion in fields:
        parts.append(text)
        if name is None:
            continue
        key, position = (name, position) if name else (str(position), position + 1)
        if key not in values or conversion not in (None, "s") or "{" in specification:
            raise Unsupported(f"it uses the field `{{{name}}}` in `format`")
        parts.append(format_value(to_text(values[key]) if conversion else values[key], specification))
    return concatenate(parts)


def _convert(value: Any, flag: str, width: str, precision: str, style: str) -> Any:
    value = settled(value)
    if is_constant(value):
        return run_constant(str.__mod__, f"%{flag}{width}{precision}{style}", (value,))
    align = "<" if flag == "-" else ">"
    if style == "s":
        return format_value(to_text(value), f"{align}{width}{precision}" if width or precision else "")
    if style not in ("d", "i", "f") or (precision and style != "f") or kind_of(value) is str:
        refuse(f"`%{style}`", value)
    number = value if style == "f" else numbers.to_int(value)
    return format_value(number, f"{flag.replace('-', '<')}{width}{precision}{style.replace('i', 'd')}")


def interpolate(template: str, values: Any) -> Any:
    waiting = list(values) if isinstance(values, tuple) else [] if isinstance(values, dict) else [values]
    parts, done = [], 0
    for match in _CONVERSION.finditer(template):
        parts.append(template[done : match.start()])
        done = match.end()
        key, flag, width, precision, style = match.groups("")
        if match[0] == "%%":
            parts.append("%")
        elif key in values if isinstance(values, dict) else waiting and not key:
            parts.append(_convert(values[key] if key else waiting.pop(0), flag, width, precision, style))
        else:
            raise Unsure
    if waiting:
        raise Unsure
    return concatenate([*parts, template[done:]])
