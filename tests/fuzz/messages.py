"""The messages of inputs.proto, in a pool of their own, apart from TensorFlow's."""

import subprocess

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from tests.support.daemon import ROOT

_POOL = descriptor_pool.DescriptorPool()
_PROTOC = ["protoc", "-Iproto", "-Itests/fuzz", "--include_imports", "-o/dev/stdout"]
for _file in descriptor_pb2.FileDescriptorSet.FromString(
    subprocess.check_output([*_PROTOC, "inputs.proto"], cwd=ROOT)
).file:
    _POOL.Add(_file)


def message_class(name):
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(name))


def parse(name, data):
    """Without the fields that graphd does not read."""
    message = message_class(name).FromString(data)
    message.DiscardUnknownFields()
    return message


Bundle = message_class("graphd.fuzz.Bundle")
Call = message_class("graphd.fuzz.Call")
Conversation = message_class("graphd.fuzz.Conversation")
