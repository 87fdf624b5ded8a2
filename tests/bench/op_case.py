"""The words in which the files of op_cases/ describe what op_bench times."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

# Of the largest element. Peers add in other orders, and some keep their totals in half precision.
TOLERANCES = {"float16": 3e-2, "bfloat16": 3e-2, "float32": 2e-4, "float64": 1e-9}


@dataclass(frozen=True)
class Data:
    """An input that is known only when the op runs. Any other value is a constant of the graph."""

    label: str
    make: Callable[[np.random.Generator], np.ndarray]
    # "transposed" goes through a Transpose first; "variable" is updated; "weights" is a constant.
    role: str = "fed"

    @property
    def T(self):
        return replace(self, label=f"{self.label}ᵀ", role="transposed")

    def then(self, word, change):
        return replace(self, label=f"{word} {self.label}", make=lambda r: change(self.make(r)))


def uniform(dtype, *shape, low=None, high=None):
    """Floats are from -2 to 2 and integers from 0 to 99, unless told otherwise."""
    dtype = np.dtype(dtype)
    label = f"{dtype.name}[{','.join(map(str, shape))}]"
    if low is not None or high is not None:
        label += f"∈{'' if low is None else low}..{'' if high is None else high}"
    if dtype.kind in "iub":
        bounds = low or 0, 2 if dtype.kind == "b" else high or 100
        return Data(label, lambda r: np.asarray(r.integers(*bounds, shape), dtype))
    bounds = -2 if low is None else low, 2 if high is None else high
    return Data(label, lambda r: np.asarray(r.uniform(*bounds, shape), dtype))


f16, f32, f64, u8, i32, i64, flags = (
    partial(uniform, dtype)
    for dtype in ("float16", "float32", "float64", "uint8", "int32", "int64", "bool")
)


def fed(value, dtype="int32"):
    """For an op that would otherwise be worked out before it runs."""
    return Data(str(value), lambda _: np.array(value, dtype))


def variable(data):
    return replace(data, role="variable")


def weights(data):
    return replace(data, label=f"constant {data.label}", role="weights")


@dataclass
class Operand:
    value: np.ndarray
    role: str


@lru_cache(maxsize=32)
def drawn(data, seed):
    return data.make(np.random.default_rng(seed))


class Onnx:
    """The op in ONNX. `inputs` rearranges the flat operands of the case, and `results` its own."""

    def __init__(self, op, inputs=lambda *all: all, results=lambda *all: all, **attrs):
        self.op, self.inputs, self.results, self.attrs = op, inputs, results, attrs


def first(count):
    return lambda *operands: operands[:count]


def same_values(actual, expected):
    if actual.dtype.name not in TOLERANCES:
        return np.array_equal(actual, expected)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0).astype(np.float64)
    atol = TOLERANCES[actual.dtype.name] * scale
    return np.allclose(actual.astype(np.float64), expected, rtol=0, atol=atol, equal_nan=True)


def same_magnitudes(actual, expected):
    """For factors whose signs are arbitrary."""
    return same_values(np.abs(actual), np.abs(expected))


def same_distribution(actual, expected):
    actual, expected = (x.astype(np.float64) for x in (actual, expected))
    slack = 6 * expected.std() / np.sqrt(expected.size)
    return abs(actual.mean() - expected.mean()) < slack > abs(actual.std() - expected.std()) / 2


class Case:
    """An op of tf.raw_ops with its inputs in order. A list of Data is a list input."""

    def __init__(self, op, *inputs, onnx=None, agree=same_values, **attrs):
        self.op, self.inputs, self.agree, self.attrs = op, inputs, agree, attrs
        self.onnx = Onnx(onnx) if isinstance(onnx, str) else onnx

    def __str__(self):
        def describe(x):
            return f"{len(x)}×{x[0].label}" if is_list(x) else getattr(x, "label", str(x))

        attrs = (f"{name}={value}" for name, value in self.attrs.items())
        return " ".join([self.op, *map(describe, self.inputs), *attrs])

    def operands(self):
        """Flat, with a list input spread out."""
        flat = [x for each in self.inputs for x in (each if is_list(each) else [each])]
        return [as_operand(x, seed) for seed, x in enumerate(flat)]

    def grouped(self, flat):
        flat = iter(flat)
        return [[next(flat) for _ in x] if is_list(x) else next(flat) for x in self.inputs]


class Imported(Case):
    """An op of ONNX, which graphd imports."""

    def __init__(self, op, *inputs, outputs=1, agree=same_values, **attrs):
        super().__init__(op, *inputs, onnx=Onnx(op, **attrs), agree=agree, **attrs)
        self.outputs = outputs


def is_list(value):
    return isinstance(value, list) and bool(value) and isinstance(value[0], Data)


def as_operand(value, seed):
    if isinstance(value, Data):
        return Operand(drawn(value, seed), value.role)
    array = np.asarray(value)
    if not hasattr(value, "dtype"):
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int32)
    return Operand(array, "constant")
