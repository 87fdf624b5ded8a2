"""The messages of master.proto.

They are made from its descriptors, since protoc's Python code would demand a protobuf as new as
the one that built the package. The pool is private, so a program may have its own stubs too.
"""

from importlib import resources

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

_compiled = resources.files(__package__).joinpath("master.binpb").read_bytes()
(_file,) = descriptor_pb2.FileDescriptorSet.FromString(_compiled).file
DESCRIPTOR = descriptor_pool.DescriptorPool().AddSerializedFile(_file.SerializeToString())

for _name, _message in DESCRIPTOR.message_types_by_name.items():
    globals()[_name] = message_factory.GetMessageClass(_message)
DataType = EnumTypeWrapper(DESCRIPTOR.enum_types_by_name["DataType"])
