"""What the engine says that it lacks."""

import functools
import re
import subprocess

from firesteel import paths

FORMATS = {"parquet", "csv", "json", "text", "delta"}


@functools.cache
def missing_functions() -> set[str]:
    page = subprocess.check_output([paths.executable(), "functions"], text=True)
    return set(re.findall(r"`([a-z]\w+)`", page.partition("## Not supported")[2]))


@functools.cache
def refuses_setting(key: str, value: str) -> bool:
    if not re.fullmatch(r"spark\.sql\.[\w.]+=[\w.-]+", f"{key}={value}"):
        return False
    answer = subprocess.run([paths.executable(), "sql", "-e", f"SET {key}={value}"], capture_output=True, text=True)
    return "UNSUPPORTED_BY_FIRESTEEL" in answer.stderr
