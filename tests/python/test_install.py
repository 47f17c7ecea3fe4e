"""What CMake installs for C programs, and the commands' help."""

import os
import subprocess
import sys

import pytest

from conftest import BINARY, ROOT, environment


@pytest.mark.parametrize("name", ["run", "check", "compare", "doctor", "sql", "serve", "functions"])
def test_every_command_has_help(name):
    command = [sys.executable, "-m", "firesteel", name, "--help"]
    assert subprocess.check_output(command, env=environment(), text=True).startswith(f"usage: firesteel {name}")


def test_the_example_builds_against_the_installed_library(tmp_path):
    subprocess.run(["cmake", "--install", BINARY.parent, "--prefix", tmp_path], check=True, capture_output=True)
    (description,) = tmp_path.rglob("firesteel.pc")
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", description], text=True).split()
    if "libasan" in subprocess.check_output(["ldd", BINARY], text=True):
        flags.append("-fsanitize=address,undefined")
    program = tmp_path / "embed"
    subprocess.run(["cc", "-std=c11", "-Wall", "-Werror", ROOT / "examples/embed.c", *flags, "-o", program], check=True)
    statements = ["SELECT id, nullif(id, 1) AS n FROM range(2)", "SELEC"]
    env = {**os.environ, "LD_LIBRARY_PATH": str(description.parents[1])}
    done = subprocess.run([program, *statements], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "id=0 n=0\nid=1 n=NULL\n") and "PARSE_SYNTAX_ERROR" in done.stderr
    assert subprocess.check_output([tmp_path / "bin/firesteel", "--version"], text=True).startswith("firesteel 0.")
