"""Runs CPython's bytecode, of versions 3.10 to 3.14, on symbolic values."""

import builtins
import copy
import dis
import functools
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any

from firesteel.compiler import calls, formats, loops, numbers, operators, purity, sequences
from firesteel.compiler.tracing import Raised, Sym, Unsupported, Unsure, count_instruction, kind_of, path
from firesteel.compiler.values import (
    Cell,
    Closure,
    Entries,
    Items,
    Tally,
    expect_constant,
    is_constant,
    refuse,
    run_constant,
    settled,
)

_MINOR = sys.version_info.minor
_NULL, _UNBOUND = object(), object()
_IGNORED = {"NOP", "RESUME", "PRECALL", "EXTENDED_ARG", "COPY_FREE_VARS", "NOT_TAKEN", "GEN_START"}
_OLD_OPERATORS = {"ADD": "+", "SUBTRACT": "-", "MULTIPLY": "*", "TRUE_DIVIDE": "/", "FLOOR_DIVIDE": "//", "MODULO": "%"}
_OLD_OPERATORS |= {"POWER": "**", "AND": "&", "OR": "|", "XOR": "^", "LSHIFT": "<<", "RSHIFT": ">>", "SUBSCR": "[]"}
_FUNCTION_PARTS = {8: "cells", 4: "", 2: "keyword_defaults", 1: "defaults"}
_OLD_SHUFFLES = {
    "DUP_TOP": (0, 0),
    "DUP_TOP_TWO": (0, 1, 0, 1),
    "ROT_TWO": (1, 0),
    "ROT_THREE": (2, 0, 1),
    "ROT_FOUR": (3, 0, 1, 2),
}


@functools.lru_cache(maxsize=256)
def _listing(code: types.CodeType) -> tuple[list[dis.Instruction], dict[int, int], list[Any]]:
    instructions = list(dis.get_instructions(code))
    positions = {instruction.offset: position for position, instruction in enumerate(instructions)}
    return instructions, positions, getattr(dis.Bytecode(code), "exception_entries", [])


