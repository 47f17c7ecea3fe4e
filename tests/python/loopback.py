"""Servers for the tests of remote files. All of them listen on the loopback address only."""

import contextlib
import http.client
import json
import os
import re
import socket
import ssl
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyarrow.fs

from conftest import ROOT
from processes import wait_until

HOST = "127.0.0.1"
KEY_ID, SECRET = "FIRESTEELTESTKEYID", "a/secret+for/the/tests"
READER_KEY_ID = "FIRESTEELREADONLY"

# No client here may pick up the developer's account or proxy, or ask for instance metadata.
for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
    del os.environ[name]
os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)


@dataclass
class Request:
    method: str
    target: str
    headers: http.client.HTTPMessage
    body: bytes
    reply_bytes: int = 0


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes = b""
    is_cut: bool = False  # the connection drops half way


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        self.server.requests.append(request)
        reply = self.server.rule(request) or self.server.serve(request)
        request.reply_bytes = len(reply.body)
        self.close_connection = reply.is_cut
        if reply.is_cut and not reply.body:
            return
        self.send_response_only(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if request.method != "HEAD":
            self.wfile.write(reply.body[: len(reply.body) // 2] if reply.is_cut else reply.body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer


class WebServer(ThreadingHTTPServer):
    """Records requests. `rule` may answer one in place of `serve`."""

    request_queue_size = 256

    def __init__(self, certificate=None):
        super().__init__((HOST, 0), _Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"{'https' if certificate else 'http'}://{HOST}:{self.server_address[1]}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def reset(self):
        self.requests, self.connection_count, self.rule = [], 0, lambda request: None

    def verify_request(self, request, address):
        self.connection_count += 1
        return True

    def handle_error(self, request, address):
        """Clients hang up when they have enough, or distrust the certificate."""

    def sent_bytes(self):
        return sum(request.reply_bytes for request in self.requests)

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class FileServer(WebServer):
    """Serves `files`, a dictionary from paths to bytes."""

    def reset(self):
        super().reset()
        self.files, self.serves_ranges = {}, True

    def serve(self, request):
        contents = self.files.get(request.target.partition("?")[0])
        if contents is None:
            return Reply(404, {})
        headers = {"ETag": f'"{hash(contents)}"'}
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", ""))
        if not wanted or not self.serves_ranges:
            return Reply(200, headers, contents)
        first, last = int(wanted[1]), min(int(wanted[2]), len(contents) - 1)
        if first > last:
            return Reply(416, {"Content-Range": f"bytes */{len(contents)}"})
        headers["Content-Range"] = f"bytes {first}-{last}/{len(contents)}"
        return Reply(206, headers, contents[first : last + 1])


class Proxy(WebServer):
    """Passes requests on as they are, so that their signatures hold."""

    def __init__(self, port, certificate=None):
        self._port, self._own = port, threading.local()
        super().__init__(certificate)

    def serve(self, request):
        if not hasattr(self._own, "connection"):
            self._own.connection = http.client.HTTPConnection(HOST, self._port)
        self._own.connection.request(request.method, request.target, request.body, dict(request.headers))
        reply = self._own.connection.getresponse()
        headers = {name: value for name, value in reply.getheaders() if name != "Transfer-Encoding"}
        return Reply(reply.status, headers, reply.read())


def s3_error(status, code, message="", **headers):
    return Reply(status, headers, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode())


def make_certificate(folder):
    """One file with a key and a certificate for the loopback address."""
    path = folder / "loopback.pem"
    command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={HOST}"
    options = ["-addext", f"subjectAltName=IP:{HOST}", "-keyout", "-", "-out", "-"]
    path.write_bytes(subprocess.run([*command.split(), *options], check=True, capture_output=True).stdout)
    return str(path)


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextlib.contextmanager
def seaweedfs(folder):
    """An S3 server that checks signatures, with the bucket `lake`. Gives its port and an independent client."""
    identities = [
        {"name": name, "credentials": [{"accessKey": key_id, "secretKey": SECRET}], "actions": actions}
        for name, key_id, actions in [("owner", KEY_ID, ["Admin"]), ("reader", READER_KEY_ID, ["Read", "List"])]
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    options = f"""-dir=. -ip={HOST} -ip.bind={HOST} -master.telemetry=false -master.peers=none
        -volume.minFreeSpace=0 -s3 -s3.config=s3.json -s3.port.iceberg=0
        -s3.localSocket=s3.sock -filer.localSocket=filer.sock"""
    weed = Path(os.environ.get("WEED", ROOT / "build/seaweedfs/bin/weed")).resolve()
    command = [weed, "-logtostderr", "server", *options.split(), *(f"-{name}={port}" for name, port in ports.items())]
    env = {**os.environ, "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}  # a second volume would take 15 seconds
    with open(folder / "log", "w") as log, subprocess.Popen(command, cwd=folder, env=env, stderr=log) as process:
        try:
            wait_until(lambda: process.poll() is not None or _is_listening(ports["s3.port"]))
            assert process.poll() is None, (folder / "log").read_text()
            client = pyarrow.fs.S3FileSystem(
                access_key=KEY_ID,
                secret_key=SECRET,
                region="us-east-1",
                endpoint_override=f"http://{HOST}:{ports['s3.port']}",
                allow_bucket_creation=True,
                allow_delayed_open=True,
            )
            client.create_dir("lake")
            yield ports["s3.port"], client
        finally:
            process.kill()
            for port in ports.values():  # it has no option to put these elsewhere
                for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                    leftover.unlink()
