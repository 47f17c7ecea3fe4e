"""The Connect client on a private server, without the work that only a network calls for."""

import collections
import pickle
import signal
import threading
from typing import Any, NoReturn

import grpc
from google.protobuf import descriptor_pool, message_factory
from pyspark.accumulators import _accumulatorRegistry
from pyspark.errors.exceptions.connect import SparkConnectException
from pyspark.sql.connect import proto
from pyspark.sql.connect.client.core import ConfigResult, DefaultChannelBuilder, SparkConnectClient
from pyspark.sql.connect.plan import LogicalPlan

from firesteel import launcher_protocol
from firesteel.private_server import PrivateServer

_ACCUMULATOR_METRICS = "firesteel.accumulators"
_accumulator_lock = threading.Lock()
_messages = descriptor_pool.Default().AddSerializedFile(launcher_protocol.describe().SerializeToString())
PinRequest: Any = message_factory.GetMessageClass(_messages.message_types_by_name["PinRequest"])
PinResponse: Any = message_factory.GetMessageClass(_messages.message_types_by_name["PinResponse"])


class PrivateChannel(DefaultChannelBuilder):
    def __init__(self, target: str) -> None:
        super().__init__("sc://localhost", [("grpc.enable_http_proxy", 0), ("grpc.enable_retries", 0)])
        self._target = target

    def toChannel(self) -> grpc.Channel:
        return self._insecure_channel(self._target)


class LauncherClient(SparkConnectClient):
    def __init__(self, server: PrivateServer) -> None:
        super().__init__(PrivateChannel(server.target), use_reattachable_execute=False)
        self.set_retry_policies([])
        self.server = server
        # Finalizers append here from any thread, at any moment. The next pin takes the handles along.
        self.released_handles: collections.deque[str] = collections.deque()
        self._settings: dict[bytes, ConfigResult] = {}
        self._pin = self._channel.unary_unary(
            launcher_protocol.PIN_METHOD, PinRequest.SerializeToString, PinResponse.FromString
        )

    def pin(self, relation: proto.Relation) -> tuple[str, str]:
        """Analyses the relation. Returns its handle and its column names, each ended by a NUL."""
        response = self._ask(PinRequest(relation=relation))
        return response.handle, response.column_names

    def count_partitions(self, plan: LogicalPlan) -> int:
        return int(self._ask(PinRequest(relation=plan.plan(self), counts_partitions=True)).partition_count)

    def _ask(self, request: Any) -> Any:
        self._stub  # noqa: B018 - raises if the session is stopped
        request.session_id = self._session_id
        if self._user_id:
            request.user_context.user_id = self._user_id
        try:
            while True:
                request.released.append(self.released_handles.popleft())
        except IndexError:
            pass
        try:
            return self._pin(request)
        except grpc.RpcError as error:
            self._handle_error(error)

    def config(self, operation: proto.ConfigRequest.Operation) -> ConfigResult:
        """Remembers what it reads, since every action asks and nobody else can change the session."""
        if operation.WhichOneof("op_type") in ("set", "unset"):
            try:
                return super().config(operation)
            finally:
                self._settings = {}
        settings, question = self._settings, operation.SerializeToString()
        if question not in settings or self.is_closed:
            settings[question] = super().config(operation)
        return settings[question]

    def execute_command(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return super().execute_command(*arguments, **keywords)
        finally:
            self._settings = {}  # it may have been a SET

    def _verify_response_integrity(self, response: Any) -> None:
        """Sees every response, and so takes what functions have added to accumulators (src/udf/python_scope.h)."""
        super()._verify_response_integrity(response)
        metrics = getattr(response, "observed_metrics", [])
        for index in reversed(range(len(metrics))):
            if metrics[index].name == _ACCUMULATOR_METRICS:
                with _accumulator_lock:
                    for update in metrics[index].values:
                        for key, term in pickle.loads(update.binary):
                            if key in _accumulatorRegistry:
                                _accumulatorRegistry[key].add(term)
                del metrics[index]

    def _handle_rpc_error(self, rpc_error: grpc.RpcError) -> NoReturn:
        if rpc_error.code() == grpc.StatusCode.UNAVAILABLE and (status := self.server.exit_status(1)) is not None:
            self._closed = True
            cause = f"by the signal {signal.Signals(-status).name}" if status < 0 else f"with status {status}"
            raise SparkConnectException(f"The Firesteel server has ended {cause}.") from None
        super()._handle_rpc_error(rpc_error)

    def _cleanup_ml_cache(self) -> None:
        """The exit hook would ask the server to drop models, of which it has none."""
