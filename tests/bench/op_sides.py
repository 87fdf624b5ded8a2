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

from tests.bench.op_case import Case, Operand, fed
from tests.bench.turns import seconds
from tests.support.onnx_models import make_model

THREADS = len(os.sched_getaffinity(0))
CONSTANT_ROLES = "constant", "weights"
VIEW_NS = 150
NOTHING = Case("Identity", fed(0), onnx="Identity")

tf.config.threading.set_intra_op_parallelism_threads(THREADS)
tf.config.threading.set_inter_op_parallelism_threads(1)
tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})


def reversed_axes(operand):
    return np.arange(operand.value.ndim, dtype=np.int32)[::-1]


class Graphd:
    """Reads handles, and takes its time from the daemon's trace. The session must not merge."""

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
        session, value = self.session, operand.value
        if operand.role in CONSTANT_ROLES:
            return session.constant(value)
        tensor, handle = session.placeholder(value.dtype, value.shape), session.upload(value)
        if operand.role != "variable":
            self.feeds[tensor] = handle
            return tensor
        variable = session.op("VarHandleOp", dtype=value.dtype, shape=session.types[tensor].shape)
        session.run(
            [], {tensor: handle}, targets=[session.op("AssignVariableOp", variable, tensor)]
        )
        session.release(handle)
        return variable

    def add_copy(self):
        session, name = self.session, f"copy{self.copies}"
        inputs = [
            session.op("Transpose", x, reversed_axes(o)) if o.role == "transposed" else x
            for x, o in zip(self.sources, self.operands, strict=True)
        ]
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
        operands = {f"in{i}": self.adapt(x) for i, x in enumerate(case.onnx.inputs(*operands))}
        self.feeds = {n: x.value for n, x in operands.items() if x.role not in CONSTANT_ROLES}
        constants = {n: x.value for n, x in operands.items() if x.role in CONSTANT_ROLES}
        nodes, results = [], []
        for copy in range(copies):
            turned = {n: f"{n}_{copy}" for n, x in operands.items() if x.role == "transposed"}
            nodes += [helper.make_node("Transpose", [old], [new]) for old, new in turned.items()]
            inputs = [turned.get(name, name) for name in operands]
            results += [f"out{copy}_{i}" for i in range(outputs)]
            nodes += [helper.make_node(case.onnx.op, inputs, results[-outputs:], **case.onnx.attrs)]
        session = self.load(make_model(nodes, self.feeds, results, constants, opset=20))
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
    def adapt(operand):
        """ONNX's shapes and axes are int64. A case may also give a constant of its own."""
        if not isinstance(operand, Operand):
            return Operand(np.asarray(operand), "constant")
        if operand.role == "constant" and operand.value.dtype == np.int32:
            return Operand(operand.value.astype(np.int64), "constant")
        return Operand(np.asarray(operand.value, order="C"), operand.role)

    @staticmethod
    def load(model):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = THREADS
        options.log_severity_level = 4
        # Or its threads would spin through the other sides' turns.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        return onnxruntime.InferenceSession(
            model.SerializeToString(),
            options,
            disabled_optimizers=["CommonSubexpressionElimination"],
        )
