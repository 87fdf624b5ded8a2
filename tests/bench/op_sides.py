"""graphd and its peers, each set up to run one case of op_bench `copies` times in a call.

A side has the `results` of one run of the op, and `seconds()`, which makes a call and gives the
time of one copy without the cost of the call itself.
"""

import inspect
import os
from functools import cache

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import numpy as np
import onnxruntime
import tensorflow as tf
from onnx import helper
from onnxruntime.capi import onnxruntime_pybind11_state as onnx_errors

from tests.bench.op_case import Case, Imported, Operand, fed
from tests.bench.turns import seconds
from tests.support.onnx_models import make_model
from tests.support.protocol import encode_shape

THREADS = len(os.sched_getaffinity(0))
CONSTANT_ROLES = "constant", "weights"
OPSET = 21
VIEW_NS = 150
NOTHING = Case("Identity", fed(0), onnx="Identity")

tf.config.threading.set_intra_op_parallelism_threads(THREADS)
tf.config.threading.set_inter_op_parallelism_threads(1)
tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})


def reversed_axes(operand):
    return np.arange(operand.value.ndim, dtype=np.int32)[::-1]


def as_onnx(operand):
    """ONNX's shapes and axes are int64. A case may also give a constant of its own."""
    if not isinstance(operand, Operand):
        return Operand(np.asarray(operand), "constant")
    if operand.role == "constant" and operand.value.dtype == np.int32:
        return Operand(operand.value.astype(np.int64), "constant")
    return Operand(np.asarray(operand.value, order="C"), operand.role)


def onnx_model(case, operands, copies, outputs):
    """Returns its bytes, its feeds and the names of its results."""
    operands = {f"in{i}": as_onnx(x) for i, x in enumerate(case.onnx.inputs(*operands))}
    feeds = {n: x.value for n, x in operands.items() if x.role not in CONSTANT_ROLES}
    constants = {n: x.value for n, x in operands.items() if x.role in CONSTANT_ROLES}
    nodes, results = [], []
    for copy in range(copies):
        turned = {n: f"{n}_{copy}" for n, x in operands.items() if x.role == "transposed"}
        nodes += [helper.make_node("Transpose", [old], [new]) for old, new in turned.items()]
        inputs = [turned.get(name, name) for name in operands]
        results += [f"out{copy}_{i}" for i in range(outputs)]
        nodes += [helper.make_node(case.onnx.op, inputs, results[-outputs:], **case.onnx.attrs)]
    model = make_model(nodes, feeds, results, constants, opset=OPSET)
    return model.SerializeToString(), feeds, results


class Graphd:
    """Reads handles, and takes its time from the daemon's trace.

    Each copy has placeholders of its own, so that the daemon cannot merge them.
    """

    def __init__(self, session, case, operands):
        self.session, self.case, self.operands = session, case, operands
        self.feeds, self.targets, self.copies = {}, [], 0
        self.sources = [self.source(operand) for operand in operands]
        results = self.add_copy()
        self.results = session.run(results, self.feeds, targets=self.targets)
        if not results:
            read = session.op("ReadVariableOp", self.sources[0], dtype=operands[0].value.dtype)
            self.results = [session.run(read)]

    def source(self, operand):
        """A handle for what is fed, and otherwise a tensor."""
        session, value = self.session, operand.value
        if operand.role in CONSTANT_ROLES:
            return session.constant(value)
        if operand.role != "variable":
            return session.upload(value)
        variable = session.op("VarHandleOp", dtype=value.dtype, shape=encode_shape(value.shape))
        first, handle = session.placeholder(value.dtype), session.upload(value)
        session.run([], {first: handle}, targets=[session.op("AssignVariableOp", variable, first)])
        session.release(handle)
        return variable

    def input(self, source, operand):
        if isinstance(source, str):
            return source
        tensor = self.session.placeholder(operand.value.dtype, operand.value.shape)
        self.feeds[tensor] = source
        if operand.role == "transposed":
            return self.session.op("Transpose", tensor, reversed_axes(operand))
        return tensor

    def add_copy(self):
        session, name = self.session, f"copy{self.copies}"
        if isinstance(self.case, Imported):
            model = onnx_model(self.case, self.operands, 1, self.case.outputs)[0]
            ports = session.import_model(model)
            self.feeds |= {port.tensor: self.sources[int(port.name[2:])] for port in ports.inputs}
            results = [port.tensor for port in ports.outputs]
        else:
            inputs = map(self.input, self.sources, self.operands)
            results = session.multi_op(self.case.op, *inputs, name=name, **self.case.attrs)
        # Flattening makes a view lay out its elements, as the peers do.
        self.targets += [session.op("Reshape", x, np.int32([-1, 1])) for x in results] or [name]
        self.copies += 1
        return results

    def seconds(self):
        events = self.session.trace([], self.feeds, targets=self.targets)
        # A Reshape that only makes a view is not the op's work.
        work = (e.duration_ns for e in events if e.op != "Reshape" or e.duration_ns > VIEW_NS)
        return max(sum(work), 1) * 1e-9 / self.copies


