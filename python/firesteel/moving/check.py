"""`firesteel check`."""

import argparse
import json
import os
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from firesteel.moving import findings

_SUFFIXES = (".py", ".ipynb", ".sql")


def _files(root: Path) -> Iterator[Path]:
    if not root.is_dir():
        yield root
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "site-packages")
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(_SUFFIXES))


def _in_notebook(text: str) -> Iterator[tuple[str, str]]:
    lines: list[str] = []
    places = []
    for number, cell in enumerate(json.loads(text)["cells"], 1):
        source = "".join(cell["source"]) if cell["cell_type"] == "code" else ""
        if re.match(r"%%?sql\b", source):
            yield from ((f"cell {number}:{line}", message) for line, message in findings.in_sql(source))
        elif not source.startswith("%%"):
            own = re.sub(r"(?m)^([ \t]*)[%!][\w/.].*", r"\1pass", source).split("\n")
            lines += own
            places += [f"cell {number}:{line}" for line in range(1, len(own) + 1)]
    yield from ((places[line - 1], message) for line, message in sorted(set(findings.in_python("\n".join(lines)))))


def _in_file(path: Path) -> list[tuple[str, str]]:
    if path.suffix == ".ipynb":
        return list(_in_notebook(path.read_text("utf-8")))
    found = findings.in_sql(path.read_text("utf-8")) if path.suffix == ".sql" else findings.in_python(path.read_bytes())
    return [(str(line), message) for line, message in sorted(set(found))]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="firesteel check",
        description="Lists what Firesteel does not support in scripts, notebooks and SQL files. Runs none of them.",
        epilog="The exit status is 1 if there is a finding, and 2 if a file could not be read.",
    )
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path, help="a file or a folder")
    warnings.simplefilter("ignore")  # those of the parser
    status = 0
    for path in (file for root in parser.parse_args(arguments).paths for file in _files(root)):
        try:
            for place, message in _in_file(path):
                print(f"{path}:{place}: {message}")
                status = max(status, 1)
        except (OSError, SyntaxError, ValueError, KeyError, TypeError, RecursionError) as error:
            print(f"{path}: cannot be checked: {type(error).__name__}: {error}", file=sys.stderr)
            status = 2
    sys.exit(status)
