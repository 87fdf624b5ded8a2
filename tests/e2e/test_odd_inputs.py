"""Every op on seeded odd inputs and attributes gives a result or a status that names the cause."""

import math
import os
import random

import grpc
import numpy as np
import pytest

from tests.support import protocol
from tests.support.daemon import Daemon
from tests.support.protocol import Stub, pb
from tests.support.raw_client import Session, node
from tests.support.waiting import wait_until

SEED = int(os.environ.get("GRAPHD_SWEEP_SEED", "0"))
CASES_PER_OP = int(os.environ.get("GRAPHD_SWEEP_CASES", "20"))

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "float32", "float64"]
VALUES = INTEGERS + FLOATS + ["bool", "string"]
FAMILIES = {"integer": INTEGERS, "float": FLOATS, "number": INTEGERS + FLOATS}
FAMILIES |= {"any": VALUES, "any value": VALUES}
EXTREMES = [2**31 - 1, -(2**31), 2**32, 2**40, 2**56, 2**62, 2**63 - 1, -(2**63)]
VAGUE = {grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN, grpc.StatusCode.UNAVAILABLE}


class Case:
    """A node called "op", and the nodes and feeds of its inputs."""

    def __init__(self, op, seed):
        self.random = random.Random(seed)
        self.nodes, self.feeds = [], {}
        self.tame = self.chance(0.4)  # Or ops with many operands would never get past their checks.
        self.usual_shape = self.shape()
        self.usual_index_shape = self.index_shape()
        shared = [arg for arg in op.inputs if arg.same_type]
        self.usual_type = self.dtype(shared[0].types if shared else "any")
        inputs = [
            self.input(arg)
            for arg in op.inputs
            for _ in range(self.random.randrange(4) if arg.list else 1)
        ]
        given = [a for a in op.attributes if not a.default_value or self.chance(0.4)]
        self.nodes.append(node("op", op.name, *inputs, **{a.name: self.attr(a) for a in given}))

    def chance(self, probability):
        return self.random.random() < probability

    def integer(self):
        if self.tame:
            return self.random.choice([0, 1, 1, 2])
        return self.random.choice(EXTREMES if self.chance(0.1) else [-2, -1, 0, 0, 0, 1, 1, 2, 3])

    def number(self):
        odd = [math.nan, math.inf, -math.inf, 1e30, 1e-30, -0.0]
        return self.random.choice(odd) if self.chance(0.15) else self.integer() / 2

    def shape(self):
        rank = self.random.choice([0, 1, 1, 2, 2, 2, 3, 4])
        return [self.random.choice([0, 1, 1, 2, 2, 2, 3, 3, 17]) for _ in range(rank)]

    def index_shape(self):
        rank = len(self.usual_shape)
        return self.random.choice([[], [], [1], [rank], [rank], [rank, 2], self.shape()])

    def dtype(self, types):
        names = [name for word in types.split(" or ") for name in FAMILIES.get(word, [word])]
        return self.random.choice([name for name in names if name in VALUES])

    def array(self, dtype, shape):
        if dtype == "string":
            return np.full(shape, b"odd", object)
        draw = self.number if dtype in FLOATS else self.integer
        with np.errstate(over="ignore"):
            return np.array([draw() for _ in range(math.prod(shape))]).astype(dtype).reshape(shape)

    def attr(self, attribute):
        count = self.random.randrange(4)
        return {
            "bool": lambda: self.chance(0.5),
            "int": self.integer,
            "float": self.number,
            "type": lambda: self.usual_type if self.chance(0.5) else self.dtype("any"),
            "shape": lambda: [self.integer() for _ in range(count)],
            "tensor": lambda: self.array(self.dtype("any"), self.shape()),
            "list(int)": lambda: [self.integer() for _ in range(count)],
            "list(float)": lambda: [self.number() for _ in range(count)],
            "list(string)": list,
        }.get(attribute.kind, lambda: attribute.default_value.strip('"'))()

    def add(self, op, *inputs, **attrs):
        self.nodes.append(node(f"n{len(self.nodes)}", op, *inputs, **attrs))
        return self.nodes[-1].name

    def constant(self, values):
        return self.add("Const", value=np.array(values, np.int64))

    def input(self, arg):
        if arg.types == "resource":
            return self.variable()
        if arg.types == "int32 or int64" and not arg.same_type:
            shape = self.usual_index_shape if self.chance(0.7) else self.index_shape()
            return self.tensor(self.dtype(arg.types), shape)
        dtype = self.usual_type if arg.same_type or "any" in arg.types else self.dtype(arg.types)
        likely = [self.usual_shape] * 3 + [[], [], self.usual_shape[-1:], self.shape()]
        return self.tensor(dtype, self.random.choice(likely))

    def variable(self):
        handle = self.add("VarHandleOp", dtype=self.usual_type)
        assign = self.add(
            "AssignVariableOp", handle, self.tensor(self.usual_type, self.usual_shape)
        )
        return self.add("Identity", handle, after=[assign])

    def tensor(self, dtype, shape):
        """A constant or a feed; some are seen through a view that is strided, or huge."""
        if self.chance(0.08):
            huge = [self.random.choice([dim, dim, 0, 2**31, 2**40]) for dim in shape]
            return self.add("BroadcastTo", self.source(dtype, []), self.constant(huge))
        if self.chance(0.25):
            order = self.constant(range(len(shape))[::-1])
            return self.add("Transpose", self.source(dtype, shape[::-1]), order)
        if self.chance(0.15):
            return self.add(
                "ReverseV2", self.source(dtype, shape), self.constant(range(len(shape)))
            )
        return self.source(dtype, shape)

    def source(self, dtype, shape):
        value = self.array(dtype, shape)
        if self.chance(0.4):
            return self.add("Const", value=value)
        declared = self.random.choice([None, [None] * len(shape), shape])
        name = self.add("Placeholder", dtype=dtype, shape=protocol.encode_shape(declared))
        self.feeds[name] = value
        return name


