"""The variable ops on every type, against TensorFlow's variables."""

import numpy as np
import pytest

from tests.support.arrays import NUMBERS, every_type, i32, sample, samples, strided
from tests.support.raw_client import fails


class Twins:
    """A variable in the daemon and one in TensorFlow, which undergo the same ops."""

    def __init__(self, session, value):
        import tensorflow as tf

        self.session = session
        self.dtype = value.dtype
        self.raw_ops = tf.raw_ops
        self.ours = session.op("VarHandleOp", dtype=value.dtype)
        self.theirs = tf.Variable(value)
        self.update("AssignVariableOp", value=value)

    def update(self, op, handle="resource", **operands):
        *leading, last = operands.values()
        view, feeds = strided(self.session, last)
        self.session.run([], feeds, targets=[self.session.op(op, self.ours, *leading, view)])
        getattr(self.raw_ops, op)(**{handle: self.theirs.handle}, **operands)
        self.read("ReadVariableOp")

    def read(self, op, indices=None, **attrs):
        operands = {} if indices is None else {"indices": indices}
        actual = self.session.run(self.session.op(op, self.ours, *operands.values(), **attrs))
        oracle = getattr(self.raw_ops, op)
        expected = oracle(resource=self.theirs.handle, dtype=self.dtype, **operands, **attrs)
        np.testing.assert_array_equal(actual, np.asarray(expected.numpy(), self.dtype), strict=True)


@pytest.mark.parametrize("dtype", NUMBERS, ids=str)
def test_adding_and_subtracting(session, dtype):
    for rng, x in samples(dtype):
        variable = Twins(session, x)
        for op in ("AssignAddVariableOp", "AssignSubVariableOp", "AssignSubVariableOp"):
            variable.update(op, value=sample(rng, x.shape, dtype))


@every_type
def test_rows(session, dtype):
    scatters = ["ResourceScatterUpdate"] + ["ResourceScatterAdd"] * (dtype in NUMBERS)
    for rng, x in samples(dtype, least_rank=2)[1:]:
        variable = Twins(session, x)
        for count in [(), (0,), (2, 3)]:
            indices = np.asarray(rng.integers(len(x), size=count))
            for op in scatters:
                for shape in [count + x.shape[1:], ()]:
                    variable.update(op, indices=indices, updates=sample(rng, shape, dtype))
            variable.read("ResourceGather", indices)
        per_row = i32(rng.integers(x.shape[1], size=(len(x), 4)))
        variable.read("ResourceGather", per_row, batch_dims=1)


@pytest.mark.parametrize("dtype", ["float16", "float32", "int32", "int64"])
def test_combining_rows_and_slices(session, dtype):
    rng = np.random.default_rng(0)
    variable = Twins(session, sample(rng, (5, 3), dtype))
    for kind in ("Sub", "Mul", "Div", "Min", "Max"):
        updates = 2 ** rng.integers(0, 3, (3, 3)).astype(dtype)
        variable.update("ResourceScatter" + kind, indices=i32([4, 1, 4]), updates=updates)
    for kind in ("Update", "Add", "Sub", "Min", "Max"):
        op, indices = "ResourceScatterNd" + kind, i32([[4, 1], [0, 2]])
        variable.update(op, handle="ref", indices=indices, updates=sample(rng, 2, dtype))
    variable.read("ResourceGatherNd", i32([[3], [0]]))
    bounds = {"begin": i32([3]), "end": i32([0]), "strides": i32([-2])}
    variable.update("ResourceStridedSliceAssign", "ref", **bounds, value=sample(rng, 3, dtype))


def test_counting_and_destroying(session):
    counter = Twins(session, i32(1)).ours
    assert session.run(session.op("VariableShape", counter)).shape == (0,)
    count = session.op("ResourceCountUpTo", counter, limit=3, T=np.dtype("int32"))
    assert [session.run(count) for _ in range(2)] == [1, 2]
    with fails("LIMIT_REACHED"):
        session.run(count)
    session.run(targets=[session.op("DestroyResourceOp", counter)])
    with fails("UNINITIALIZED"):
        session.run(count)
