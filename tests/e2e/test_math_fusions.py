"""Norms and GELU are recognised in any spelling, and nothing else is taken for them."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

from tests.support.arrays import operand
from tests.support.raw_client import Session

SLOPE = math.sqrt(2 / math.pi)
ROOT_2 = math.sqrt(2)


def operator(op, swap=False):
    return lambda a, b: a.apply(op, *((b, a) if swap else (a, b)))


@dataclass
class Term:
    """A tensor with operators, so that the cases below read as formulas."""

    session: Session
    name: str
    dtype: str

    def apply(self, op, *inputs, **attrs):
        inputs = [x.name if isinstance(x, Term) else np.array(x, self.dtype) for x in inputs]
        return Term(self.session, self.session.op(op, *inputs, **attrs), self.dtype)

    def to(self, op, *others):
        return self.apply(op, self, *others)

    def mean(self, axis=-1, keep_dims=True):
        name = self.session.op("Mean", self.name, [axis], keep_dims=keep_dims)
        return Term(self.session, name, self.dtype)

    __add__, __radd__ = operator("AddV2"), operator("AddV2", swap=True)
    __mul__, __rmul__ = operator("Mul"), operator("Mul", swap=True)
    __truediv__, __rtruediv__ = operator("RealDiv"), operator("RealDiv", swap=True)
    __sub__, __pow__ = operator("Sub"), operator("Pow")


def centered(x, **options):
    return x - x.mean(**options)


def spread(x, **options):
    return (centered(x, **options) ** 2).mean(**options) + 1e-3


def as_tensorflow(x, scale, offset, shifted=None):
    gain = (x.to("SquaredDifference", x.mean()).mean() + 1e-3).to("Rsqrt") * scale
    return x * gain + (offset - (shifted or x).mean() * gain)


LAYER_NORMS = [
    lambda x, s, o: centered(x) / spread(x).to("Sqrt") * s + o,
    lambda x, s, o: o + s * (centered(x, axis=2) / spread(x, axis=2) ** 0.5),
    lambda x, s, o: spread(x).to("Rsqrt") * centered(x) * s + o,
    lambda x, s, o: centered(x) * spread(x).to("Sqrt").to("Reciprocal") * s + o,
    lambda x, s, o: centered(x) * (1 / spread(x).to("Sqrt")) * s + o,
    lambda x, s, o: centered(x) * (s * spread(x) ** -0.5) + o,
    lambda x, s, o: centered(x) / (0.1 + centered(x).to("Square").mean()).to("Sqrt") * s + o,
    lambda x, s, o: centered(x) / spread(x).to("Sqrt") * np.ones((2, 1, 1, 1)) + x,
    as_tensorflow,
]
NOT_LAYER_NORMS = [
    lambda x, s, o: centered(x, axis=1) / spread(x, axis=1).to("Sqrt") * s + o,
    lambda x, s, o: centered(x) / spread(x, axis=0).to("Sqrt") * s + o,
    lambda x, s, o: centered(x, keep_dims=False) / spread(x).to("Sqrt") * s + o,
    lambda x, s, o: centered(x) / spread(x * 2).to("Sqrt") * s + o,
    lambda x, s, o: (x.mean() - x) / spread(x).to("Sqrt") * s + o,
    lambda x, s, o: spread(x).to("Sqrt") / centered(x) * s + o,
    lambda x, s, o: centered(x) * spread(x).to("Sqrt") * s + o,
    lambda x, s, o: centered(x) * (2 / spread(x).to("Sqrt")) * s + o,
    lambda x, s, o: centered(x) / ((centered(x) ** 4).mean() + 1e-3).to("Sqrt") * s + o,
    lambda x, s, o: centered(x) / ((x**2).mean() + 1e-3).to("Sqrt") * s + o,
    lambda x, s, o: centered(x) / ((centered(x) ** 2).mean() + s * s).to("Sqrt") * s + o,
    lambda x, s, o: as_tensorflow(x, s, o, shifted=x + 1),
]
RMS_NORMS = [
    lambda x, s, _: s * (x * ((x**2).mean() + 1e-3).to("Rsqrt")),
    lambda x, s, _: x * (1 / ((x * x).mean(axis=2) + 1e-3).to("Sqrt")) * s,
    lambda x, s, _: x / (1e-3 + x.to("Square").mean()).to("Sqrt") * (s + 1),
    lambda x, s, _: x * (((x**2).mean() + 1e-3) ** -0.5 * s),
]
NOT_RMS_NORMS = [
    lambda x, s, _: s * (x * ((x**2).mean(axis=1) + 1e-3).to("Rsqrt")),
    lambda x, s, _: s * (x * ((x * s).mean() + 1e-3).to("Rsqrt")),
    lambda x, s, _: s * (x * (x.to("SquaredDifference", x.mean()).mean() + 1e-3).to("Rsqrt")),
    lambda x, s, _: s * ((x + 1) * ((x**2).mean() + 1e-3).to("Rsqrt")),
]
GELUS = [
    lambda x, *_: x * ((x / ROOT_2).to("Erf") + 1) * 0.5,
    lambda x, *_: 0.5 * x * (1 + (x * math.sqrt(0.5)).to("Erf")),
    lambda x, *_: (1 + (x / ROOT_2).to("Erf")) / 2 * x,
    lambda x, *_: x * (0.5 + 0.5 * (x / ROOT_2).to("Erf")),
    lambda x, s, _: (x * s) * ((x * s / ROOT_2).to("Erf") + [1]) * 0.5,
    lambda x, *_: 0.5 * x * (1 + (SLOPE * (x + 0.044715 * x**3)).to("Tanh")),
    lambda x, *_: 0.5 * (x * (1 + (SLOPE * (x + x * x * x * 0.044715)).to("Tanh"))),
    lambda x, *_: 0.5 * x * (1 + (x * SLOPE * (1 + 0.044715 * x * x)).to("Tanh")),
]
NOT_GELUS = [
    lambda x, *_: x * ((x / ROOT_2).to("Erf") + 1) * 0.501,
    lambda x, *_: x * ((x / 1.414).to("Erf") + 1) * 0.5,
    lambda x, *_: x * ((x / ROOT_2).to("Erf") + 2) * 0.25,
    lambda x, *_: x * ((x / ROOT_2).to("Erf") - 1) * 0.5,
    lambda x, *_: x * ((ROOT_2 / x).to("Erf") + 1) * 0.5,
    lambda x, *_: x * ((x / ROOT_2).to("Tanh") + 1) * 0.5,
    lambda x, *_: x * ((x / ROOT_2).to("Erf") + [[[[1]]]]) * 0.5,
    lambda x, s, _: s * ((x / ROOT_2).to("Erf") + 1) * 0.5,
    lambda x, *_: 0.5 * x * (1 + (SLOPE * (x + 0.044715 * x**2)).to("Tanh")),
    lambda x, *_: 0.5 * x * (1 + (SLOPE * (x + 0.044715 * x**3 + 1)).to("Tanh")),
]


def evaluate(session, formula, dtype):
    """Returns the formula's value and the ops that ran."""
    values = [operand(dtype, shape, seed) for seed, shape in enumerate([(5, 5, 5), (5,), (5,)])]
    values[0][0, 0, :3] = np.nan, np.inf, -np.inf
    feeds = {session.placeholder(dtype, [None] * value.ndim): value for value in values}
    result = formula(*(Term(session, name, dtype) for name in feeds)).name
    return session.run(result, feeds), [event.op for event in session.trace([result], feeds)]


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float64", 1e-12)])
@pytest.mark.parametrize(
    ("op", "formulas", "fuses"),
    [
        ("LayerNorm", LAYER_NORMS, True),
        ("LayerNorm", NOT_LAYER_NORMS, False),
        ("RmsNorm", RMS_NORMS, True),
        ("RmsNorm", NOT_RMS_NORMS, False),
        ("Gelu", GELUS, True),
        ("Gelu", NOT_GELUS, False),
    ],
)
def test_fusion_keeps_the_result(session, unoptimised, dtype, tolerance, op, formulas, fuses):
    for index, formula in enumerate(formulas):
        fused, ops = evaluate(session, formula, dtype)
        plain, plain_ops = evaluate(unoptimised, formula, dtype)
        assert op not in plain_ops
        assert (ops[-1] == op and len(ops) <= 2) if fuses else op not in ops, (index, ops)
        np.testing.assert_allclose(fused, plain, rtol=tolerance, atol=tolerance, strict=True)
