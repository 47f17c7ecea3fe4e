"""The one call that the launcher adds to Spark Connect. The server's code is generated from this description too."""

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto

PIN_METHOD = "/firesteel.Launcher/Pin"


def describe() -> FileDescriptorProto:
    """`Pin` analyses a relation, keeps it under a handle, and forgets the handles in `released`."""
    file = FileDescriptorProto(
        name="firesteel/launcher.proto",
        package="firesteel",
        syntax="proto3",
        dependency=["spark/connect/base.proto", "spark/connect/relations.proto"],
    )
    request = file.message_type.add(name="PinRequest").field
    request.add(name="session_id", number=1, type=Field.TYPE_STRING)
    request.add(name="user_context", number=2, type=Field.TYPE_MESSAGE, type_name=".spark.connect.UserContext")
    request.add(name="relation", number=3, type=Field.TYPE_MESSAGE, type_name=".spark.connect.Relation")
    request.add(name="released", number=4, type=Field.TYPE_STRING, label=Field.LABEL_REPEATED)
    # Asks for `partition_count` instead of a handle.
    request.add(name="counts_partitions", number=5, type=Field.TYPE_BOOL)
    # Asks for the doctor's `examination` instead. It does not repeat the counts that earlier ones list as `probed`.
    request.add(name="examines", number=6, type=Field.TYPE_BOOL)
    request.add(name="probed", number=7, type=Field.TYPE_STRING, label=Field.LABEL_REPEATED)

    response = file.message_type.add(name="PinResponse").field
    response.add(name="handle", number=1, type=Field.TYPE_STRING)
    # Each name ends with a NUL. One string costs the client far less than a schema when a frame is wide.
    response.add(name="column_names", number=2, type=Field.TYPE_STRING)
    response.add(name="partition_count", number=3, type=Field.TYPE_UINT32)
    response.add(name="examination", number=4, type=Field.TYPE_STRING)
    return file
