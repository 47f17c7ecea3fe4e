"""Generates C structs for Spark Connect from the descriptors inside the PySpark client.

usage: generate_protocol.py PROTOC OUTPUT_FOLDER
"""

import ast
import importlib.util
import runpy
import subprocess
import sys
from pathlib import Path

from google.protobuf import any_pb2
from google.protobuf.descriptor_pb2 import DescriptorProto, FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet
from google.rpc import error_details_pb2, status_pb2

# Everything goes into one short package, so that C says Pb__Relation. Names never reach the wire.
PACKAGE = "pb"
LAUNCHER_PROTOCOL = Path(__file__).parent.parent / "python/firesteel/launcher_protocol.py"


def client_files() -> list[FileDescriptorProto]:
    """Reads the descriptors out of the client's source, since importing it takes pandas and a second."""
    client = importlib.util.find_spec("pyspark")
    if client is None or client.origin is None:
        sys.exit(f"{sys.executable} lacks pyspark-client: see the build requirements in pyproject.toml")
    files = []
    for module in sorted(Path(client.origin).parent.glob("sql/connect/proto/*_pb2.py")):
        for node in ast.walk(ast.parse(module.read_bytes())):
            if isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "AddSerializedFile":
                files.append(FileDescriptorProto.FromString(ast.literal_eval(node.args[0])))
    return files


def adapt(message: DescriptorProto, packages: set[str], known: set[str]) -> None:
    """Rewrites a message into what protobuf-c handles well. The encoding stays the same."""
    message.ClearField("options")  # a map becomes a list of pairs
    for field in message.field:
        field.ClearField("proto3_optional")  # leaves a oneof with one member
        field.ClearField("options")
        field.label = field.label or FieldDescriptorProto.LABEL_OPTIONAL
        if field.type_name:
            package = next(name for name in packages if field.type_name.startswith(f".{name}."))
            name = field.type_name.removeprefix(f".{package}.")
            field.type_name = f".{PACKAGE}.{name}"
            if name.split(".")[0] not in known:
                field.ClearField("type_name")
                field.type = FieldDescriptorProto.TYPE_BYTES
        if field.type == FieldDescriptorProto.TYPE_STRING:
            field.type = FieldDescriptorProto.TYPE_BYTES  # a C string would end at the first NUL
    for nested in message.nested_type:
        adapt(nested, packages, known)


def merged_protocol() -> FileDescriptorProto:
    files = [*client_files(), runpy.run_path(str(LAUNCHER_PROTOCOL))["describe"]()]
    packages = {file.package for file in files} | {"google.protobuf", "google.rpc"}
    # What we refuse whole stays undecoded bytes.
    files = [file for file in files if not Path(file.name).name.startswith(("ml", "pipelines", "example"))]

    merged = FileDescriptorProto(name="protocol.proto", package=PACKAGE, syntax="proto3")
    for file in files:
        merged.message_type.extend(file.message_type)
        merged.enum_type.extend(file.enum_type)
    for message in (any_pb2.Any, status_pb2.Status, error_details_pb2.ErrorInfo):
        message.DESCRIPTOR.CopyToProto(merged.message_type.add())
    known = {message.name for message in merged.message_type} | {enum.name for enum in merged.enum_type}
    for description in merged.message_type:
        adapt(description, packages, known)
    return merged


def main(protoc: str, output: str) -> None:
    descriptors = Path(output) / "protocol.descriptors"
    descriptors.parent.mkdir(parents=True, exist_ok=True)
    descriptors.write_bytes(FileDescriptorSet(file=[merged_protocol()]).SerializeToString())
    subprocess.run([protoc, f"--descriptor_set_in={descriptors}", f"--c_out={output}", "protocol.proto"], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
