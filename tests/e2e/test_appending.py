"""A kept tensor that is joined to a little more grows in place, which no client can tell."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.protocol import pb
from tests.support.raw_client import keep


class Appender:
    def __init__(self, session, dtype="float32", axis=1):
        self.session = session
        self.head, self.tail = session.placeholder(dtype), session.placeholder(dtype)
        self.joined = session.op("ConcatV2", self.head, self.tail, np.int32(axis))

    def __call__(self, head, tail):
        return self.session.run(keep(self.joined), {self.head: head, self.tail: tail})


def rows(count, start=0):
    return np.arange(start, start + 3 * count * 5, dtype=np.float32).reshape(3, count, 5)


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("dtype", ["int8", "float32", "float64"])
def test_a_tree_of_appends_keeps_every_value(session, dtype, axis):
    generator = np.random.default_rng(0)

    def random(length):
        return np.moveaxis(generator.integers(0, 100, (length, 3, 2)), 0, axis).astype(dtype)

    append = Appender(session, dtype, axis)
    first = random(20)
    tree = [(session.upload(first), first)]
    for _ in range(60):
        handle, value = tree[max(0, len(tree) - generator.geometric(0.7))]
        tail = random(generator.integers(0, 4))
        tree.append((append(handle, tail), np.concatenate([value, tail], axis)))
    for handle, value in tree:
        np.testing.assert_array_equal(session.download(handle), value, strict=True)


def test_only_a_fork_costs_a_copy(session):
    append = Appender(session)
    parent = append(rows(400), rows(1))
    before = session.stats().memory_bytes
    child = parent
    for _ in range(50):
        child = append(child, rows(1))
    assert session.stats().memory_bytes == before
    append(parent, rows(1))
    assert session.stats().memory_bytes > before + rows(400).nbytes


def test_forks_may_race_for_the_room(session):
    append = Appender(session)
    with ThreadPoolExecutor(4) as threads:
        for _ in range(10):
            parent = append(rows(40), rows(1))
            tails = [rows(1, start=1000 * fork) for fork in range(4)]
            for fork, tail in zip(threads.map(append, [parent] * 4, tails), tails, strict=True):
                expected = np.concatenate([rows(40), rows(1), tail], 1)
                np.testing.assert_array_equal(session.download(fork), expected)


def test_a_view_does_not_claim_the_room_of_its_buffer(session):
    append = Appender(session, axis=0)
    value = np.arange(80, dtype=np.float32).reshape(40, 2)
    parent = append(value[:-1], value[-1:])
    flipped = session.op("ReverseV2", append.head, np.int32([0]))
    shorter = session.op("Slice", append.head, np.int32([0, 0]), np.int32([39, 2]))
    for view, expected in [(flipped, value[::-1]), (shorter, value[:39])]:
        joined = append(session.run(keep(view), {append.head: parent}), -value[:1])
        np.testing.assert_array_equal(session.download(joined), np.vstack([expected, -value[:1]]))
    np.testing.assert_array_equal(session.download(parent), value)


def test_a_handle_with_gaps_serves_like_any_other(session):
    append = Appender(session)
    handle = append(rows(40), rows(1))
    expected = np.concatenate([rows(40), rows(1)], 1)
    for tensor in [
        append.head,
        session.op("Relu", append.head),
        session.op("Const", value=pb.Attr(handle=handle.name)),
        session.op(
            "GetSessionTensor", np.array(handle.name.encode(), object), dtype=expected.dtype
        ),
    ]:
        np.testing.assert_array_equal(session.run(tensor, {append.head: handle}), expected)
