"""Makes a workload for every engine from one SQL text, in which `{name}` stands for the table `name.parquet`."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench.workload import APIS, Api, Rows, Workload

Form = str | Callable[[Any, Path], Any]
"""SQL, or a function of the session and the folder that returns the engine's lazy frame."""
TABLE = re.compile(r"\{([a-z_]+)\}")


def select(*expressions: str) -> str:
    """Names each column, since Polars and DataFusion refuse two with one name."""
    return "SELECT " + ", ".join(f"{expression} AS c{n}" for n, expression in enumerate(expressions))


def scan(pl: Any, folder: Path, table: str) -> Any:
    return pl.scan_parquet(folder / f"{table}.parquet")


def build(api: Api, form: Form, session: Any, folder: Path) -> Any:
    """Opens the tables too, so that listing files and reading footers is on every engine's clock."""
    if callable(form):
        return form(session, folder)
    paths = {table: folder / f"{table}.parquet" for table in TABLE.findall(form)}
    if api == "pyspark":
        return session.sql(TABLE.sub(lambda table: f"parquet.`{paths[table[1]]}`", form))
    if api == "duckdb":
        globs = {table: path / "*.parquet" if path.is_dir() else path for table, path in paths.items()}
        return session.sql(TABLE.sub(lambda table: f"read_parquet('{globs[table[1]]}')", form))
    text = TABLE.sub(r"\1", form)
    if api == "polars":
        return session.SQLContext({table: scan(session, folder, table) for table in paths}).execute(text)
    for table, path in paths.items():
        session.deregister_table(table)
        session.register_parquet(table, str(path))
    return session.sql(text)


def fetch(api: Api, frame: Any) -> Rows:
    if api == "pyspark":
        return list(frame.collect())
    if api == "duckdb":
        return list(frame.fetchall())
    if api == "polars":
        return list(frame.collect(engine="streaming").rows())
    return [row for batch in frame.collect() for row in zip(*(c.to_pylist() for c in batch.columns), strict=True)]


def from_forms(
    name: str, action: Callable[[Api, Form, Any, Path], Any], form: Form, overrides: dict[str, Form | None]
) -> Workload:
    """`overrides` are by API, or by engine among those that take PySpark."""
    forms: dict[str, Form | None] = {**dict.fromkeys(APIS, form), **overrides}
    apis: dict[str, Api] = {api: api for api in APIS}
    return Workload(
        name, {who: partial(action, apis.get(who, "pyspark"), own) if own else None for who, own in forms.items()}
    )


def _answer(api: Api, form: Form, session: Any, folder: Path) -> Rows:
    return fetch(api, build(api, form, session, folder))


def query(name: str, form: Form, **overrides: Form | None) -> Workload:
    return from_forms(name, _answer, form, overrides)
