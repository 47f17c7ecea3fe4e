"""`firesteel sql`, over pipes and through a terminal."""

import csv
import io
import json
import os
import pty
import re
import select
import signal
import stat
import subprocess
import sys
import termios
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conftest import BINARY, PATIENCE_SECONDS, environment
from processes import wait_until

ENDLESS = "SELECT max(hash(id)) FROM range(1000000000000)"


def sql(*arguments, stdin=b"", status=0, stdout=subprocess.PIPE):
    command = [BINARY, "sql", *arguments]
    done = subprocess.run(command, input=stdin, stdout=stdout, stderr=subprocess.PIPE, timeout=PATIENCE_SECONDS)
    assert done.returncode == status and bool(done.stderr) == bool(status), done.stderr
    return (done.stderr if status else done.stdout).decode()


def test_a_table_fits_wide_characters_and_line_breaks():
    assert sql("-e", r"SELECT * FROM VALUES (1, '日本'), (NULL, 'a\nb\t\u001b') t(number, s)") == (
        "+--------+-----------+\n"
        "| number | s         |\n"
        "+--------+-----------+\n"
        "|      1 | 日本      |\n"
        "|   NULL | a         |\n"
        "|        | b\\t\\u001b |\n"
        "+--------+-----------+\n"
    )
    assert sql("-e", "SELECT 1 a WHERE false") == "+---+\n| a |\n+---+\n"


def test_a_long_table_loses_no_row():
    printed = sql("-e", "SELECT * FROM range(20000)", "--threads", "2")
    assert re.findall(r"\d+", printed) == [str(number) for number in range(20000)]


def test_csv_and_json_keep_every_value():
    query = r"""SELECT 'a,"b"\r\n' `x,y`, '' e, NULL n, array(1.50, NULL) a, TIMESTAMP'2024-01-02 03:04:05.000006' t"""
    zone = ("--conf", "spark.sql.session.timeZone=Asia/Tokyo")
    printed = sql("--format", "csv", "-e", query, *zone)
    assert printed.endswith(',"",,"[1.50, NULL]",2024-01-02 03:04:05.000006\n')
    header, row = csv.reader(io.StringIO(printed, newline=""))
    assert (header[0], row[0]) == ("x,y", 'a,"b"\r\n')
    assert json.loads(sql("--format", "json", "-e", query, *zone)) == {
        "x,y": 'a,"b"\r\n',
        "e": "",
        "n": None,
        "a": [1.5, None],
        "t": "2024-01-02T03:04:05.000006+09:00",
    }


def test_statements_end_at_semicolons_outside_strings_and_comments(tmp_path):
    script = (
        "\ufeff-- it's; a comment\r\nSET pattern=/data/*.csv;;\r\nDECLARE `a;b` = 'x;\r\ny'; /* ; /* ; */ ; */\r\n"
        r"SELECT `a;b` v, r'\' w, '\';' z; SELECT '${pattern}' p -- no end"
    )
    (tmp_path / "script.sql").write_bytes(script.encode())
    expected = [{"key": "pattern", "value": "/data/*.csv"}, {"v": "x;\ny", "w": "\\", "z": "';"}, {"p": "/data/*.csv"}]
    for printed in (sql("--format=json", "-f", tmp_path / "script.sql"), sql("--format=json", stdin=script.encode())):
        assert [json.loads(line) for line in printed.splitlines()] == expected


def test_inputs_share_a_session_and_read_files(tmp_path):
    pq.write_table(pa.table({"n": ["a", "b", "a"]}), tmp_path / "t.parquet")
    view = f"CREATE TEMP VIEW t AS FROM parquet.`{tmp_path}/t.parquet`"
    assert (
        sql("--format=json", "-e", view, "-e", "", "-f", "-", stdin=b"TABLE t") == '{"n":"a"}\n{"n":"b"}\n{"n":"a"}\n'
    )
    assert sql("--format=csv", "--conf", "k=1", "-e", "SET k=2; RESET; SET k").endswith("k,1\n")


@pytest.mark.parametrize(
    ("script", "start"),
    [
        ("SELECT 1;\n\n-- next\nSELECT 1,\n  2 +* 3 FROM;", "<stdin>:5: [PARSE_SYNTAX_ERROR]"),
        ("SELECT 1; SELECT\n2;\nSELECT\n1 / 0; SELECT raise_error('late');", "<stdin>:3: [DIVIDE_BY_ZERO]"),
        ("\nSELECT 'open;\n", "<stdin>:2: [PARSE_SYNTAX_ERROR]"),
        ("SELECT 1; /* open\n", "<stdin>:1: [UNCLOSED_BRACKETED_COMMENT]"),
        (r"SELECT raise_error('\u001b[2J')", r"<stdin>:1: [USER_RAISED_EXCEPTION] \u001b[2J"),
    ],
)
def test_the_first_error_stops_a_script_and_names_its_line(script, start):
    message = sql(stdin=script.encode(), status=1)
    assert message.startswith(start) and "late" not in message


