"""The methods of `str`, and digests."""

import base64
import functools
import hashlib
import os
import zlib
from collections.abc import Callable
from typing import Any

from firesteel.compiler import formats, numbers, sequences
from firesteel.compiler.tracing import LONG_MAX, Raised, Sym, Unsure, decide, emit, emit_int, kind_of, require, within
from firesteel.compiler.values import Object, Routine, expect, expect_constant, refuse, run_constant, settled


def _plain(kind: type, name: str) -> Callable[[Any], Sym]:
    return lambda text: emit(kind, f"py:{name}", text)


def _strip(name: str, text: Any, characters: Any = None, /) -> Sym:
    if characters is None:
        return emit(str, f"py:{name}", text)
    expect(str, characters)
    return emit(str, f"py:{name}", text, characters)


def _require_some(text: Any) -> None:
    """Python has rules of its own for an empty pattern."""
    expect(str, text)
    require(emit(bool, "<", "", text) if isinstance(text, Sym) else text != "")


def _has_end(name: str, text: Any, parts: Any, /) -> Any:
    if not isinstance(parts, tuple):
        expect(str, parts)
        return emit(bool, name, text, parts)
    return sequences.any_of([_has_end(name, text, settled(part)) for part in parts])


def _search(name: str, text: Any, part: Any, /) -> Sym:
    expect(str, part)
    return emit(int, f"py:{name}", text, part)


def _index(name: str, text: Any, part: Any, /) -> Sym:
    position = _search(name, text, part)
    if decide(emit(bool, "<", position, 0)):
        raise Raised(ValueError)
    return position


def _split(name: str, text: Any, /, sep: Any = None, maxsplit: Any = -1) -> Sym:
    expect(str, text)
    expect(int, maxsplit)
    if sep is not None:
        _require_some(sep)
    elif name == "rsplit":
        refuse("`rsplit` without a separator", text)
    return emit(list, f"py:{name}", text, maxsplit, *([] if sep is None else [sep]), element=str)


def _partition(name: str, text: Any, separator: Any, /) -> tuple[Any, Any, Any]:
    parts = _split(name, text, separator, 1)
    if separator is None:
        raise Unsure
    if not decide(emit(bool, "contains", text, separator)):
        return (text, "", "") if name == "split" else ("", "", text)
    return sequences.element_at(parts, 0), separator, sequences.element_at(parts, 1)


def _replace(text: Any, old: Any, new: Any, count: Any = None, /) -> Any:
    expect(str, new)
    _require_some(old)
    if count is None:
        return emit(str, "replace", text, old, new)
    return _join(new, _split("split", text, old, count))


def _join(separator: Any, parts: Any, /) -> Any:
    parts = sequences.elements(parts)
    if isinstance(parts, Sym):
        return emit(str, "array_join", parts, separator) if parts.element is str else refuse("`join`", parts)
    if any(part is None for part in parts):
        raise Raised(TypeError)
    expect(str, *parts)
    return formats.concatenate([piece for part in parts for piece in (separator, part)][1:])


def _justify(name: str, text: Any, width: Any, fill: Any = " ", /) -> Sym:
    expect_constant(fill)
    expect(str, fill)
    require(len(fill) == 1)
    return emit(str, f"py:{name}", text, numbers.as_int(width), fill)


def _remove_prefix(text: Any, prefix: Any, /) -> Any:
    if not decide(_has_end("startswith", text, prefix)):
        return text
    return emit(str, "py:slice", text, emit_int("length", prefix), LONG_MAX)


def _remove_suffix(text: Any, suffix: Any, /) -> Any:
    if not decide(_has_end("endswith", text, suffix)):
        return text
    return emit(str, "py:slice", text, 0, numbers.arithmetic("-", emit_int("length", text), emit_int("length", suffix)))


def _ascii(text: Any) -> Any:
    require(emit(bool, "py:isascii", text))
    return text


def _ord(character: Sym, /) -> Sym:
    expect(str, character)
    require(emit(bool, "=", sequences.length(character), 1))
    return emit_int("ascii", _ascii(character))


