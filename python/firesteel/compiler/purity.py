"""Proves that a function has no side effects, and reads nothing but its arguments and constants."""

import builtins
import calendar
import collections
import datetime
import decimal
import dis
import enum
import functools
import importlib
import os
import re
import types
from typing import Any

from firesteel.compiler.tracing import Unsupported

MODULES = {"base64", "binascii", "bisect", "collections", "datetime", "decimal", "difflib", "fractions", "functools"}
MODULES |= {"hashlib", "html", "ipaddress", "itertools", "json", "json.decoder", "math", "re", "statistics", "string"}
MODULES |= {"textwrap", "unicodedata", "urllib", "urllib.parse", "zlib", "zoneinfo", "calendar"}
_BUILTINS = re.findall(
    r"\w+",
    """abs all any ascii bin bool bytearray bytes chr dict divmod enumerate filter float format frozenset hex
    int isinstance iter len list map max min next oct ord pow range repr reversed round set slice sorted str
    sum tuple type zip""",
)
_PURE_BUILTINS = {id(getattr(builtins, name)) for name in _BUILTINS}
_IMPURE_NAMES = {
    "now",
    "utcnow",
    "today",
    "getcontext",
    "setcontext",
    "samples",
    "kde_random",
    "main",
    "prcal",
    "prmonth",
}
_IMPURE_NAMES |= {"prweek", "pryear", "setfirstweekday", "reset_tzpath"}
MUTATORS = {"add", "append", "clear", "difference_update", "discard", "extend", "insert", "insort", "insort_left"}
MUTATORS |= {"insort_right", "intersection_update", "move_to_end", "pop", "popitem", "remove", "reverse", "setdefault"}
MUTATORS |= {"sort", "symmetric_difference_update", "update"}
_SCALARS = {type(None), bool, int, float, str, bytes, range, decimal.Decimal, re.Pattern, re.RegexFlag}
_SCALARS |= {datetime.date, datetime.datetime, datetime.time, datetime.timedelta, datetime.timezone}
CALENDAR_NAMES = (calendar.month_name, calendar.month_abbr, calendar.day_name, calendar.day_abbr)
_WRITES = {"STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR", "LOAD_BUILD_CLASS"}


def is_from_library(value: Any) -> bool:
    return (getattr(value, "__module__", None) or "").lstrip("_") in MODULES or value is os.path.basename


def _has_methods(kind: type) -> bool:
    own = [member for member in vars(kind).values() if hasattr(member, "__get__")]
    functions = [getattr(member, "__func__", getattr(member, "fget", member)) for member in own]
    return any(
        isinstance(function, types.FunctionType)
        and function.__module__ != "enum"
        and function.__name__ != "__annotate__"
        for function in functions
    )


def is_row_class(value: Any) -> bool:
    return isinstance(value, type) and (value.__module__, value.__name__) == ("pyspark.sql.types", "Row")


def place_of(code: types.CodeType, offset: int) -> str:
    lines = [line for start, _, line in code.co_lines() if start <= offset and line]
    return f"{os.path.basename(code.co_filename)}:{lines[-1] if lines else code.co_firstlineno}: "


def _mutates(instruction: dis.Instruction) -> bool:
    name = instruction.opname
    is_in_place = name.startswith("INPLACE_") or (name == "BINARY_OP" and instruction.argrepr.endswith("="))
    return is_in_place or name in ("STORE_SUBSCR", "DELETE_SUBSCR", "STORE_SLICE")