def test_bad_arguments(tmp_path):
    assert "--format" in sql("--help")
    assert "table, csv or json" in sql("--format", "xml", status=2)
    assert "KEY=VALUE" in sql("--conf", "x", status=2)
    assert "after -e" in sql("SELECT 1", status=2)
    assert "INVALID_CONF_VALUE" in sql("--conf", "spark.sql.ansi.enabled=maybe", status=1)
    assert "No such file" in sql("-f", tmp_path / "absent.sql", status=1)
    assert "Is a directory" in sql("-f", tmp_path, status=1)
    assert "MEMORY" in sql("--memory-limit", "8m", "-e", "SELECT collect_list(id) FROM range(1e8)", status=1)


def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not():
    command = [sys.executable, "-m", "firesteel", "sql", "--format=csv", "-e", "FROM range(1000000000000)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment()) as process:
        assert process.stdout.read(7) == b"id\n0\n1\n"
        process.stdout.close()
        assert (process.wait(PATIENCE_SECONDS), process.stderr.read()) == (-signal.SIGPIPE, b"")
    with open("/dev/full", "w") as full:
        assert "No space left" in sql("-e", "SELECT 1", stdout=full, status=1)


class Terminal:
    """The shell on a terminal of its own, so that Ctrl-C is a signal."""

    def __init__(self, home, *arguments):
        self.descriptor, inner = pty.openpty()
        env = environment(HOME=str(home), XDG_STATE_HOME="", TERM="xterm")
        command = ["setsid", "--ctty", BINARY, "sql", *arguments]
        self.process = subprocess.Popen(command, stdin=inner, stdout=inner, stderr=inner, env=env)
        os.close(inner)
        self.unread = b""

    def read_until(self, text):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while text.encode() not in self.unread:
            assert select.select([self.descriptor], [], [], max(deadline - time.monotonic(), 0))[0], self.unread
            self.unread += os.read(self.descriptor, 65536)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def type(self, keys, prompt="firesteel> "):
        """Waits for the prompt, if there is to be one."""
        if prompt:
            self.read_until(prompt)
            # libedit prints the prompt before it takes the keys over.
            wait_until(lambda: not termios.tcgetattr(self.descriptor)[3] & termios.ICANON)
        os.write(self.descriptor, keys.encode())


@pytest.fixture
def open_terminal(tmp_path):
    terminals = []
    yield lambda *arguments: terminals.append(Terminal(tmp_path, *arguments)) or terminals[-1]
    for terminal in terminals:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.descriptor)


def test_editing_and_history(open_terminal, tmp_path):
    first = open_terminal("--format=csv")
    first.type("ELECT upper('é;\x01S\n")  # Ctrl-A goes to the start
    first.type("z') x;\n", "...> ")
    first.read_until('"É;\r\nZ"\r\n1 row in')
    first.type("SELECT nothing;\n")
    first.read_until("[UNRESOLVED_COLUMN")
    first.type("\x04")
    assert first.process.wait(PATIENCE_SECONDS) == 0
    assert stat.S_IMODE((tmp_path / ".local/state/firesteel/sql_history").stat().st_mode) == 0o600

    second = open_terminal("--format=csv")
    second.type("\x1b[A\x1b[A\n")
    second.read_until('"É;\r\nZ"')
    second.type("exit\n")
    assert second.process.wait(PATIENCE_SECONDS) == 0


def test_ctrl_c_cancels_a_query_or_a_line_and_not_the_shell(open_terminal):
    terminal = open_terminal("--format=csv")
    terminal.type(f"{ENDLESS}; SELECT 6 * 7;\n")
    terminal.read_until("% of step 1")
    terminal.type("\x03", prompt=None)
    terminal.read_until("\x1b[K[OPERATION_CANCELED]")
    terminal.type("SELECT 'unfinished\n")
    terminal.type("more", "...> ")
    terminal.read_until("more")
    time.sleep(0.5)  # the editor notices the signal only once it waits for the next key
    terminal.type("\x03", prompt=None)
    terminal.type("SELECT chr(27) || '[2J' v;\n")
    assert "42" not in terminal.read_until("\\u001b[2J\r\n1 row")
