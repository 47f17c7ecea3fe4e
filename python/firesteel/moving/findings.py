"""Finds what Firesteel does not support in Python and SQL source, without running it."""

import ast
import re
from collections.abc import Iterator

from firesteel import classic_support
from firesteel.moving import engine_facts

Finding = tuple[int, str]
"""A line, and a message."""

_NO_STREAMING, _NO_JVM = "streaming is not supported", "it needs a JVM"
_MODULES = {
    **dict.fromkeys(["pyspark.ml", "pyspark.mllib"], "MLlib is not supported"),
    **dict.fromkeys(["pyspark.streaming", "pyspark.sql.streaming"], _NO_STREAMING),
    **dict.fromkeys(["py4j.java_gateway", "graphframes", "awsglue", "pydeequ", "sparknlp", "sedona"], _NO_JVM),
    "pyspark.pandas": "the pandas API on Spark is not supported",
    "pyspark.sql.datasource": "Python data sources are not supported",
    "pyspark.sql.avro": "Avro is not supported",
    "pyspark.sql.protobuf": "Protocol Buffers are not supported",
}
# Names that little but Spark has.
_ATTRIBUTES = {
    **dict.fromkeys(["readStream", "writeStream", "applyInPandasWithState"], _NO_STREAMING),
    **dict.fromkeys(["transformWithState", "transformWithStateInPandas"], _NO_STREAMING),
    **dict.fromkeys(["registerJavaFunction", "registerJavaUDAF", "_jc"], _NO_JVM),
    "pandas_api": _MODULES["pyspark.pandas"],
}
_SIGNS_OF_CLASSIC = {"sc", "sparkContext", "rdd", "parallelize", "textFile"}
_SQL_CALLS = {"sql", "expr", "selectExpr", "where", "filter"}
_SQL_NOISE = re.compile(r"--[^\n]*|/\*.*?\*/|'(?:\\.|[^'\\])*'|\"(?:\\.|[^\"\\])*\"|`[^`]*`", re.DOTALL)


def in_sql(text: str, first_line: int = 1) -> Iterator[Finding]:
    code = _SQL_NOISE.sub(lambda noise: "\n" * noise[0].count("\n") + " ", text)
    for match in re.finditer(r"\b(\w+)\s*\(|\bUSING\s+(orc|avro|jdbc|xml|hive|iceberg|hudi)\b", code, re.IGNORECASE):
        if match[2] or match[1].lower() in engine_facts.missing_functions():
            what = f"format `{match[2]}`" if match[2] else f"function `{match[1]}`"
            yield first_line + code.count("\n", 0, match.start()), f"the {what} is not supported"


def _module_problem(name: str) -> str | None:
    return next((why for module, why in _MODULES.items() if f"{name}.".startswith(f"{module}.")), None)


def _chain(node: ast.expr) -> list[str]:
    """The names in `a.b(x).c`, from the left."""
    names = []
    while isinstance(node, ast.Attribute | ast.Call):
        if isinstance(node, ast.Attribute):
            names.append(node.attr)
        node = node.value if isinstance(node, ast.Attribute) else node.func
    return [node.id if isinstance(node, ast.Name) else "", *reversed(names)]


def _constant(node: ast.expr) -> str:
    return str(node.value) if isinstance(node, ast.Constant) else ""


def _formats(call: ast.Call, method: str) -> list[str]:
    """Those that a call on a reader or writer names."""
    named = [keyword.value for keyword in call.keywords if keyword.arg == "format"]
    given = list(map(_constant, [*named, *(call.args[:1] if method == "format" else [])]))
    return [*filter(None, given), *([method] if method in ("orc", "jdbc", "xml") else [])]


class _Module:
    def __init__(self, tree: ast.Module) -> None:
        self.nodes = list(ast.walk(tree))
        self.imported: dict[str, str] = {}
        self.starred: list[str] = []
        self.inner = {id(node.value) for node in self.nodes if isinstance(node, ast.Attribute)}

    def in_import(self, node: ast.Import | ast.ImportFrom) -> Iterator[Finding]:
        prefix = f"{'.' * node.level}{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            if alias.name == "*":
                self.starred.append(prefix[:-1])
            elif prefix or alias.asname:
                self.imported[alias.asname or alias.name] = prefix + alias.name
            if problem := _module_problem(prefix + alias.name):
                yield node.lineno, f"`{prefix}{alias.name}`: {problem}"

    def full_name(self, node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self.full_name(node.value)}.{node.attr}"
        return self.imported.get(node.id, node.id) if isinstance(node, ast.Name) else "?"

    def in_attribute(self, node: ast.Attribute) -> Iterator[Finding]:
        line = node.end_lineno or node.lineno
        if node.attr in _ATTRIBUTES:
            yield line, f"`{node.attr}`: {_ATTRIBUTES[node.attr]}"
        is_distinctive = not re.fullmatch("[a-z]+", node.attr)
        for owner, refused in classic_support.REFUSED.items():
            if node.attr in refused and (is_distinctive or _SIGNS_OF_CLASSIC & set(_chain(node))):
                yield line, f"`{owner}.{node.attr}` is not supported. {refused[node.attr]}"
        _, through_jvm, rest = self.full_name(node).partition("._jvm.")
        is_provided = any(rest.startswith(name) or name.startswith(rest) for name in classic_support.JAVA_CLASSES)
        if through_jvm and id(node) not in self.inner and not is_provided:
            yield line, f"`_jvm.{rest}` is not supported. {classic_support.java_advice(rest)}"

    def in_call(self, node: ast.Call) -> Iterator[Finding]:
        name, line = self.full_name(node.func), node.func.end_lineno or node.lineno
        module, _, last = name.rpartition(".")
        if problem := _module_problem(name):
            yield line, f"`{name}`: {problem}"
        if (
            "pyspark.sql.functions" in ([module] if module else self.starred)
            and last in engine_facts.missing_functions()
        ):
            yield line, f"the function `{last}` is not supported"
        for source in _formats(node, last) if {"read", "write"} & set(_chain(node.func)[1:-1]) else ():
            if source.lower() not in engine_facts.FORMATS:
                yield line, f"the format `{source}` is not supported"
        setting = list(map(_constant, node.args))
        if last in ("config", "set") and len(setting) == 2 and engine_facts.refuses_setting(*setting):
            yield line, f"the setting {'='.join(setting)} is not supported"
        for argument in node.args if last in _SQL_CALLS else ():
            for part in argument.values if isinstance(argument, ast.JoinedStr) else [argument]:
                yield from in_sql(_constant(part), part.lineno)

    def findings(self) -> Iterator[Finding]:
        for node in self.nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                yield from self.in_import(node)
        for node in self.nodes:
            if isinstance(node, ast.Attribute):
                yield from self.in_attribute(node)
            elif isinstance(node, ast.Call):
                yield from self.in_call(node)


def in_python(source: str | bytes) -> Iterator[Finding]:
    return _Module(ast.parse(source)).findings()
