"""ONNX Runtime behind gRPC, which keeps nothing between calls.

Run as a program, with a model's path and a number of threads, it serves until its input ends.
"""

import sys
from concurrent.futures import ThreadPoolExecutor

import grpc

from tests.support.protocol import decode_tensor, encode_dtype, pb
from tests.support.reference_decoder import OnnxRuntimeModel

ANY_SIZE = [("grpc.max_receive_message_length", -1)]


class RemoteModel:
    """Tensors travel both ways as the feeds of a RunRequest, for those have names."""

    def __init__(self, address):
        self.call = grpc.insecure_channel(address, ANY_SIZE).unary_unary("/Peer/Run")

    def __call__(self, feeds):
        return unpack(self.call(pack(feeds)))


def pack(arrays):
    message = pb.RunRequest()
    for name, array in arrays.items():  # Filled in place, which copies each array least.
        value = message.feeds.add(tensor=name).value
        value.dtype, value.data = encode_dtype(array.dtype), array.tobytes()
        value.shape.extend(array.shape)
    return message.SerializeToString()


def unpack(data):
    return {feed.tensor: decode_tensor(feed.value) for feed in pb.RunRequest.FromString(data).feeds}


def serve(path, threads):
    model = OnnxRuntimeModel(path, int(threads))
    run = grpc.unary_unary_rpc_method_handler(lambda data, _: pack(model(unpack(data))))
    handler = grpc.method_handlers_generic_handler("Peer", {"Run": run})
    server = grpc.server(ThreadPoolExecutor(1), [handler], options=ANY_SIZE)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(f"127.0.0.1:{port}", flush=True)
    sys.stdin.read()
    server.stop(0)


if __name__ == "__main__":
    serve(*sys.argv[1:])
