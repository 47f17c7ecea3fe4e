"""Does the imports once, then forks and kills workers on the server's orders (src/udf/fork_server.c)."""

import contextlib
import os
import signal
import socket
import sys
import traceback
from typing import NoReturn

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
    orders = socket.socket(fileno=os.dup(sys.stdin.fileno()))
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    workers: dict[bytes, int] = {}
    try:
        while True:
            worker_id, descriptors, _, _ = socket.recv_fds(orders, 8, 1)
            if not worker_id:
                break
            if descriptors:
                workers[worker_id] = os.fork()
                if workers[worker_id] == 0:
                    orders.close()
                    _become_worker(descriptors[0])
                os.close(descriptors[0])
            elif worker_id in workers:
                _kill(workers.pop(worker_id))
    finally:
        for process in workers.values():
            _kill(process)
    os._exit(0)
