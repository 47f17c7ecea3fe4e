"""The doctor on Firesteel. The server examines each query; this adds the script's lines (src/doctor/live/job.h)."""

import atexit
import contextlib
import json
import linecache
import os
import sys
import threading
from collections.abc import Iterator
from typing import Any

import grpc
from pyspark.sql.connect import proto

from firesteel import launcher_protocol
from firesteel.classic import places
from firesteel.classic.client import LauncherClient, PinRequest, PinResponse
from firesteel.doctor.report import Report

_COMMAND_INPUTS = {"write_operation": "input", "write_operation_v2": "input", "checkpoint_command": "relation"}


def _described(place: places.Place) -> dict[str, Any]:
    path, line = place
    shown = os.path.relpath(path) if path.startswith(os.getcwd() + os.sep) else path
    return {"file": shown, "line": line, "text": linecache.getline(path, line).strip()}


def _with_places(item: dict[str, Any]) -> dict[str, Any]:
    cached = item.pop("cached_frame", None)
    place = places.caches.get(cached) or places.frames.get(item.pop("frame", cached))
    if setting := places.settings.get(item.get("setting")):
        if item["setting"] == item["subject"]:
            place = setting
        else:
            item["setting_place"] = _described(setting)
    return item | {"place": _described(place)} if place else item


class Job:
    def __init__(self) -> None:
        self._examinations: list[dict[str, Any]] = []
        self._probed: list[str] = []
        self._lock = threading.Lock()

    def examine(self, client: Any, relation: proto.Relation) -> None:
        pin = client._channel.unary_unary(
            launcher_protocol.PIN_METHOD, PinRequest.SerializeToString, PinResponse.FromString
        )
        request = PinRequest(session_id=client._session_id, relation=relation, examines=True, probed=self._probed)
        request.user_context.user_id = client._user_id or ""
        response = pin(request, metadata=client._builder.metadata())
        examination = json.loads(response.examination, object_hook=_with_places)
        with self._lock:
            self._probed += examination.pop("probed")
            self._examinations.append(examination)

    def report(self) -> Report:
        return Report.of_text(json.dumps({"firesteel_job": self._examinations}))


def diagnose(frame: Any) -> Report | None:
    """None if the frame's server is not Firesteel."""
    job, client = Job(), frame.sparkSession.client
    try:
        job.examine(client, frame._plan.plan(client))
    except grpc.RpcError as error:
        if error.code() == grpc.StatusCode.UNIMPLEMENTED:
            return None
        client._handle_error(error)
    return job.report()


def _queries(plan: proto.Plan) -> Iterator[proto.Relation]:
    command = plan.command.WhichOneof("command_type")
    if command in _COMMAND_INPUTS:
        yield getattr(getattr(plan.command, command), _COMMAND_INPUTS[command])
    # Examining these would run the statement that they stand for.
    elif plan.HasField("root") and plan.root.WhichOneof("rel_type") not in ("catalog", "sql"):
        yield plan.root


def watch() -> None:
    """Examines each query of this process before it runs, and prints the report at the end."""
    job, owner = Job(), os.getpid()
    client_class: Any = LauncherClient
    execute = client_class._execute_and_fetch_as_iterator

    def examine_and_execute(client: LauncherClient, request: Any, *arguments: Any, **keywords: Any) -> Any:
        for relation in _queries(request.plan):
            with contextlib.suppress(grpc.RpcError):  # the query itself will report what is wrong with it
                job.examine(client, relation)
        return execute(client, request, *arguments, **keywords)

    def print_report() -> None:
        if os.getpid() == owner:
            sys.stdout.flush()
            print(f"\n{job.report()!r}", file=sys.stderr)

    client_class._execute_and_fetch_as_iterator = examine_and_execute
    atexit.register(print_report)
