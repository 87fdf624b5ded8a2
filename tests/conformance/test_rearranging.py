"""Ops that roll, mirror and reinterpret tensors, and those on diagonals."""

import numpy as np
import pytest

from tests.support.arrays import STRING, check_refused, i32, i64, operand, sample, zeros

some_types = pytest.mark.parametrize(
    "dtype", [np.dtype(t) for t in ("float32", "uint8", "int64", STRING)], ids=str
)


def cube(dtype, shape=(3, 4, 5)):
    return sample(np.random.default_rng(0), shape, dtype)


@some_types
def test_rolling_and_reversing(check_exact, dtype):
    x = cube(dtype)
    check_exact("Reverse", x, np.array([True, False, True]))
    check_exact("ReverseSequence", x, i64([0, 3, 1, 2, 3]), seq_dim=0, batch_dim=2)
    check_exact("ReverseSequence", x, i32([4, 2, 3]), seq_dim=1)
    check_exact("Roll", x, i32([1, -7, 3]), i32([0, -1, 0]))
    check_exact("Roll", x, i64(4), i64(1))


@pytest.mark.parametrize("mode", ["REFLECT", "SYMMETRIC"])
def test_mirroring(check_exact, mode):
    for paddings in ([[0, 0]] * 3, [[2, 1], [0, 3], [4, 4]]):
        check_exact("MirrorPad", cube(STRING), i32(paddings), mode=mode)
        check_exact("MirrorPad", cube(np.float32), i32(paddings), mode=mode)
        padded = cube(np.float32, np.sum(paddings, 1) + (3, 4, 5))
        check_exact("MirrorPadGrad", padded, i32(paddings), mode=mode)


def test_plain_diagonals(check_exact):
    x = cube(np.float32)
    check_exact("Diag", x[0])
    check_exact("DiagPart", cube(np.int32, (2, 3, 2, 3)))
    check_exact("MatrixDiag", x)
    check_exact("MatrixDiagPart", x)
    check_exact("MatrixSetDiag", x, -x[..., 0])


@pytest.mark.parametrize("align", [None, "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT"])
@pytest.mark.parametrize("k", [1, [-2, -2], [-1, 2], [1, 3], [-3, -1]], ids=str)
def test_bands(check_op, k, align):
    version, attrs = ("V3", {"align": align}) if align else ("V2", {})
    x, pad = cube(np.float32), np.float32(-1)
    (band,) = check_op("MatrixDiagPart" + version, x, i32(k), pad, **attrs)
    check_op("MatrixSetDiag" + version, x, band + 100, i32(k), **attrs)
    for rows, columns in [(4, 5), (-1, -1), (4, -1)]:
        check_op("MatrixDiag" + version, band, i32(k), i32(rows), i32(columns), pad, **attrs)


def test_bitcast_between_sizes(check_exact):
    check_exact("Bitcast", operand(np.dtype("int64"), (3, 2)), type=np.dtype("uint16"))
    check_exact("Bitcast", operand(np.dtype("uint8"), (3, 4)), type=np.dtype("int32"))


def test_generated(check_op):
    check_op("Empty", i32([2, 3]), dtype=np.dtype("int32"), init=True)
    for count in (1, 2, 7):
        check_op("LinSpace", np.float32(-1), np.float32(0.3), i32(count))
    check_op("UnravelIndex", i32([0, 17, 59]), i32([3, 4, 5]))
    check_op("UnravelIndex", i64(7), i64([2, 4]))


REFUSED = [
    ("BAD_VALUE", "length 3", "ReverseSequence", zeros(1, 2), i32([3]), {"seq_dim": 1}),
    ("BAD_SIZE", "too large", "MirrorPad", zeros(2), i32([[2, 0]]), {"mode": "REFLECT"}),
    ("BAD_SIZE", "too large", "MirrorPadGrad", zeros(2), i32([[2, 1]]), {"mode": "SYMMETRIC"}),
    ("SHAPE_MISMATCH", "", "DiagPart", zeros(2, 3)),
    ("SHAPE_MISMATCH", "", "MatrixSetDiag", zeros(2, 3), zeros(3)),
    ("BAD_VALUE", "diagonals", "MatrixDiagPartV3", zeros(2, 3), i32(3), zeros()),
    ("BAD_VALUE", "", "MatrixDiagV3", zeros(2), i32(0), i32(1), i32(-1), zeros()),
    ("INDEX_OUT_OF_RANGE", "", "UnravelIndex", i32(6), i32([2, 3])),
    ("SHAPE_MISMATCH", "last dimension", "Bitcast", zeros(3), {"type": np.dtype("int64")}),
]


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case[2])
def test_refused(session, case):
    check_refused(session, *case)
