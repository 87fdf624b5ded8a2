"""Runs that take long, of every family of kernels, for measuring how soon they stop."""

import numpy as np

from tests.support.raw_client import keep, node

MILLION = 1 << 20


class Operands:
    """Random tensors that the daemon makes and keeps, and the feeds that bring them to a run."""

    def __init__(self, session):
        self.session, self.feeds = session, {}

    def __getattr__(self, op):
        return lambda *inputs, **attrs: self.session.op(op, *inputs, **attrs)

    def kept(self, tensor, dtype):
        placeholder = self.session.placeholder(dtype)
        self.feeds[placeholder] = self.session.run(keep(tensor), self.feeds)
        return placeholder

    def floats(self, *shape, dtype="float32"):
        return self.kept(self.RandomUniform(np.int64(shape), dtype=dtype), dtype)

    def ints(self, *shape, below=1 << 40):
        return self.kept(self.RandomUniformInt(np.int64(shape), 0, below), "int64")


def convolution(o, op="Conv2D"):
    images, weights = o.floats(8, 128, 128, 128), o.floats(15, 15, 128, 128)
    window = {"strides": [1, 1, 1, 1], "padding": "SAME"}
    if op == "Conv2D":
        return o.Conv2D(images, weights, **window)
    return o.Conv2DBackpropFilter(images, o.Shape(weights), images, **window)


def attention(o):
    x = o.floats(1, 2, 16384, 128)
    return o.BatchMatMulV2(o.Softmax(o.BatchMatMulV2(x, x, adj_y=True)), x)


def long_chain(o):
    """Most of its time goes into planning."""
    x = o.floats(2)
    body = [node("x", "Placeholder", dtype="float32"), node("n0", "Neg", "x")]
    body += [node(f"n{i}", "Add", f"n{i - 1}", "x") for i in range(1, 1000)]
    function = {"name": "f", "nodes": body, "parameters": ["x"], "results": ["n999"]}
    o.session.extend(functions=[function])
    for _ in range(250):
        x = o.Call(x, f="f")
    return x


def square(o, side=4096, dtype="float32"):
    return o.floats(side, side, dtype=dtype)


def strings(o, count):
    return o.kept(o.AsString(o.ints(count)), object)


LONG_RUNS = {
    "product": lambda o: o.MatMul(*[square(o, 8192)] * 2),
    "batch of products": lambda o: o.BatchMatMulV2(o.floats(8, 2048, 2048), square(o, 2048)),
    "convolution": convolution,
    "filter's gradient": lambda o: convolution(o, "Conv2DBackpropFilter"),
    "pooling": lambda o: o.MaxPool(
        o.floats(1, 512, 512, 32), ksize=[1, 128, 128, 1], strides=[1, 1, 1, 1], padding="SAME"
    ),
    "attention": attention,
    "special function": lambda o: o.Igamma(o.floats(8192, 1), o.floats(8192)),
    "transpose": lambda o: o.Neg(o.Transpose(square(o, 12000), [1, 0])),
    "running sum": lambda o: o.CumulativeLogsumexp(o.floats(64 * MILLION), 0),
    "sort": lambda o: o.TopKV2(o.floats(24 * MILLION), np.int32(24 * MILLION)),
    "selection": lambda o: o.NthElement(o.floats(64 * MILLION), np.int32(32 * MILLION)),
    "unique": lambda o: o.Unique(o.ints(16 * MILLION)),
    "shuffle": lambda o: o.RandomShuffle(o.floats(48 * MILLION)),
    "scatter": lambda o: o.UnsortedSegmentSum(
        o.floats(32 * MILLION), o.ints(32 * MILLION, below=64 * MILLION), 64 * MILLION
    ),
    "bincount": lambda o: o.Bincount(
        o.ints(32 * MILLION, below=64 * MILLION), 64 * MILLION, np.float32([])
    ),
    "sparse reorder": lambda o: o.SparseReorder(
        o.ints(8 * MILLION, 1), o.floats(8 * MILLION), [1 << 40]
    ),
    "set union": lambda o: o.DenseToDenseSetOperation(
        o.ints(1, 8 * MILLION), o.ints(1, 8 * MILLION), set_operation="union"
    ),
    "reversed sequences": lambda o: o.ReverseSequence(
        o.floats(8 * MILLION, 2), o.ints(8 * MILLION, below=3), seq_dim=1
    ),
    "resizing": lambda o: o.ResizeBicubic(o.floats(1, 1, 2, 1), np.int32([1, 12 * MILLION])),
    "random samples": lambda o: o.RandomGamma(np.int64([32 * MILLION]), np.float32(0.5)),
    "numbers to text": lambda o: o.AsString(o.floats(16 * MILLION)),
    "joined text": lambda o: o.Add(*[strings(o, 8 * MILLION)] * 2),
    "inverse": lambda o: o.MatrixInverse(square(o)),
    "QR": lambda o: o.Qr(square(o)),
    "SVD": lambda o: o.Svd(square(o)),
    "eigenvalues": lambda o: o.SelfAdjointEigV2(square(o)),
    "planning": long_chain,
}