class Peer:
    """Runs in this process. Its time is that of a call, less that of a call which does nothing."""

    least_call = float("inf")

    def seconds(self):
        empty_calls = (seconds(self.empty().call)[0] for _ in range(3))
        type(self).least_call = min(self.least_call, *empty_calls)
        return (seconds(self.call)[0] - self.least_call) / self.copies

    @classmethod
    @cache
    def empty(cls):
        return cls(NOTHING, NOTHING.operands(), 1)


class TensorFlow(Peer):
    name = "TensorFlow"
    LacksKernel = tf.errors.NotFoundError, tf.errors.UnimplementedError

    def __init__(self, case, operands, copies):
        self.case, self.operands, self.copies = case, operands, copies
        self.sources = [self.source(operand) for operand in operands]
        self.results = [x.numpy() for x in self.apply() or self.sources[:1]]
        self.call = tf.function(self.apply_in_turn, autograph=False).get_concrete_function()

    @staticmethod
    def source(operand):
        if operand.role == "variable":
            return tf.Variable(operand.value)
        return tf.constant(operand.value)

    def apply(self):
        inputs = [
            tf.transpose(x) if operand.role == "transposed" else getattr(x, "handle", x)
            for x, operand in zip(self.sources, self.operands, strict=True)
        ]
        function, attrs = getattr(tf.raw_ops, self.case.op), self.case.attrs
        names = [name for name in inspect.signature(function).parameters if name not in attrs]
        results = function(**dict(zip(names, self.case.grouped(inputs), strict=False)), **attrs)
        return [x for x in tf.nest.flatten(results) if isinstance(x, tf.Tensor)]

    def apply_in_turn(self):
        results = []
        for _ in range(self.copies):
            with tf.control_dependencies(results):
                results = self.apply()
        return results


class OnnxRuntime(Peer):
    name = "ONNX Runtime"
    LacksKernel = onnx_errors.NotImplemented, onnx_errors.InvalidGraph

    def __init__(self, case, operands, copies, outputs=1):
        self.copies = copies
        model, self.feeds, results = onnx_model(case, operands, copies, outputs)
        session = self.load(model)
        binding = session.io_binding()
        for name, value in self.feeds.items():
            binding.bind_cpu_input(name, value)
        values = session.run(results[:outputs], self.feeds)
        # The copies write to the same memory, as those of the other sides do.
        self.rooms = [onnxruntime.OrtValue.ortvalue_from_numpy(value.copy()) for value in values]
        for name, room in zip(results, self.rooms * copies, strict=True):
            binding.bind_ortvalue_output(name, room)
        self.call = lambda: session.run_with_iobinding(binding)
        self.results = case.onnx.results(*values)

    @staticmethod
    def load(model):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = THREADS
        options.log_severity_level = 4
        # Or its threads would spin through the other sides' turns.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        return onnxruntime.InferenceSession(
            model,
            options,
            disabled_optimizers=["CommonSubexpressionElimination"],
        )