def _translate(text: Any, table: Any, /) -> Sym:
    expect_constant(table)
    if not isinstance(table, dict) or not all(type(key) is int and 0 < key < 0xD800 for key in table):
        refuse("this `translate`", text)
    results = {
        chr(key): run_constant(chr(key).translate, table)
        for key in sorted(table, key=lambda key: table[key] is None or table[key] == "")
    }
    if any(len(result) > 1 or result == "\0" for result in results.values()):
        refuse("this `translate`", text)
    return emit(str, "translate", text, "".join(results), "".join(results.values()))


def _split_lines(text: Any) -> Any:
    require(emit(bool, "rlike", text, r"\A[^\x0b-\x0d\x1c-\x1e\x{85}\x{2028}\x{2029}]+\z"))
    return _split("split", _remove_suffix(text, "\n"), "\n")


def _of_bytes(kind: type, function: str) -> Callable[[Any], Sym]:
    return lambda data, /: emit(kind, function, data) if kind_of(data) is bytes else refuse(f"`{function}`", data)


def _base64(data: Any, /) -> Object:
    text = emit(str, "replace", _of_bytes(str, "base64")(data), "\r\n", "")
    return Object(
        "bytes",
        decode=Routine(lambda encoding="utf-8": text if encoding in ("utf-8", "ascii") else refuse("`decode`", data)),
    )


def _encode(text: Any, encoding: Any = "utf-8") -> Sym:
    expect_constant(encoding)
    return Sym(bytes, text.column) if encoding in ("utf-8", "utf8", "UTF-8") else refuse("this encoding", text)


def _digest(function: str, *parameters: int) -> Callable[[Any], Object]:
    def start(data: Any, /) -> Object:
        expect(bytes, data)
        return Object("a hash", hexdigest=Routine(lambda: emit(str, function, data, *parameters)))

    return start


def _variants(method: Callable[..., Any], *names: str) -> dict[str, Callable[..., Any]]:
    return {name: functools.partial(method, name) for name in names}


METHODS: dict[str, Callable[..., Any]] = {
    **{name: _plain(str, name) for name in ("lower", "upper", "title", "capitalize", "swapcase")},
    **{
        name: _plain(bool, name)
        for name in ("isdigit", "isalpha", "isalnum", "isspace", "islower", "isupper", "isascii")
    },
    **{name: _plain(bool, "isdigit") for name in ("isdecimal", "isnumeric")},
    **_variants(_strip, "strip", "lstrip", "rstrip"),
    **_variants(_has_end, "startswith", "endswith"),
    **_variants(_search, "find", "rfind", "count"),
    **_variants(_split, "split", "rsplit"),
    **_variants(_justify, "ljust", "rjust"),
    "index": functools.partial(_index, "find"),
    "rindex": functools.partial(_index, "rfind"),
    "partition": functools.partial(_partition, "split"),
    "rpartition": functools.partial(_partition, "rsplit"),
    "zfill": lambda text, width, /: emit(str, "py:zfill", text, numbers.as_int(width)),
    "replace": _replace,
    "join": _join,
    "format": formats.format_method,
    "removeprefix": _remove_prefix,
    "removesuffix": _remove_suffix,
    "encode": _encode,
    "translate": _translate,
    "splitlines": _split_lines,
    "casefold": lambda text: emit(str, "py:lower", _ascii(text)),
}
FUNCTIONS: dict[Any, Callable[..., Any]] = {
    ord: _ord,
    hex: lambda number, /: formats.concatenate(["0x", formats.format_value(numbers.as_int(number), "x")]),
    base64.b64encode: _base64,
    zlib.crc32: _of_bytes(int, "crc32"),
    os.path.basename: lambda path: _partition("rsplit", path, "/")[2],
    chr: lambda code, /: emit(str, "chr", within(numbers.as_int(code), 0, 127)),
    hashlib.md5: _digest("md5"),
    hashlib.sha1: _digest("sha1"),
    hashlib.sha256: _digest("sha2", 256),
    hashlib.sha512: _digest("sha2", 512),
}
