"""The variable ops on every type, against TensorFlow's variables."""

import numpy as np
import pytest

from tests.support.arrays import NUMBERS, every_type, i32, sample, samples, strided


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

    def update(self, op, **operands):
        *leading, last = operands.values()
        view, feeds = strided(self.session, last)
        self.session.run([], feeds, targets=[self.session.op(op, self.ours, *leading, view)])
        getattr(self.raw_ops, op)(resource=self.theirs.handle, **operands)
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
