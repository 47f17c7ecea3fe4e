"""Input past a limit of docs/reliability.md is refused by name, with little memory and work."""

import gzip
import resource
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conftest import BINARY, PATIENCE_SECONDS

DEEP = 200_000
IS_SANITIZED = "libasan" in subprocess.check_output(["ldd", BINARY], text=True)  # which needs all the address space


def cap():
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (2, 2))


def lying_page(path):
    """The first page claims to expand to 2 GiB."""
    pq.write_table(
        pa.table({"a": ["a" * 100]}), path, use_dictionary=False, compression="snappy", data_page_version="1.0"
    )
    contents = path.read_bytes()
    assert contents[6] == 0x15 and contents[7] >= 0x80 > contents[8]  # the size, in two bytes
    path.write_bytes(contents[:7] + b"\xfe\xff\xff\xff\x0f" + contents[9:])


def deep_schema(path):
    type_ = pa.int8()
    for _ in range(250):
        type_ = pa.struct([("a", type_)])
    pq.write_table(pa.table({"a": pa.nulls(1, type_)}), path, store_schema=False)


FILES = {
    "page.parquet": lying_page,
    "deep.parquet": deep_schema,
    "line.csv.gz": lambda path: path.write_bytes(gzip.compress(b"a" * (16 << 20)) * 256),
    "deep.json": lambda path: path.write_text('{"a":' * DEEP),
}
REFUSED = {
    "brackets": (f"SELECT {'(' * DEEP}1{')' * DEEP}", "deep"),
    "sum": (f"SELECT 1{' + 1' * DEEP}", "deep"),
    "subqueries": (f"{'SELECT * FROM (' * DEEP}SELECT 1{')' * DEEP}", "deep"),
    "type": (f"SELECT CAST(NULL AS {'ARRAY<' * DEEP}INT{'>' * DEEP})", "deep"),
    "regex": (f"SELECT 'a' RLIKE '{'(' * DEEP}'", "deep"),
    "variant": (f"SELECT parse_json(repeat('[', {DEEP}))", "MALFORMED"),
    "string": ("SELECT repeat(repeat('a', 1000000), 1000000)", "SIZE_LIMIT"),
    "array": ("SELECT sequence(1, 2000000000)", "MEMORY"),
    "page.parquet": ("SELECT * FROM 'page.parquet'", "page"),
    "deep.parquet": ("SELECT * FROM 'deep.parquet'", "deep"),
    "line.csv.gz": ("SELECT count(*) FROM 'line.csv.gz'", "MEMORY"),
    "deep.json": ("CREATE TEMP VIEW v USING json OPTIONS (path 'deep.json', mode 'FAILFAST')", "MALFORMED"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_too_much_is_refused(name, tmp_path):
    statement, cause = REFUSED[name]
    if name in FILES:
        FILES[name](tmp_path / name)
    command = [BINARY, "sql", "--threads", "2", "--memory-limit", "512m"]
    done = subprocess.run(
        command, input=statement, cwd=tmp_path, capture_output=True, text=True, preexec_fn=cap, timeout=PATIENCE_SECONDS
    )
    assert done.returncode == 1 and cause in done.stderr and "Sanitizer" not in done.stderr, done.stderr[:500]
    assert name not in FILES or name in done.stderr
