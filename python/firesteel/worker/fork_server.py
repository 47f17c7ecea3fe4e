"""Does the imports once, then forks and kills workers on the server's orders (src/udf/fork_server.c)."""

import contextlib
import os
import signal
import socket
import traceback
from typing import NoReturn

from firesteel import frames
from firesteel.worker import channel


def _become_worker(descriptor: int) -> NoReturn:
    try:
        os.setpgid(0, 0)
        os.set_inheritable(descriptor, False)
        channel.serve(socket.socket(fileno=descriptor))
    except ConnectionError:
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _kill(process: int) -> None:
    """A worker is not waited for until now, so its id cannot have passed to another process."""
    os.kill(process, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process, signal.SIGKILL)
    os.waitpid(process, 0)


def main() -> NoReturn:
    workers: dict[bytes, int] = {}
    orders = frames.orders()
    try:
        for worker_id, descriptor in orders:
            if descriptor is not None:
                workers[worker_id] = os.fork()
                if workers[worker_id] == 0:
                    orders.close()
                    _become_worker(descriptor)
                os.close(descriptor)
            elif worker_id in workers:
                _kill(workers.pop(worker_id))
    finally:
        for process in workers.values():
            _kill(process)
    os._exit(0)
