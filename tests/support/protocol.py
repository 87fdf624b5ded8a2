"""The messages and stub of master.proto, and NumPy arrays to and from them."""

import subprocess
from types import SimpleNamespace

import grpc
import ml_dtypes
import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from tests.support.daemon import ROOT


def _compile():
    protoc = ["protoc", f"-I{ROOT / 'proto'}", "-o/dev/stdout", "graphd/v1/master.proto"]
    (file,) = descriptor_pb2.FileDescriptorSet.FromString(subprocess.check_output(protoc)).file
    return descriptor_pool.DescriptorPool().AddSerializedFile(file.SerializeToString())


FILE = _compile()
pb = SimpleNamespace(
    **{name: message_factory.GetMessageClass(m) for name, m in FILE.message_types_by_name.items()}
)
_DATA_TYPES = FILE.enum_types_by_name["DataType"]


class Stub:
    """Each RPC as an attribute, with gRPC's default limits."""

    def __init__(self, address, options=(), credentials=None):
        options = [*options, ("grpc.use_local_subchannel_pool", 1)]  # A connection of its own.
        if credentials is None:
            self.channel = grpc.insecure_channel(address, options)
        else:
            self.channel = grpc.secure_channel(address, credentials, options)
        for method in FILE.services_by_name["Master"].methods:
            sides = (method.client_streaming, method.server_streaming)
            kind = "_".join("stream" if streams else "unary" for streams in sides)
            call = getattr(self.channel, kind)(
                f"/graphd.v1.Master/{method.name}",
                request_serializer=getattr(pb, method.input_type.name).SerializeToString,
                response_deserializer=getattr(pb, method.output_type.name).FromString,
            )
            setattr(self, method.name, call)


def encode_dtype(dtype):
    dtype = np.dtype(dtype)
    return _DATA_TYPES.values_by_name[
        "STRING" if dtype.kind in "OSU" else dtype.name.upper()
    ].number


def decode_dtype(number):
    name = _DATA_TYPES.values_by_number[number].name.lower()
    return np.dtype({"string": object, "bfloat16": ml_dtypes.bfloat16}.get(name, name))


def encode_shape(dims):
    """None is an unknown rank or dimension."""
    if dims is None:
        return pb.Shape(unknown_rank=True)
    return pb.Shape(dims=[-1 if dim is None else dim for dim in dims])


def decode_shape(shape):
    return None if shape.unknown_rank else tuple(None if dim < 0 else dim for dim in shape.dims)


def encode_tensor(value):
    array = np.asarray(value)
    tensor = pb.Tensor(dtype=encode_dtype(array.dtype), shape=array.shape)
    if array.dtype.kind in "OSU":
        tensor.strings.extend(s.encode() if isinstance(s, str) else s for s in array.flat)
    else:
        tensor.data = array.tobytes()
    return tensor


def decode_tensor(tensor):
    dtype = decode_dtype(tensor.dtype)
    if dtype.kind == "O":
        return np.array(list(tensor.strings), object).reshape(tensor.shape)
    return np.frombuffer(tensor.data, dtype).reshape(tensor.shape)


def encode_attr(value):
    match value:
        case pb.Attr():
            return value
        case pb.Shape():
            return pb.Attr(shape=value)
        case np.ndarray() | np.generic():
            return pb.Attr(tensor=encode_tensor(value))
        case bool():
            return pb.Attr(flag=value)
        case int():
            return pb.Attr(integer=value)
        case float():
            return pb.Attr(number=value)
        case str():
            return pb.Attr(text=value)
        case [*values] if any(isinstance(v, float) for v in values):
            return pb.Attr(floats={"values": values})
        case [*values]:
            return pb.Attr(ints={"values": [-1 if v is None else v for v in values]})
    return pb.Attr(dtype=encode_dtype(value))