class Frame:
    """An instruction's method has its name in lower case."""

    def __init__(self, closure: Closure, variables: dict[str, Any]) -> None:
        self.code, self.namespace, self.variables = closure.code, closure.namespace, variables
        self.instructions, self.positions, self.handlers = _listing(self.code)
        # Not by `handlers`: from 3.12 on, generators and comprehensions have some of their own.
        path().search.catches |= any(step.opname in ("SETUP_FINALLY", "PUSH_EXC_INFO") for step in self.instructions)
        self.stack: list[Any] = []
        self.try_blocks: list[tuple[int, int]] = []
        self.keyword_names: tuple[str, ...] = ()
        self.yielded = Items(is_lazy=True)
        self.next = self.loop_stack_depth = 0
        self.result: Any = loops.RUNNING
        variables.update(zip(self.code.co_freevars, closure.cells, strict=True))
        for name in self.code.co_cellvars if _MINOR == 10 else ():
            self._make_cell(name)

    def run(self, until: int = -1) -> None:
        while self.result is loops.RUNNING and self.next != until:
            self.current = self.instructions[self.next]
            self.next += 1
            if until >= 0 and len(self.stack) < self.loop_stack_depth and not self._only_returns():
                raise purity.refusal("it breaks out of a loop over a column", self.code, self.current.offset)
            try:
                count_instruction()
                self._step(self.current.opname, self.current.argval)
            except Raised as raised:
                if until >= 0 and not self._is_handled_in_loop():
                    raise
                self._handle(raised)
            except Unsupported as error:
                error.place = error.place or purity.place_of(self.code, self.current.offset)
                raise

    def _only_returns(self) -> bool:
        """A `return` in a loop drops the iterator first, as `break` does."""
        operations = [instruction.opname for instruction in self.instructions[self.next - 1 : self.next + 1]]
        return operations[0].startswith("RETURN") or operations in (
            ["LOAD_CONST", "RETURN_VALUE"],
            ["LOAD_SMALL_INT", "RETURN_VALUE"],
        )

    def _step(self, name: str, argument: Any) -> None:
        name = name.replace("_BORROW", "").replace("_FORWARD_IF", "_IF").replace("_BACKWARD_IF", "_IF")
        family, _, old_operator = name.partition("_")
        method = getattr(self, f"_{name.lower()}", None)
        if method:
            method(argument)
        elif family in ("BINARY", "INPLACE") and old_operator in _OLD_OPERATORS:
            self._operate(_OLD_OPERATORS[old_operator] + "=" * (family == "INPLACE"))
        elif name in _OLD_SHUFFLES:
            top = self._pop_many(max(_OLD_SHUFFLES[name]) + 1)
            self.stack += [top[position] for position in _OLD_SHUFFLES[name]]
        elif name not in _IGNORED:
            raise Unsupported(f"it uses a construct that the compiler does not know ({name})")

    def _pop(self) -> Any:
        return settled(self.stack.pop())

    def _pop_many(self, count: int) -> list[Any]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def _replace_top(self, function: Callable[..., Any], count: int = 1) -> None:
        self.stack.append(function(*map(settled, self._pop_many(count))))

    # Exceptions. The stack holds a `Raised` for the exception and for its class.

    def _handler(self) -> Any:
        return next((entry for entry in self.handlers if entry.start <= self.current.offset < entry.end), None)

    def _is_handled_in_loop(self) -> bool:
        entry = self._handler()
        depth = self.try_blocks[-1][1] if self.try_blocks else entry.depth if entry else -1
        return bool(depth >= self.loop_stack_depth)

    def _handle(self, raised: Raised) -> None:
        entry = self._handler()
        if self.try_blocks:
            target, depth = self.try_blocks.pop()
            self.stack[depth:] = [None] * 4 + [raised] * 2
        elif entry:
            target = entry.target
            self.stack[entry.depth :] = [None] * entry.lasti + [raised]
        else:
            raise raised
        self._jump_forward(target)

    def _setup_finally(self, target: int) -> None:
        self.try_blocks.append((target, len(self.stack)))

    def _pop_block(self, _: None) -> None:
        self.try_blocks.pop()

    def _push_exc_info(self, _: None) -> None:
        self.stack.insert(-1, None)

    def _check_exc_match(self, _: None) -> None:
        kinds = self.stack.pop()
        self.stack.append(run_constant(issubclass, self.stack[-1].kind, kinds))

    def _jump_if_not_exc_match(self, target: int) -> None:
        self._check_exc_match(None)
        self._pop_jump_if_false(target)
        self.stack.pop()

    def _pop_except(self, _: None) -> None:
        self._pop_many(3 if _MINOR == 10 else 1)

    def _reraise(self, _: Any) -> None:
        raised = self.stack[-1]
        raise Raised(raised.kind) if isinstance(raised, Raised) else Unsure

    def _raise_varargs(self, count: int) -> None:
        error = self.stack[-count] if count else None
        kind = error if isinstance(error, type) else type(error)
        raise Raised(kind) if issubclass(kind, Exception) and kind is not Raised else Unsure

    def _load_assertion_error(self, _: None) -> None:
        self.stack.append(AssertionError)

    def _load_common_constant(self, _: Any) -> None:
        """The others let 3.14 inline `any` and its kin. It calls them as before if they seem to be redefined."""
        self.stack.append({0: AssertionError, 1: NotImplementedError}.get(self.current.arg or 0, _NULL))

    # Variables and the stack.

    def _load_const(self, value: Any) -> None:
        self.stack.append(value)

    _load_small_int = _load_const

    def _load(self, value: Any) -> None:
        if value is loops.FROM_LOOP:
            raise Unsupported(
                "its loop over a column carries a variable from one round to the next, or out of the loop"
            )
        if value is _UNBOUND:
            raise Unsure
        if isinstance(value, Tally):
            value.is_read = True
        self.stack.append(value)

    def _load_fast(self, name: str) -> None:
        self._load(self.variables.get(name, _UNBOUND))

    _load_fast_check = _load_closure = _load_fast

    def _load_fast_and_clear(self, name: str) -> None:
        self.stack.append(self.variables.pop(name, _UNBOUND))

    def _storable(self) -> Any:
        if getattr(self.stack[-1], "is_lazy", False):
            raise Unsupported("it keeps a generator in a variable")
        return self.stack.pop()

    def _store_fast(self, name: str) -> None:
        self.variables[name] = self._storable()

    def _delete_fast(self, name: str) -> None:
        self.variables.pop(name, None)

    def _load_fast_load_fast(self, names: tuple[str, str]) -> None:
        self._load_fast(names[0])
        self._load_fast(names[1])

    def _store_fast_load_fast(self, names: tuple[str, str]) -> None:
        self._store_fast(names[0])
        self._load_fast(names[1])

    def _store_fast_store_fast(self, names: tuple[str, str]) -> None:
        self._store_fast(names[0])
        self._store_fast(names[1])

    def _make_cell(self, name: str) -> None:
        self.variables[name] = Cell(self.variables.get(name, _UNBOUND), path().loop_depth)

    def _load_deref(self, name: str) -> None:
        self._load(self.variables[name].contents)

    def _store_deref(self, name: str) -> None:
        if self.variables[name].loop_depth < path().loop_depth:
            raise Unsupported(f"its loop over a column changes `{name}`, which an inner function reads")
        self.variables[name].contents = self._storable()

    def _push_null(self, _: None) -> None:
        self.stack.append(_NULL)

    def _pushes_null(self, since_minor: int) -> bool:
        return since_minor <= _MINOR and bool((self.current.arg or 0) & 1)

    def _load_global(self, name: str) -> None:
        self.stack += [_NULL] * self._pushes_null(11)
        self._load(self.namespace.get(name, getattr(builtins, name, _UNBOUND)))

    def _load_attr(self, name: str) -> None:
        value = calls.attribute(self.stack.pop(), name)
        self.stack += [_NULL, value] if self.current.opname == "LOAD_METHOD" or self._pushes_null(12) else [value]

    _load_method = _load_attr

    def _import_name(self, name: str) -> None:
        level, members = self._pop_many(2)
        self.stack.append(run_constant(__import__, name, None, None, members, level))

    def _import_from(self, name: str) -> None:
        self.stack.append(calls.attribute(self.stack[-1], name))

    def _pop_top(self, _: None) -> None:
        self.stack.pop()

    _pop_iter = _pop_top

    def _copy(self, depth: int) -> None:
        self.stack.append(self.stack[-depth])

    def _swap(self, depth: int) -> None:
        self.stack[-1], self.stack[-depth] = self.stack[-depth], self.stack[-1]

    def _rot_n(self, count: int) -> None:
        self.stack.insert(len(self.stack) - count, self.stack.pop())

    # Operators.

    def _operate(self, symbol: str) -> None:
        if symbol.endswith("=") and isinstance(self.stack[-2], list | dict | set):
            more = self._pop()
            calls.call(calls.attribute(self.stack[-1], "extend" if symbol == "+=" else "update"), [more], {})
        elif symbol == "[]":
            self._replace_top(sequences.subscript, 2)
        elif symbol.rstrip("=") in operators.BINARY:
            self._replace_top(functools.partial(operators.binary, symbol.rstrip("=")), 2)
        else:
            raise Unsupported(f"it uses `{symbol}`")

    def _binary_op(self, _: int) -> None:
        self._operate(self.current.argrepr)

    def _binary_slice(self, _: None) -> None:
        self._build_slice(2)
        self._operate("[]")

    def _compare_op(self, symbol: str) -> None:
        self._replace_top(functools.partial(operators.compare, symbol), 2)

    def _is_op(self, inverts: int) -> None:
        self._replace_top(operators.is_same, 2)
        if inverts:
            self._unary_not(None)

    def _contains_op(self, inverts: int) -> None:
        self._replace_top(lambda key, collection: sequences.contains(collection, key), 2)
        if inverts:
            self._unary_not(None)

    def _to_bool(self, _: None) -> None:
        self._replace_top(operators.truth)

    def _unary_not(self, _: None) -> None:
        self._replace_top(lambda value: operators.negation(operators.truth(value)))

    def _unary_negative(self, _: None) -> None:
        self._replace_top(
            lambda value: (
                run_constant(lambda: -value)
                if is_constant(value)
                else numbers.negative(value)
                if kind_of(value) in (bool, int, float)
                else refuse("`-`", value)
            )
        )

    def _unary_invert(self, _: None) -> None:
        self._replace_top(lambda value: operators.binary("^", value, -1))

    def _call_intrinsic_1(self, _: int) -> None:
        if self.current.argrepr == "INTRINSIC_STOPITERATION_ERROR":
            raise Unsure
        if self.current.argrepr != "INTRINSIC_LIST_TO_TUPLE":
            raise Unsupported("it uses a construct that the compiler does not know")
        self._list_to_tuple(None)

    def _convert_value(self, _: Any) -> None:
        convert = [lambda value: value, str, repr, ascii][(self.current.arg or 0) & 3]
        self._replace_top(lambda value: value if not (self.current.arg or 0) & 3 else calls.call(convert, [value], {}))

    def _format_value(self, _: Any) -> None:
        specification = self._pop() if (self.current.arg or 0) & 4 else ""
        self._convert_value(None)
        self._replace_top(lambda value: formats.format_value(value, specification))

    def _format_simple(self, _: None) -> None:
        self._replace_top(formats.format_value)

    def _format_with_spec(self, _: None) -> None:
        self._replace_top(formats.format_value, 2)

    # Collections.

    def _build_string(self, count: int) -> None:
        self._replace_top(lambda *parts: formats.concatenate(list(parts)), count)

    def _build_tuple(self, count: int) -> None:
        self.stack.append(tuple(self._pop_many(count)))

    def _build_list(self, count: int) -> None:
        self.stack.append(Items(self._pop_many(count)))

    def _build_slice(self, count: int) -> None:
        self._replace_top(slice, count)

    def _build_set(self, count: int) -> None:
        members = tuple(self._pop_many(count))
        expect_constant(members)
        self.stack.append(run_constant(set, members))

    def _set_update(self, depth: int) -> None:
        members = self._pop()
        expect_constant(members)
        run_constant(self.stack[-depth].update, members)

    def _push_entries(self, keys: Any, values: list[Any]) -> None:
        expect_constant(tuple(keys))
        self.stack.append(Entries(zip(keys, values, strict=True)))

    def _build_map(self, count: int) -> None:
        items = self._pop_many(2 * count)
        self._push_entries(items[::2], items[1::2])

    def _build_const_key_map(self, count: int) -> None:
        self._push_entries(self.stack.pop(), self._pop_many(count))

    def _put(self, table: Any, key: Any, value: Any) -> None:
        if not isinstance(table, Entries) or table.loop_depth < path().loop_depth:
            raise Unsupported("it changes a collection that is not a dict of its own")
        expect_constant(key)
        run_constant(table.__setitem__, key, value)

    def _store_subscr(self, _: None) -> None:
        value, table, key = self._pop_many(3)
        self._put(table, settled(key), value)

    def _map_add(self, depth: int) -> None:
        key, value = self._pop_many(2)
        self._put(self.stack[-depth], settled(key), value)

    def _dict_update(self, depth: int) -> None:
        more = self._pop()
        for key, value in more.items() if isinstance(more, dict) else refuse("`**`", more):
            self._put(self.stack[-depth], key, value)

    def _list_append(self, depth: int) -> None:
        item = self.stack.pop()
        self.stack[-depth].add(item)

    def _list_extend(self, depth: int) -> None:
        more = self._pop()
        calls.call(calls.attribute(self.stack[-depth], "extend"), [more], {})

    def _list_to_tuple(self, _: None) -> None:
        self._replace_top(tuple)

    def _unpack_sequence(self, count: int) -> None:
        self.stack += sequences.unpack(self.stack.pop(), count)[::-1]

    def _unpack_ex(self, counts: int) -> None:
        self.stack += sequences.unpack_with_rest(self.stack.pop(), counts & 0xFF, counts >> 8)[::-1]

    # Jumps and loops.

    def _jump_forward(self, target: int) -> None:
        self.next = self.positions[target]

    _jump_absolute = _jump_backward = _jump_backward_no_interrupt = _jump_forward

    def _jump_if(self, condition: bool, target: int) -> None:
        if condition:
            self._jump_forward(target)

    def _pop_jump_if_true(self, target: int) -> None:
        self._jump_if(operators.holds(self.stack.pop()), target)

    def _pop_jump_if_false(self, target: int) -> None:
        self._jump_if(not operators.holds(self.stack.pop()), target)

    def _pop_jump_if_none(self, target: int) -> None:
        self._jump_if(self._pop() is None, target)

    def _pop_jump_if_not_none(self, target: int) -> None:
        self._jump_if(self._pop() is not None, target)

    def _jump_if_true_or_pop(self, target: int, wanted: bool = True) -> None:
        if operators.holds(self.stack[-1]) == wanted:
            self._jump_forward(target)
        else:
            self.stack.pop()

    def _jump_if_false_or_pop(self, target: int) -> None:
        self._jump_if_true_or_pop(target, False)

    def _get_iter(self, _: None) -> None:
        self._replace_top(sequences.iterable)

    def _for_iter(self, target: int) -> None:
        source = sequences.iterable(self.stack[-1])
        if isinstance(source, Sym):
            self._loop_over_column(source, target)
        else:
            iterator = self.stack[-1] = run_constant(iter, source)
            item = run_constant(next, iterator, _UNBOUND)
            if item is not _UNBOUND:
                self.stack.append(item)
                return
        self.stack[-1:] = [None, None] if _MINOR >= 12 else []
        self._jump_forward(target)

    def _end_for(self, _: None) -> None:
        self._pop_many(2 if _MINOR == 12 else 1)

    def _loop_over_column(self, array: Sym, end: int) -> None:
        head = self.next - 1
        while self.instructions[head - 1].opname == "EXTENDED_ARG":
            head -= 1
        stored: list[str] = []
        for instruction in self.instructions[self.next : self.positions[end]]:
            if instruction.opname.startswith("STORE_FAST"):
                names = instruction.argval if isinstance(instruction.argval, tuple) else [instruction.argval]
                stored += names[: instruction.opname.count("STORE")]

        def one_round(element: Sym, variables: dict[str, Any]) -> Any:
            frame = copy.copy(self)
            frame.stack, frame.variables, frame.try_blocks = [*self.stack, element], variables, list(self.try_blocks)
            frame.loop_stack_depth = len(self.stack)
            frame.run(until=head)
            return frame.result

        self.result = loops.run(array, self.variables, stored, one_round)

    # Functions.

    def _return_value(self, _: None) -> None:
        self.result = self.stack.pop()

    def _return_const(self, value: Any) -> None:
        self.result = value

    def _return_generator(self, _: None) -> None:
        self.stack.append(None)

    def _yield_value(self, _: Any) -> None:
        self.yielded.add(self.stack.pop())
        self.stack.append(None)

    def _make_function(self, flags: int | None) -> None:
        self._pop_many(_MINOR == 10)
        self.stack.append(Closure(self.stack.pop(), self.namespace))
        for flag in _FUNCTION_PARTS:
            if (flags or 0) & flag:
                self._set_function_attribute(flag)

    def _set_function_attribute(self, flag: int) -> None:
        value = self.stack.pop(-2)
        if _FUNCTION_PARTS.get(flag):
            setattr(self.stack[-1], _FUNCTION_PARTS[flag], value)

    def _invoke(self, count: int, slots: int, names: tuple[str, ...] = ()) -> None:
        """Below the arguments lie the function and, in either order, perhaps a NULL."""
        function, *args = [value for value in self._pop_many(count + slots) if value is not _NULL]
        split = len(args) - len(names)
        self.stack.append(calls.call(settled(function), args[:split], dict(zip(names, args[split:], strict=True))))

    def _kw_names(self, _: Any) -> None:
        self.keyword_names = self.code.co_consts[self.current.arg or 0]

    def _call(self, count: int) -> None:
        names, self.keyword_names = self.keyword_names, ()
        self._invoke(count, 2, names)

    _call_method = _call

    def _call_kw(self, count: int) -> None:
        self._invoke(count, 2, self.stack.pop())

    def _call_function(self, count: int) -> None:
        self._invoke(count, 1)

    def _call_function_kw(self, count: int) -> None:
        self._invoke(count, 1, self.stack.pop())


def _bind(closure: Closure, args: list[Any], keywords: dict[str, Any]) -> dict[str, Any]:
    cells = tuple(types.CellType() for _ in closure.cells)
    shell = types.FunctionType(closure.code, {}, None, closure.defaults, cells)
    shell.__kwdefaults__ = closure.keyword_defaults
    signature = inspect.signature(shell)
    bound = run_constant(signature.bind, *args, **keywords)
    bound.apply_defaults()
    # `inspect` renames the parameter of a comprehension.
    return {
        name.replace("implicit0", ".0"): Entries(value)
        if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
        else value
        for name, value in bound.arguments.items()
    }


def run(closure: Closure, args: list[Any], keywords: dict[str, Any]) -> Any:
    frame = Frame(closure, _bind(closure, args, keywords))
    if not closure.code.co_flags & inspect.CO_GENERATOR:
        frame.run()
        return frame.result
    try:
        frame.run()
    except Raised:
        raise Unsure from None  # whoever reads the generator may stop before this
    return frame.yielded
