"""The errors of a commit that loses to another writer's."""

from typing import Any

from pyspark.errors.exceptions.connect import SparkRuntimeException
from pyspark.sql.connect.client import core


class DeltaConcurrentModificationException(SparkRuntimeException):
    """Nothing was changed, and the operation can be tried again."""


class ConcurrentWriteException(DeltaConcurrentModificationException):
    pass


class MetadataChangedException(DeltaConcurrentModificationException):
    pass


class ProtocolChangedException(DeltaConcurrentModificationException):
    pass


class ConcurrentAppendException(DeltaConcurrentModificationException):
    pass


class ConcurrentDeleteReadException(DeltaConcurrentModificationException):
    pass


class ConcurrentDeleteDeleteException(DeltaConcurrentModificationException):
    pass


class ConcurrentTransactionException(DeltaConcurrentModificationException):
    pass


_BY_CONDITION: dict[str | None, type[DeltaConcurrentModificationException]] = {
    "DELTA_METADATA_CHANGED": MetadataChangedException,
    "DELTA_PROTOCOL_CHANGED": ProtocolChangedException,
    "DELTA_CONCURRENT_APPEND": ConcurrentAppendException,
    "DELTA_CONCURRENT_DELETE_READ": ConcurrentDeleteReadException,
    "DELTA_CONCURRENT_DELETE_DELETE": ConcurrentDeleteDeleteException,
    "DELTA_CONCURRENT_TRANSACTION": ConcurrentTransactionException,
}


def install() -> None:
    """Makes the client raise these classes."""
    convert = vars(core)["convert_exception"]

    def convert_exception(*arguments: Any, **keywords: Any) -> Any:
        error = convert(*arguments, **keywords)
        error.__class__ = _BY_CONDITION.get(error.getCondition(), type(error))
        return error

    vars(core).update(convert_exception=convert_exception)
