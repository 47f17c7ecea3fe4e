"""Tests talk to a real server through the real PySpark client.

FIRESTEEL_BINARY names the build under test, by default build/dev/firesteel. A server that crashes, or whose sanitizer
finds a leak, fails the run.
"""

import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
from pyspark.sql.connect.client.retries import DefaultPolicy
from pyspark.sql.connect.session import SparkSession

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("FIRESTEEL_BINARY", ROOT / "build/dev/firesteel")).resolve()
PATIENCE_SECONDS = 120

# `collect` gives timestamps in the process's zone, and `functions` needs telling that there is no JVM.
os.environ.update(TZ="UTC", SPARK_CONNECT_MODE_ENABLED="1", GRPC_VERBOSITY="NONE")
time.tzset()
# A shell ignores Ctrl-C in a background job, and the scripts under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# The collector can run this inside a gRPC call, where closing a channel deadlocks. The fixtures close their sessions.
del SparkSession.__del__


def environment(**extra):
    """Makes the checkout's package, and the test modules that functions may refer to, importable."""
    path = os.pathsep.join([str(ROOT / "python"), str(Path(__file__).parent)])
    return {
        **os.environ,
        "PYTHONPATH": path,
        "FIRESTEEL_BINARY": str(BINARY),
        "FIRESTEEL_PYTHON": sys.executable,
        **extra,
    }


class Server:
    """`firesteel serve` on a free port."""

    def __init__(self, *options, **extra_environment):
        command = [BINARY, "serve", "--port", "0", *options]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=environment(**extra_environment)
        )
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("sc://"), "the server did not start"
        self._sessions = []

    def connect(self, url=None):
        """A new, active session in UTC, which does not retry a dead server for ten minutes."""
        session = SparkSession(url or self.url)
        session.client.set_retry_policies([DefaultPolicy(max_retries=0)])
        self._sessions = [*(other for other in self._sessions if not other.is_stopped), session]
        session.conf.set("spark.sql.session.timeZone", "UTC")
        SparkSession._active_session.session = session
        return session

    def stop(self):
        for session in self._sessions:
            session.client.close()
        self.process.send_signal(signal.SIGTERM)
        try:
            status = self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()
            self.process.stdout.close()
        assert status == 0, f"the server ended with status {status}: see its standard error"


@pytest.fixture(scope="session")
def shared_server():
    servers = [Server()]
    yield servers
    servers[0].stop()


@pytest.fixture
def server(shared_server):
    """The server that tests share. A crash fails the test that caused it, and the rest get a new one."""
    yield shared_server[0]
    if shared_server[0].process.poll() is not None:
        crashed, shared_server[0] = shared_server[0], Server()
        crashed.stop()


@pytest.fixture
def spark(server):
    """A fresh session in UTC."""
    session = server.connect()
    yield session
    session.stop()


@pytest.fixture
def start_server():
    """Starts servers of the test's own: `start_server("--threads", "7", TZ="Asia/Tehran").connect()`."""
    servers = []

    def start(*options, **extra_environment):
        servers.append(Server(*options, **extra_environment))
        return servers[-1]

    yield start
    for started in servers:
        started.stop()


@pytest.fixture
def start_job(tmp_path):
    """Writes a script to `tmp_path / "job.py"` and starts `firesteel run` on it there."""
    processes = []

    def start(source, *arguments, options=(), **extra_environment):
        (tmp_path / "job.py").write_text(textwrap.dedent(source).lstrip("\n"))
        env = environment(**extra_environment)
        del env["SPARK_CONNECT_MODE_ENABLED"]
        command = [sys.executable, "-m", "firesteel", "run", *options, "job.py", *arguments]
        pipe = subprocess.PIPE
        processes.append(subprocess.Popen(command, cwd=tmp_path, env=env, stdout=pipe, stderr=pipe, text=True))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def run_job(start_job):
    """Runs a script under `firesteel run`, checks its exit status, and returns the finished process."""

    def run(source, *arguments, status=0, **keywords):
        process = start_job(source, *arguments, **keywords)
        stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
        assert process.returncode == status, stderr
        assert "Sanitizer" not in stderr and "runtime error:" not in stderr, stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    return run
