"""`re`, for the patterns that mean the same in Java's syntax, which the engine's functions take."""

import functools
import importlib
import re
import sys
from collections.abc import Callable
from typing import Any

from firesteel.compiler.tracing import Sym, Unsupported, Unsure, decide, emit, require
from firesteel.compiler.values import Entries, Object, Routine, expect, expect_constant, run_constant

_parser: Any = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")

_CATEGORIES = {"DIGIT": "0-9", "WORD": "0-9A-Za-z_", "SPACE": r"\x09-\x0d\x1c-\x20"}
_CATEGORIES |= {"NOT_DIGIT": r"\x00-\x2f\x3a-\x7f", "NOT_SPACE": r"\x00-\x08\x0e-\x1b\x21-\x7f"}
_CATEGORIES |= {"NOT_WORD": r"\x00-\x2f\x3a-\x40\x5b-\x5e\x60\x7b-\x7f"}
_FLAGS = re.IGNORECASE | re.MULTILINE | re.DOTALL | re.VERBOSE | re.UNICODE
_REPLACEMENT = re.compile(r"\\(?:([1-9])(?!\d)|g<(\w+)>|(.?))|(.)", re.DOTALL)


class Pattern:
    def __init__(self, pattern: Any, flags: Any = 0) -> None:
        expect_constant(pattern, flags)
        self.compiled: re.Pattern[str] = run_constant(re.compile, pattern, flags)
        self.flags = self.compiled.flags
        if self.flags & ~_FLAGS.value:
            raise self._refusal()
        self.needs_ascii = bool(self.flags & re.IGNORECASE)
        self.optional_groups: dict[int, bool] = {}
        """Whether each can also be empty."""
        tree = _parser.parse(self.compiled.pattern, self.flags)
        self.shortest, self.longest = tree.getwidth()
        self.java = f"(?{'i' * self.needs_ascii}:{self._sequence(tree, False, False)})"

    def _refusal(self) -> Unsupported:
        return Unsupported(f"the pattern `{self.compiled.pattern!s}` is not simple enough")

    def _character(self, code: int) -> str:
        if 0xD800 <= code <= 0xDFFF or (code > 0x7F and self.flags & re.IGNORECASE):
            raise self._refusal()
        return f"\\x{{{code:x}}}"

    def _member(self, kind: str, value: Any) -> str:
        if kind == "CATEGORY":
            self.needs_ascii = True
            return _CATEGORIES[str(value).removeprefix("CATEGORY_")]
        return "^" if kind == "NEGATE" else "-".join(map(self._character, value if kind == "RANGE" else [value]))

    def _anchor(self, name: str) -> str:
        anchors = {"AT_BEGINNING_STRING": r"\A", "AT_END_STRING": r"\z", "AT_BOUNDARY": r"\b"}
        if self.flags & re.MULTILINE:
            anchors |= {"AT_BEGINNING": r"(?<![^\n])", "AT_END": r"(?![^\n])"}
        else:
            anchors |= {"AT_BEGINNING": r"\A", "AT_END": r"(?=\n?\z)"}
        self.needs_ascii |= name == "AT_BOUNDARY"
        if name not in anchors:
            raise self._refusal()
        return anchors[name]

    def _item(self, kind: str, value: Any, is_optional: bool, repeats: bool) -> str:
        if kind == "LITERAL":
            return self._character(value)
        if kind == "NOT_LITERAL":
            return f"[^{self._character(value)}]"
        if kind == "ANY":
            return "(?s:.)" if self.flags & re.DOTALL else r"[^\n]"
        if kind == "IN":
            return f"[{''.join(self._member(str(member), detail) for member, detail in value)}]"
        if kind == "AT":
            return self._anchor(str(value))
        if kind == "BRANCH":
            return f"(?:{'|'.join(self._sequence(branch, True, repeats) for branch in value[1])})"
        if kind == "SUBPATTERN" and not value[1] and not value[2]:
            if value[0] and (is_optional or repeats):
                # Engines differ in what a repeated group keeps, so it is never read.
                self.optional_groups[value[0]] = repeats or value[3].getwidth()[0] == 0
            return f"({'' if value[0] else '?:'}{self._sequence(value[3], is_optional, repeats)})"
        if kind in ("MAX_REPEAT", "MIN_REPEAT") and (value[2].getwidth()[0] > 0 or value[1] == 1):
            low, high, body = value
            inner = self._sequence(body, is_optional or low == 0, repeats or high > 1)
            return f"(?:{inner}){{{low},{'' if high == _parser.MAXREPEAT else high}}}{'?' * (kind == 'MIN_REPEAT')}"
        if kind in ("ASSERT", "ASSERT_NOT"):
            return f"(?{'<' * (value[0] < 0)}{'=' if kind == 'ASSERT' else '!'}{self._sequence(value[1], True, True)})"
        raise self._refusal()

    def _sequence(self, items: Any, is_optional: bool, repeats: bool) -> str:
        return "".join(self._item(str(kind), value, is_optional, repeats) for kind, value in items)

    def check(self, text: Any) -> None:
        expect(str, text)
        if self.needs_ascii:
            require(emit(bool, "py:isascii", text))

    def group_number(self, name: Any) -> int:
        expect_constant(name)
        number = self.compiled.groupindex.get(name, name)
        if type(number) is not int or not 0 <= number <= self.compiled.groups:
            raise Unsure
        if self.optional_groups.get(number):
            raise self._refusal()
        return number

    def find(self, text: Any, template: str) -> Object | None:
        """`template` anchors the pattern."""
        self.check(text)
        java = template.format(self.java)
        if not decide(emit(bool, "rlike", text, java)):
            return None

        def one(name: Any) -> Sym | None:
            number = self.group_number(name)
            value = emit(str, "regexp_extract", text, java, number)
            return None if number in self.optional_groups and decide(emit(bool, "=", value, "")) else value

        def group(*names: Any) -> Any:
            return tuple(map(one, names)) if len(names) > 1 else one(names[0] if names else 0)

        groups = Routine(lambda: tuple(map(one, range(1, self.compiled.groups + 1))))
        named = Routine(lambda: Entries((name, one(name)) for name in self.compiled.groupindex))
        return Object("a match", group=Routine(group), __getitem__=Routine(one), groups=groups, groupdict=named)

    def _repeatedly(self, kind: type, function: str, text: Any, *more: Any) -> Sym:
        self.check(text)
        # After an empty match Python looks for a longer one at the same place, and Java does not.
        if self.shortest == 0 and (self.longest > 0 or function != "regexp_replace"):
            raise self._refusal()
        return emit(kind, function, text, self.java, *more, element=str)

    def _replacement_part(self, match: re.Match[str]) -> str:
        digit, name, escape, character = match.groups()
        if digit or name:
            return f"${self.group_number(int(digit or name) if digit or name.isdecimal() else name)}"
        if character is None and escape not in ("n", "t", "\\"):
            raise Unsupported(f"it uses `{match[0]}` in a replacement")
        return "\\" + (character or {"n": "\n", "t": "\t"}.get(escape, escape))

    def sub(self, repl: Any, string: Any) -> Sym:
        expect_constant(repl)
        expect(str, repl)
        return self._repeatedly(str, "regexp_replace", string, _REPLACEMENT.sub(self._replacement_part, repl))

    def findall(self, string: Any) -> Sym:
        if self.compiled.groups > 1:
            raise self._refusal()
        return self._repeatedly(list, "regexp_extract_all", string, self.group_number(self.compiled.groups))

    def split(self, string: Any) -> Sym:
        if self.compiled.groups > 0:
            raise self._refusal()
        return self._repeatedly(list, "split", string, -1)


def _find(template: str, pattern: Any, string: Any, *, flags: Any = 0) -> Object | None:
    return Pattern(pattern, flags).find(string, template)


def _with_flags(template: str) -> Callable[..., Any]:
    return lambda pattern, string, flags=0: _find(template, pattern, string, flags=flags)


_ANCHORS = {"search": "{}", "match": r"\A{}", "fullmatch": r"\A{}\z"}
METHODS: dict[str, Callable[..., Any]] = {
    **{name: functools.partial(_find, template) for name, template in _ANCHORS.items()},
    "sub": lambda pattern, repl, string, *, flags=0: Pattern(pattern, flags).sub(repl, string),
    "findall": lambda pattern, string, *, flags=0: Pattern(pattern, flags).findall(string),
    "split": lambda pattern, string, *, flags=0: Pattern(pattern, flags).split(string),
}
FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{getattr(re, name): method for name, method in METHODS.items()},
    **{getattr(re, name): _with_flags(template) for name, template in _ANCHORS.items()},
}
