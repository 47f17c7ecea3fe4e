"""A worker's side of the frames in src/udf/worker_channel.h."""

import faulthandler
import socket
import sys
import threading
import traceback

import numpy as np
import pyarrow as pa
from pyspark import TaskContext

from firesteel import paths
from firesteel.frames import Frame, read_frame, send_frame
from firesteel.worker.call import Batches
from firesteel.worker.function import Function, compiled

# The server keeps 8 KiB of an error.
_ERROR_BYTES = 8000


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


def _decode(stream: bytes) -> pa.RecordBatch:
    return pa.ipc.open_stream(stream).read_next_batch()


def _encode(batch: pa.RecordBatch) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


class _Server:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._frames = connection.makefile("rb")
        self._turn = threading.RLock()  # a function may read its input on another thread
        self._partition: object = None

    def receive(self) -> tuple[int, int, int, bytes]:
        return read_frame(self._frames)

    def send(self, kind: Frame, content: bytes | pa.Buffer = b"") -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        with self._turn:
            send_frame(self._connection, kind, content)

    def reply(self, function: Function, kind: Frame, content: bytes | pa.Buffer = b"") -> None:
        if updates := function.accumulators.take_updates():
            self.send(Frame.UPDATES, updates)
        self.send(kind, content)

    def _batches(self, partition: object) -> Batches:
        while True:
            with self._turn:
                if self._partition is not partition:  # the function has kept the iterator past its end
                    return
                self.send(Frame.WANT)
                content = self.receive()[3]
            if not content:
                return
            yield _decode(content)

    def _stream(self, function: Function, morsel: int) -> None:
        self._partition = object()
        try:
            for batch in filter(len, function.stream(self._batches(self._partition), morsel)):
                self.reply(function, Frame.RESULT, _encode(batch))
        finally:
            with self._turn:
                self._partition = None
        self.reply(function, Frame.DONE)

    def answer(self, function: Function, kind: int, morsel: int, content: bytes) -> None:
        function.accumulators.register()
        if kind == Frame.START:
            vars(TaskContext._getOrCreate())["input_partition"] = int.from_bytes(content, sys.byteorder)  # for RDDs
            self._stream(function, morsel)
        elif kind == Frame.COMPILE:
            self.send(Frame.RESULT, compiled(function.frame))
        elif kind == Frame.ANALYZE:
            self.reply(function, Frame.RESULT, function.analyze(_decode(content)))
        else:
            self.reply(function, Frame.RESULT, _encode(function.run(_decode(content), morsel)))


def serve(connection: socket.socket) -> None:
    faulthandler.enable()
    np.random.seed()  # else every worker would repeat its parent's numbers; `random` sees to that itself
    functions: dict[int, Function] = {}
    server = _Server(connection)
    while True:
        kind, morsel, number, content = server.receive()
        if kind == Frame.LOAD:
            functions[number] = Function(content)
        elif kind == Frame.UNLOAD:
            del functions[number]
        else:
            try:
                server.answer(functions[number], kind, morsel, content)
            except BaseException as error:  # `sys.exit` too fails only the query
                server.send(Frame.ERROR, _describe(error))
                functions[number] = Function(functions[number].frame)  # forgets what it added to accumulators
