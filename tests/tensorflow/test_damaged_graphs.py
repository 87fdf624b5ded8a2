"""Graphs that TensorFlow's client would never send get an answer, and the daemon goes on."""

import itertools

import grpc
import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from google.protobuf.wrappers_pb2 import BytesValue, StringValue

from tests.tensorflow import test_control_flow as formulas

OPS = "Switch Merge Enter Exit NextIteration LoopCond Identity While If Case Assign VariableV2"


def field(number, data):
    """A field of bytes, in the wire format."""
    return bytes([number << 3 | 2]) + BytesValue(value=data).SerializeToString()[1:]


def run_step(channel, graph, fetch, timeout=None):
    def call(rpc, request, timeout=None):
        return channel.unary_unary(f"/tensorflow.MasterService/{rpc}")(request, timeout=timeout)

    handle = StringValue.FromString(call("CreateSession", field(1, graph.SerializeToString())))
    session = field(1, handle.value.encode())
    try:
        call("RunStep", session + field(3, fetch.encode()), timeout)
    finally:
        call("CloseSession", session)


def damage(graph, rng):
    bodies = [graph.node, *(function.node_def for function in graph.library.function)]
    for _ in range(rng.integers(1, 4)):
        nodes = bodies[rng.integers(len(bodies))]
        if not nodes:
            continue
        node, other = (nodes[index] for index in rng.integers(len(nodes), size=2))
        match rng.integers(5):
            case 0:
                node.op = rng.choice(OPS.split())
            case 1:
                node.op = other.op
            case 2:
                del node.input[rng.integers(len(node.input) + 1) :]
            case 3:
                node.input.append(f"^{other.name}")
            case _ if node.input and other.input:
                node.input[rng.integers(len(node.input))] = other.input[0]


@pytest.mark.parametrize("formula", [formulas.branch_in_loop, formulas.nested_maps])
def test_random_damage(daemon, behaviour, formula):
    with tf.Graph().as_default() as original:
        x = tf.random_uniform([5, 3])
        (gradient,) = tf.gradients(formula(x, tf.size(tf.where(x[0] >= 0))), x)
    channel, codes = grpc.insecure_channel(daemon.address), set()
    run_step(channel, original.as_graph_def(), gradient.name)
    for seed in range(300):
        graph = original.as_graph_def()
        damage(graph, np.random.default_rng(seed))
        try:
            run_step(channel, graph, gradient.name, timeout=0.05)  # A loop may now be endless.
        except grpc.RpcError as error:
            codes.add(error.code())
            assert error.code().name not in ("INTERNAL", "UNAVAILABLE"), (seed, error.details())
    assert grpc.StatusCode.INVALID_ARGUMENT in codes


def test_branches_nest_only_so_deep(daemon):
    graph = tf.GraphDef()
    text = graph.node.add(name="0", op="Const")
    text.attr["value"].tensor.CopyFrom(tf.make_tensor_proto("x"))
    graph.node.add(name="random", op="RandomUniform", input=["shape"]).attr["dtype"].type = 1
    shape = graph.node.add(name="shape", op="Const")
    shape.attr["value"].tensor.CopyFrom(tf.make_tensor_proto([], tf.int32))
    for before, name in itertools.pairwise(map(str, range(2000))):
        graph.node.add(name=f"nan{name}", op="IsNan", input=["random"])
        graph.node.add(name=name, op="Switch", input=[before, f"nan{name}"])
    with pytest.raises(grpc.RpcError, match="branches nest"):
        run_step(grpc.insecure_channel(daemon.address), graph, "1999")
