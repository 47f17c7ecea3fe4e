"""A server that only this user can reach, and that ends with this process however that ends."""

import atexit
import contextlib
import os
import socket
import subprocess
import sys

from firesteel import paths


class PrivateServer:
    has_page = False
    master: str | None = None
    """Of the cluster that runs its queries."""

    def __init__(self, threads: int | None, memory_limit: str | None, variables: dict[str, str]) -> None:
        """Returns at once: the socket listens before the server starts, so a first call simply waits for it."""
        name = f"firesteel-{os.urandom(16).hex()}"
        self.target = f"unix-abstract:{name}"
        self.threads = threads or len(os.sched_getaffinity(0))
        self._owner = os.getpid()

        command = [paths.executable(), "serve"]
        if threads is not None:
            command += ["--threads", str(threads)]
        if memory_limit is not None:
            command += ["--memory-limit", memory_limit]
        if self.master:
            command += ["--master", self.master]
        if self.has_page:
            command += ["--ui-port", "0"]
        # Python functions import what the script can, from the same client.
        environment = paths.server_environment() | variables
        environment["PYTHONPATH"] = os.pathsep.join([*map(os.path.abspath, sys.path), variables.get("PYTHONPATH", "")])
        environment.setdefault("PYTHONHASHSEED", "0")  # as in Spark, so that a key's partition repeats
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(f"\0{name}")
            listener.listen()
            # It stops when the pipe closes. In a session of its own, it does not hear the script's Ctrl-C.
            self._process = subprocess.Popen(
                [*command, "--private-socket", str(listener.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                env=environment,
                start_new_session=True,
            )
        os.register_at_fork(after_in_child=self._let_go)

    def exit_status(self, patience_seconds: float = 0) -> int | None:
        """None while it runs."""
        try:
            return self._process.wait(patience_seconds)
        except subprocess.TimeoutExpired:
            return None

    def _let_go(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()

    def _keep_page_open(self) -> None:
        """Most jobs end before anyone has looked. Only a person at a terminal is waited for."""
        with contextlib.suppress(OSError, ValueError, KeyboardInterrupt):
            if self.exit_status() is None and os.isatty(2) and os.tcgetpgrp(0) == os.getpgrp():
                sys.stdout.flush()
                os.write(2, b"firesteel: the job has ended. Press Enter to close its web page.\n")
                os.read(0, 1024)

    def stop(self) -> None:
        if os.getpid() == self._owner:
            if self.has_page:
                self._keep_page_open()
            self._let_go()
            self._process.wait()


_current: PrivateServer | None = None


def running(threads: int | None, memory_limit: str | None, variables: dict[str, str]) -> PrivateServer:
    """This process's server. Like Spark's JVM, it starts when first needed and sees the environment as it is then."""
    global _current
    if _current is None or _current.exit_status() is not None:
        _current = PrivateServer(threads, memory_limit, variables)
    return _current


# Registered on import, so that it runs after the script's own exit hooks.
@atexit.register
def _stop() -> None:
    if _current is not None:
        _current.stop()
