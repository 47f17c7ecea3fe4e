"""Classic Spark analyses a frame when it is made; Connect does so at every action, and may then find other views, files
or seeds. So each new frame is analysed at once, and from then on only its handle is sent."""

import functools
from typing import Any

from pyspark.errors import AnalysisException, PySparkAttributeError
from pyspark.sql.connect import proto
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.plan import CachedRemoteRelation, LogicalPlan

from firesteel.classic import places, refuse
from firesteel.classic.client import LauncherClient
from firesteel.classic.frames import OuterReference

# The client makes these only to run them at once.
_ACTIONS = {"show_string", "html_string", "catalog"}


class Pinned(LogicalPlan):
    """Stands in for a plan, under its id, so that columns which name the frame still find it."""

    def __init__(self, client: LauncherClient, original: LogicalPlan, handle: str, column_names: str) -> None:
        super().__init__(None)
        self._root_plan_id = original._plan_id
        self._observations = original.observations
        self._released_handles = client.released_handles
        self._handle = handle
        self._packed_names = column_names

    @functools.cached_property
    def column_names(self) -> list[str]:
        return self._packed_names.split("\0")[:-1]

    @property
    def observations(self) -> dict[str, Any]:
        return self._observations

    def plan(self, session: Any) -> proto.Relation:
        relation = self._create_proto_relation()
        relation.cached_remote_relation.relation_id = self._handle
        return relation

    def __copy__(self) -> "Pinned":
        return self  # a second object would release the handle early

    def __deepcopy__(self, memo: object) -> "Pinned":
        return self

    def __del__(self) -> None:
        self._released_handles.append(self._handle)


def _pinned(plan: LogicalPlan, client: LauncherClient) -> LogicalPlan:
    if isinstance(plan, Pinned | CachedRemoteRelation):
        return plan
    OuterReference.take_sent()
    relation = plan.plan(client)
    if relation.WhichOneof("rel_type") in _ACTIONS:
        return plan
    may_be_subquery = OuterReference.take_sent()
    try:
        return Pinned(client, plan, *client.pin(relation))
    except AnalysisException:
        if not may_be_subquery:
            raise
        return plan


def install() -> None:
    frame_class: Any = DataFrame
    connect_init, connect_columns, connect_getitem = DataFrame.__init__, frame_class.columns, frame_class.__getitem__

    def __init__(self: DataFrame, plan: LogicalPlan, session: Any) -> None:
        connect_init(self, plan, session)
        if isinstance(session.client, LauncherClient):
            if plan._plan_id not in places.frames:
                places.frames.note(plan._plan_id)
            self._plan = _pinned(plan, session.client)

    def columns(self: DataFrame) -> Any:
        return list(self._plan.column_names) if isinstance(self._plan, Pinned) else connect_columns.fget(self)

    def __getitem__(self: DataFrame, item: Any) -> Any:
        if not isinstance(item, str) or item == "*" or not isinstance(self._plan, Pinned):
            return connect_getitem(self, item)
        if "." in item or self._plan.column_names.count(item) != 1:
            self.select(item)  # raises unless it is a nested field, a quoted name or another spelling
        return self._col(item)

    def __getattr__(self: DataFrame, name: str) -> Any:
        if name == "_jdf":
            refuse("DataFrame", name)
        if name == "_plan" or name not in self.columns:
            raise PySparkAttributeError(errorClass="ATTRIBUTE_NOT_SUPPORTED", messageParameters={"attr_name": name})
        return self[name]

    frame_class.__init__ = __init__
    frame_class.columns = property(columns, doc=connect_columns.__doc__)
    frame_class.__getitem__ = __getitem__
    frame_class.__getattr__ = __getattr__
