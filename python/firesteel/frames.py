"""The frames of src/udf/worker_channel.h, in which the server talks to Python processes."""

import enum
import os
import socket
import struct
import sys
from collections.abc import Generator
from typing import BinaryIO

_HEADER = struct.Struct("=IIQQ")  # kind, morsel, function, size


class Frame(enum.IntEnum):
    LOAD = 0
    UNLOAD = 1
    CALL = 2
    RESULT = 3
    ERROR = 4
    COMPILE = 5
    ANALYZE = 6
    UPDATES = 7
    START = 8
    WANT = 9
    DONE = 10


def read_frame(stream: BinaryIO) -> tuple[int, int, int, bytes]:
    """Its kind, morsel, function and content."""
    header = stream.read(_HEADER.size)
    if not header:
        raise ConnectionError("The server has gone.")
    kind, morsel, function, size = _HEADER.unpack(header)
    return kind, morsel, function, stream.read(size)


def send_frame(connection: socket.socket, kind: Frame, content: bytes = b"") -> None:
    connection.sendall(b"".join((_HEADER.pack(kind, 0, 0, len(content)), content)))


def orders() -> Generator[tuple[bytes, int | None], None, None]:
    """Those of src/udf/fork_server.c, from standard input: a worker's id, and its socket if it is to start."""
    with socket.socket(fileno=os.dup(sys.stdin.fileno())) as source:
        os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
        while True:
            worker_id, descriptors, _, _ = socket.recv_fds(source, 8, 1)
            if not worker_id:
                return
            yield worker_id, next(iter(descriptors), None)
