"""The steps of optimisers, against TensorFlow's on variables of its own."""

import inspect
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.conformance.conftest import assert_same
from tests.support.arrays import i32, i64, operand
from tests.support.raw_client import fails

DENSE_ONLY = ["GradientDescent", "Adam", "AdamWithAmsgrad", "AdaMax", "AddSign", "PowerSign"]
BOTH = ["Momentum", "KerasMomentum", "Adagrad", "AdagradV2", "AdagradDA", "Adadelta", "RMSProp"]
BOTH += ["CenteredRMSProp", "Ftrl", "FtrlV2", "ProximalAdagrad", "ProximalGradientDescent"]
OPS = [f"ResourceApply{name}" for name in DENSE_ONLY + BOTH]
OPS += [f"ResourceSparseApply{name}" for name in BOTH]

SETTINGS = dict(lr=0.25, alpha=0.3, momentum=0.7, epsilon=0.01, rho=0.8, beta=0.6, beta1=0.9)
SETTINGS |= dict(beta2=0.95, beta1_power=0.5, beta2_power=0.75, l1=0.4, l2=0.2, l2_shrinkage=0.1)
SETTINGS |= dict(lr_power=-0.5, logbase=0.9, sign_decay=0.5, global_step=3)
OPTIONS = dict(use_nesterov=True, update_slots=False, multiply_linear_by_lr=True)
GRADIENTS = ("grad", "delta")


def variable(session, value):
    handle = session.op("VarHandleOp", dtype=value.dtype)
    session.run([], targets=[session.op("AssignVariableOp", handle, value)])
    return handle


def read(session, handle):
    return session.run(session.op("ReadVariableOp", handle))


def compare(session, op, dtype, shape, unusual=False, tolerance=None):
    import tensorflow as tf

    oracle = getattr(tf.raw_ops, op)
    names = list(inspect.signature(oracle).parameters)
    attrs = {name: value for name, value in OPTIONS.items() if unusual and name in names}
    names = names[: names.index("use_locking")]
    settings = SETTINGS | (dict(l1=0, lr_power=-0.7) if unusual else {})
    slots = [name for name in names if name not in (*settings, *GRADIENTS, "indices")]
    values = [operand(dtype, shape, seed, 0.5, 1) for seed in range(len(slots))]
    values = [4 * x if name == "ms" else x for name, x in zip(slots, values, strict=True)]
    ours = [variable(session, np.asarray(x, dtype)) for x in values]
    theirs = [tf.Variable(np.asarray(x, dtype)) for x in values]
    for step in range(2):
        given = {name: np.array(value, dtype) for name, value in settings.items()}
        given["global_step"] = i64(step + 1)
        given["indices"] = [i32([2, 0, 4]), i64([1, 2])][step]
        rows = (len(given["indices"]), *shape[1:]) if "indices" in names else shape
        given |= dict.fromkeys(GRADIENTS, operand(dtype, rows, 10 + step, -1, 1))
        operands = {name: given[name] for name in names[len(slots) :]}
        session.run([], targets=[session.op(op, *ours, *operands.values(), **attrs)])
        handles = {name: x.handle for name, x in zip(slots, theirs, strict=True)}
        oracle(**handles, **{name: tf.constant(x) for name, x in operands.items()}, **attrs)
    for handle, expected in zip(ours, theirs, strict=True):
        assert_same(read(session, handle), np.asarray(expected.numpy()), tolerance)


@pytest.mark.parametrize("op", OPS)
def test_steps(session, op):
    compare(session, op, np.dtype("float32"), (5, 7, 3))
    compare(session, op, np.dtype("float32"), (37,), unusual=True)
    compare(session, op, np.dtype("float64"), (5, 9001), unusual=True)
    # TensorFlow rounds every term of the formula to the narrow type, where it takes one at all.
    if "Proximal" not in op and "DA" not in op:
        compare(session, op, np.dtype("float16"), (5, 131), tolerance=1e-2)


@pytest.mark.parametrize("shape", [(), (0, 3)])
def test_scalar_and_empty_variables(session, shape):
    compare(session, "ResourceApplyAdam", np.dtype("float32"), shape)


def test_a_repeated_row_takes_two_steps(session):
    weights, velocity = (variable(session, np.zeros((2, 1))) for _ in range(2))
    operands = [np.array(1.0), np.ones((2, 1)), i32([1, 1]), np.array(0.5)]
    step = session.op("ResourceSparseApplyMomentum", weights, velocity, *operands)
    session.run([], targets=[step])
    assert read(session, weights).tolist() == [[0], [-2.5]]


def test_a_refused_step_changes_nothing(session):
    weights, slot, short = (variable(session, np.ones(n)) for n in (3, 3, 2))
    rate, gradient = np.array(0.5), np.ones(3)
    unset = session.op("VarHandleOp", dtype=rate.dtype)
    for reason, phrase, op, *inputs in [
        ("SHAPE_MISMATCH", "same shape", "ApplyAdagrad", short, rate, gradient),
        ("SHAPE_MISMATCH", "same shape", "ApplyAdagrad", slot, rate, np.ones(4)),
        ("SHAPE_MISMATCH", "rank 0", "ApplyAdagrad", slot, gradient, gradient),
        ("TYPE_MISMATCH", "holds float64", "ApplyAdagrad", slot, *np.float32([1, 1])),
        ("BAD_REQUEST", "different variables", "ApplyAdagrad", weights, rate, gradient),
        ("UNINITIALIZED", "assigned", "ApplyAdagrad", unset, rate, gradient),
        ("BAD_VALUE", "positive", "ApplyProximalAdagrad", slot, -rate, rate, rate, gradient),
        ("INDEX_OUT_OF_RANGE", "3", "SparseApplyAdagrad", slot, rate, gradient, i32([0, 1, 3])),
        ("SHAPE_MISMATCH", "shape", "SparseApplyAdagrad", slot, rate, gradient, i32([0])),
    ]:
        with fails(reason, phrase):
            session.run([], targets=[session.op(f"Resource{op}", weights, *inputs)])
        assert read(session, weights).tolist() == read(session, slot).tolist() == [1, 1, 1]


def test_steps_on_the_same_variables_in_either_order_do_not_block(session):
    a, b = (variable(session, np.zeros(50_000)) for _ in range(2))
    operands = [np.array(0.0), np.ones(50_000), np.array(1.0)]
    steps = [session.op("ResourceApplyMomentum", *pair, *operands) for pair in [(a, b), (b, a)]]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda step: session.run([], targets=[step]), steps * 50))
    assert set(read(session, a)) == set(read(session, b)) == {50}
