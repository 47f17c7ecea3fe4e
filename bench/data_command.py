"""The command line of a module that generates data."""

import argparse
from collections.abc import Callable
from pathlib import Path


def generate(module: str, description: str | None, scale_help: str, write: Callable[[Path, float], None]) -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {module}", description=description)
    parser.add_argument("folder", type=Path, help="a new or empty one")
    parser.add_argument("--scale", type=float, default=1.0, help=scale_help)
    arguments = parser.parse_args()
    if any(arguments.folder.glob("*")):
        parser.error(f"{arguments.folder} is not empty")
    write(arguments.folder, arguments.scale)