def outcome(stub, case, **options):
    """The op's values, or None if it was refused."""
    with Session(stub, **options) as session:
        try:
            types = session.extend(case.nodes).nodes[-1].outputs
            fetches = [f"op:{i}" for i in range(len(types))]
            values = session.run(fetches, case.feeds, targets=["op"], timeout=10)
        except grpc.RpcError as error:
            assert error.code() not in VAGUE, error.details()
            assert error.code() != grpc.StatusCode.DEADLINE_EXCEEDED
            return None
    for value, inferred in zip(values, types, strict=True):
        assert protocol.encode_dtype(value.dtype) == inferred.dtype
        if (dims := protocol.decode_shape(inferred.shape)) is not None:
            assert all(dim in (None, got) for dim, got in zip(dims, value.shape, strict=True))
    return values


def check(stub, op, case):
    """Returns whether the op gave a result, which must not depend on the optimisations."""
    optimised, plain = outcome(stub, case), outcome(stub, case, disabled_passes=["all"])
    if optimised is None or plain is None:
        return False
    for a, b in zip(optimised, plain, strict=True):
        assert a.shape == b.shape
        if a.dtype.kind == "f" and not op.stateful:
            np.testing.assert_allclose(a, b, rtol=1e-3)
        elif not op.stateful:
            np.testing.assert_array_equal(a, b)
    return True


def test_every_op_answers_odd_inputs():
    with Daemon("--memory-limit=64MiB") as daemon:
        stub = Stub(daemon.address)
        ops = stub.ListOps(pb.ListOpsRequest()).ops
        results = 0
        for op in ops:
            for number in range(CASES_PER_OP):
                case = Case(op, f"{SEED} {op.name} {number}")
                try:
                    results += check(stub, op, case)
                except (AssertionError, grpc.RpcError) as error:
                    pytest.fail(f"{op.name}, case {number}: {error}\n{case.nodes}\n{case.feeds}")
        assert results > len(ops) * CASES_PER_OP / 4
        wait_until(lambda: stub.ListDevices(pb.ListDevicesRequest()).memory_bytes == 0)
