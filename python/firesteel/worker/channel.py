"""A worker's side of the frames in src/udf/worker_channel.h."""

import enum
import faulthandler
import socket
import struct
import sys
import traceback

import numpy as np

from firesteel import paths
from firesteel.worker.function import Function, compiled

_HEADER = struct.Struct("=IIQQ")  # kind, morsel, function, size
# The server keeps 8 KiB of an error.
_ERROR_BYTES = 8000


class Frame(enum.IntEnum):
    LOAD = 0
    UNLOAD = 1
    CALL = 2
    RESULT = 3
    ERROR = 4
    COMPILE = 5


def _describe(error: BaseException) -> bytes:
    """The traceback from the user's first frame on. A long one loses its middle."""
    trace = error.__traceback__
    while trace and trace.tb_next and trace.tb_frame.f_code.co_filename.startswith(paths.PACKAGE):
        trace = trace.tb_next
    text = "".join(traceback.format_exception(type(error), error, trace))
    encoded = text.replace("\0", "\\0").encode(errors="backslashreplace")
    if len(encoded) <= _ERROR_BYTES:
        return encoded
    return encoded[: _ERROR_BYTES // 2] + b"\n...\n" + encoded[-_ERROR_BYTES // 2 :]


def serve(server: socket.socket) -> None:
    faulthandler.enable()
    np.random.seed()  # else every worker would repeat its parent's numbers; `random` sees to that itself
    functions: dict[int, Function] = {}
    frames = server.makefile("rb")
    while header := frames.read(_HEADER.size):
        kind, morsel, function, size = _HEADER.unpack(header)
        content = frames.read(size)
        if kind == Frame.LOAD:
            functions[function] = Function(content)
        elif kind == Frame.UNLOAD:
            del functions[function]
        else:
            try:
                chosen = functions[function]
                kind, reply = (
                    Frame.RESULT,
                    compiled(chosen.frame) if kind == Frame.COMPILE else chosen.run(content, morsel),
                )
            except BaseException as error:  # `sys.exit` too fails only the query
                kind, reply = Frame.ERROR, _describe(error)
            sys.stdout.flush()
            sys.stderr.flush()
            server.sendall(_HEADER.pack(kind, morsel, function, len(reply)) + reply)