class _Proof:
    def __init__(self) -> None:
        self.seen: dict[int, Any] = {}
        self.modules: list[types.ModuleType] = []
        self.holds_mutable = self.mutates = False

    def is_pure(self, value: Any) -> bool:
        kind = type(value)
        if kind in _SCALARS or id(value) in _PURE_BUILTINS or is_row_class(value) or id(value) in self.seen:
            return True
        self.seen[id(value)] = value
        if kind in (list, set, dict, collections.OrderedDict, frozenset) or isinstance(value, tuple):
            self.holds_mutable |= isinstance(value, list | set | dict)
            members = [*value, *value.values()] if isinstance(value, dict) else value
            return (
                kind is tuple or not isinstance(value, tuple) or hasattr(value, "_fields") or is_row_class(kind)
            ) and all(map(self.is_pure, members))
        if value is os.path.splitext or any(value is names for names in CALENDAR_NAMES):
            return True
        if kind is types.ModuleType:
            self.modules.append(value)
            return value.__name__ in MODULES
        if isinstance(value, enum.Enum):
            return self.is_pure(value.value) and not _has_methods(kind)
        if isinstance(value, type) and not is_from_library(value) and value.__module__ != "builtins":
            members = [member for name, member in vars(value).items() if not name.startswith("_")]
            is_namespace = value.__bases__ == (object,) and kind is type
            return (
                (is_namespace or issubclass(value, enum.Enum))
                and not _has_methods(value)
                and self.is_pure(tuple(members))
            )
        if kind is functools.partial:
            return self.is_pure((value.func, value.args, tuple(value.keywords.values())))
        if getattr(kind, "holds_constant_value", False):
            return self.is_pure(value.value)
        if kind is types.FunctionType and not is_from_library(value):
            self.check_function(value)
            return True
        return self.is_pure_routine(value)

    def is_pure_routine(self, value: Any) -> bool:
        if not isinstance(value, type | types.FunctionType | types.BuiltinFunctionType | types.MethodDescriptorType):
            return is_from_library(type(value)) and is_from_library(getattr(value, "__wrapped__", None))
        self.mutates |= value.__name__ in MUTATORS
        if value.__name__ in _IMPURE_NAMES:
            return False
        if isinstance(value, type) and issubclass(value, Exception):
            return value.__module__ == "builtins" or is_from_library(value)
        owner = getattr(value, "__objclass__", getattr(value, "__self__", None))
        return is_from_library(value) or (
            owner is not None and not isinstance(owner, types.ModuleType) and self.is_pure(owner)
        )

    def check_function(self, function: types.FunctionType) -> None:
        code = function.__code__
        captured = dict(zip(code.co_freevars, (cell.cell_contents for cell in function.__closure__ or ()), strict=True))
        if not self.is_pure((function.__defaults__, tuple((function.__kwdefaults__ or {}).values()))):
            raise refusal("a default argument is not a constant", code, 0)
        self.check_code(code, vars(builtins) | function.__globals__, captured)

    def objection(
        self, instruction: dis.Instruction, code: types.CodeType, names: dict[str, Any], captured: dict[str, Any]
    ) -> str:
        operation, name = instruction.opname, instruction.argval
        self.mutates |= _mutates(instruction)
        if operation in _WRITES or (operation in ("STORE_DEREF", "DELETE_DEREF") and name in code.co_freevars):
            return f"it changes `{name}`" if name else "it defines a class"
        if operation == "LOAD_GLOBAL":
            is_pure = name in names and self.is_pure(names[name])
        elif operation == "LOAD_DEREF":
            is_pure = self.is_pure(captured.get(name))
        elif operation == "IMPORT_NAME":
            is_pure = name in MODULES and self.is_pure(importlib.import_module(name))
        elif operation in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM"):
            self.mutates |= name in MUTATORS
            members = [vars(module)[name] for module in self.modules if name in vars(module)]
            members = [member for member in members if not isinstance(member, types.MethodType)]  # as `calendar` has
            is_pure = name not in _IMPURE_NAMES and not name.startswith("_") and all(map(self.is_pure, members))
        else:
            is_pure = True
        return "" if is_pure else f"it uses `{name}`, which may have side effects or change"

    def check_code(self, code: types.CodeType, names: dict[str, Any], captured: dict[str, Any]) -> None:
        instructions = list(dis.get_instructions(code))
        for position, instruction in enumerate(instructions):
            chain = [later.argval for later in instructions[position : position + 3]]
            if chain in (["os", "path", "basename"], ["os", "path", "splitext"]) and names.get("os") is os:
                continue  # the only pure corner of that module
            if objection := self.objection(instruction, code, names, captured):
                raise refusal(objection, code, instruction.offset)
        for constant in code.co_consts:
            if isinstance(constant, types.CodeType):
                self.check_code(constant, names, captured)


def refusal(message: str, code: types.CodeType, offset: int) -> Unsupported:
    error = Unsupported(message)
    error.place = place_of(code, offset)
    return error


def check(function: Any) -> bool:
    """Raises `Unsupported`, or tells whether the function could still change a collection that it captured."""
    proof = _Proof()
    if not proof.is_pure(function):
        raise Unsupported(f"it is a {type(function).__name__}, which may have side effects")
    return proof.holds_mutable and proof.mutates
