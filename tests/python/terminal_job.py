"""`firesteel run` as a person starts it: on a terminal, here with standard output piped."""

import contextlib
import os
import pty
import select
import subprocess
import sys
import textwrap

from conftest import PATIENCE_SECONDS, environment


class TerminalJob:
    def __init__(self, folder, source, *options):
        (folder / "job.py").write_text(textwrap.dedent(source))
        self._terminal, device = pty.openpty()
        self.screen = ""
        self.process = subprocess.Popen(
            ["setsid", "--ctty", sys.executable, "-m", "firesteel", "run", *options, "job.py"],
            cwd=folder,
            env=environment(),
            stdin=device,
            stdout=subprocess.PIPE,
            stderr=device,
            text=True,
        )
        os.close(device)

    def _read(self):
        """False once the job has closed the terminal."""
        assert select.select([self._terminal], [], [], PATIENCE_SECONDS)[0], self.screen
        with contextlib.suppress(OSError):
            self.screen += os.read(self._terminal, 4096).decode()
            return True
        return False

    def wait_for(self, text):
        while text not in self.screen:
            assert self._read(), self.screen

    def type(self, text):
        os.write(self._terminal, text.encode())

    def finish(self):
        """Its standard output."""
        while self._read():
            pass
        output, _ = self.process.communicate(timeout=PATIENCE_SECONDS)
        assert self.process.returncode == 0, self.screen
        return output

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with self.process:
            self.process.kill()
        os.close(self._terminal)
