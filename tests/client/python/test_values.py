"""What can be fed, and what comes back."""

import collections
import io
import re
import sys

import grpc
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import graphd

NUMBERS = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()


@pytest.mark.parametrize("dtype", [*NUMBERS, ml_dtypes.bfloat16])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_values_come_back_as_they_went(s, dtype, shape):
    value = (np.arange(np.prod(shape)) + 1).reshape(shape).astype(dtype)
    x = s.placeholder(dtype)
    for result in s.run(x, {x: value}), s.upload(value).numpy(), s.run(s.constant(value)):
        assert isinstance(result, np.ndarray if shape else np.generic)
        assert (result.dtype, result.shape) == (value.dtype, shape)
        assert result.tobytes() == value.tobytes()
        assert not shape or result.flags.writeable


LAYOUTS = {
    "transposed": lambda a: a.T,
    "stepped": lambda a: a[::-1, ::2],
    "broadcast": lambda a: np.broadcast_to(a[:, :1], a.shape),
    "big-endian": lambda a: a.astype(">i4"),
    "long rows": lambda a: a.reshape(1, 2, -1)[:, :, ::-1],
    "unaligned": lambda a: np.frombuffer(b"." + a.tobytes(), a.dtype, offset=1),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("side", [4, 1200])
def test_any_layout_can_be_fed(s, layout, side):
    value = LAYOUTS[layout](np.arange(side * side, dtype=np.int32).reshape(side, side))
    x = s.placeholder("int32")
    assert_array_equal(s.run(x + 1, {x: value}), value + 1)
    assert s.stats().handles == 0


@pytest.mark.parametrize("repeats", [1, 1_500_000])
def test_strings(s, repeats):
    x = s.placeholder("string")
    strings = ["é" * repeats, b"\0a\0" * repeats, ""]
    assert s.run(x, {x: strings}).tolist() == [strings[0].encode(), strings[1], b""]
    assert s.run(x, {x: np.array(["ab"])}).tolist() == [b"ab"]
    assert s.run(s.constant(strings[1])) == s.upload(strings[1]).numpy() == strings[1]


def test_a_repeated_run_follows_its_values(s):
    x = s.placeholder("int32")
    y = -x
    square = np.int32([[1, 2], [3, 4]])
    large = np.ones(2 << 20, np.int32)
    values = [np.int32(1), 2, square, square.T, square.ravel(), square.astype(">i4"), large]
    for value in values + [square[:0], large[:9], large[:9].reshape(3, 3)]:
        for fed in value, value, value + value:
            result = s.run(y, {x: fed})
            assert np.shape(result) == np.shape(fed)
            assert_array_equal(result, -fed)
    with pytest.raises(graphd.Error, match="float32"):
        s.run(y, {x: np.ones((3, 3), np.float32)})
    fetches = [x, y]
    assert s.run(fetches, {x: 1}) == [1, -1]
    fetches.reverse()
    assert s.run(fetches, {x: 1}) == [-1, 1]
    assert [s.run({key: y}, {x: 1}) for key in "ab"] == [{"a": -1}, {"b": -1}]


def test_many_feeds_and_fetches_that_are_large_only_together(s):
    feeds = {s.placeholder("int8"): np.full(1 << 20, i, np.int8) for i in range(6)}
    assert_array_equal(s.run(list(feeds), feeds), list(feeds.values()))
    assert s.stats().handles == 0


def test_two_and_a_half_gibibytes(s):
    # Rows that differ, without the memory for them.
    rows = np.arange(1 << 20, dtype=np.int32)
    value = np.lib.stride_tricks.sliding_window_view(np.tile(rows, 2), 1 << 20)[:640]
    assert value.nbytes == 5 << 29
    x = s.placeholder("int32")
    result = s.run(x + 1, {x: value})
    assert result.shape == value.shape
    assert all(np.array_equal(got, fed + 1) for got, fed in zip(result, value, strict=True))
    assert s.stats().handles == 0


def test_results_have_the_structure_of_the_fetches(s):
    one, two = s.constant(1), s.constant(2)
    Pair = collections.namedtuple("Pair", "a b")
    result = s.run({"list": [one, (two, one)], "pair": Pair(one, two), "none": []})
    assert result == {"list": [1, (2, 1)], "pair": Pair(1, 2), "none": []}
    assert result["pair"].b == 2
    value, kept = s.run([one, graphd.keep({"two": two})])
    assert (value, kept["two"].numpy()) == (1, 2)
    assert s.run({"one": one}.values()) == [1]
    with pytest.raises(TypeError, match="expected a tensor"):
        s.run(np.ones(3))


@pytest.mark.parametrize("value", [1.5, 300, [[1], [1, 2]], "1", None, np.float32(1), 1j, 2**70])
def test_values_that_do_not_fit_are_refused(s, value):
    x = s.placeholder("int8", name="pixels")
    with pytest.raises(graphd.Error, match="pixels") as caught:
        s.run(x, {x: value})
    assert caught.value.code == grpc.StatusCode.INVALID_ARGUMENT


@pytest.mark.parametrize("is_terminal", [True, False])
def test_long_transfers_show_progress_on_a_terminal(s, monkeypatch, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr("graphd._progress._QUIET_SECONDS", 0)
    s.upload(np.zeros(8 << 20, np.int8)).numpy()
    titles = set(re.findall(r"(\w+): \d+ of 8 MiB", screen.getvalue()))
    assert titles == ({"Uploading", "Downloading"} if is_terminal else set())
