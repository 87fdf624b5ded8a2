"""Concurrent runs share their products with the same weights, and nothing else."""

import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

import graphd

WIDTH, LAYERS, CLIENTS = 1000, 5, 6
RNG = np.random.default_rng(0)
WEIGHTS = RNG.standard_normal((LAYERS, WIDTH, WIDTH), np.float32) / np.float32(WIDTH**0.5)


def expected(x):
    for weights in WEIGHTS:
        x = np.tanh(x.astype(np.float64) @ weights + 0.5)
    return x


class Network:
    """Its weights are constants or handles, on the right or on the left of each product."""

    def __init__(self, session, kind="constants", between=lambda x: x):
        self.session, self.feeds = session, {}
        self.x = y = session.placeholder("float32", [None, WIDTH])
        for weights in WEIGHTS:
            if kind == "constants":
                w = session.constant(weights)
            else:
                w = session.placeholder("float32", weights.shape)
                self.feeds[w] = session.upload(weights)
            if kind == "on the left":
                turned = session.op("MatMul", w, y, transpose_a=True, transpose_b=True)
                y = session.op("Transpose", turned, [1, 0])
            else:
                y = y @ w
            y = between(session.op("Tanh", y + 0.5))
        self.y = y

    def __call__(self, x, feeds=None, **options):
        return self.session.run(self.y, {self.x: x} | self.feeds | (feeds or {}), **options)


def rows(client, count=None):
    shape = (count or client % 3 + 1, WIDTH)
    return np.random.default_rng(client).standard_normal(shape, np.float32)


def together(work, enough):
    """Has all clients call `work(client)` at once, again and again until `enough(rounds)`."""
    barrier = threading.Barrier(CLIENTS, timeout=60)

    def call(client):
        barrier.wait()
        work(client)

    with ThreadPoolExecutor(CLIENTS) as pool:
        for rounds in range(1, 2000):
            list(pool.map(call, range(CLIENTS)))
            if enough(rounds):
                return
    pytest.fail("the runs never met")


def has_shared(session):
    return lambda _: session.stats().products_shared >= 60


@pytest.mark.parametrize("kind", ["constants", "handles", "on the left"])
def test_each_client_gets_its_own_rows(s, kind):
    network = Network(s, kind)
    inputs = [rows(0, 40), *map(rows, range(1, CLIENTS))]
    inputs[1][0, 0] = np.nan
    answers = [expected(x) for x in inputs]

    def work(client):
        np.testing.assert_allclose(network(inputs[client]), answers[client], atol=1e-5)

    together(work, has_shared(s))


def test_products_of_bytes_are_shared_too(s):
    weights = RNG.integers(-128, 128, (6, WIDTH, 3001), np.int8)
    x = s.placeholder("uint8", [1, None, WIDTH])
    products = [s.op("ByteMatMul", x, s.constant(w)) for w in weights]
    inputs = [(rows(client)[None] * 50 % 256).astype(np.uint8) for client in range(CLIENTS)]
    answers = [value @ weights[:, None].astype(np.float64) for value in inputs]

    def work(client):
        np.testing.assert_array_equal(s.run(products, {x: inputs[client]}), answers[client])

    together(work, has_shared(s))


def test_a_failure_halfway_touches_no_other_client(s):
    divisor = s.placeholder("int32", [])
    network = Network(
        s, between=lambda x: x * ((x[0, 0] < 2).astype("int32") // divisor).astype("float32")
    )
    answers = [expected(rows(client)) for client in range(CLIENTS)]

    def work(client):
        if client % 3 == 0:
            with pytest.raises(graphd.Error, match="zero"):
                network(rows(client), {divisor: 0})
        else:
            np.testing.assert_allclose(
                network(rows(client), {divisor: 1}), answers[client], atol=1e-5
            )

    together(work, has_shared(s))


def test_a_client_that_hangs_halfway_and_is_cancelled_holds_up_nobody(s):
    hangs = s.placeholder("bool", [])

    def loop(x):
        return s.while_loop(lambda go, _: go, lambda go, x: (go, x), (hangs, x))[1]

    network = Network(s, between=loop)
    answers = [expected(rows(client)) for client in range(CLIENTS)]

    def work(client):
        np.testing.assert_allclose(
            network(rows(client), {hangs: False}), answers[client], atol=1e-5
        )

    def hang(timeout):
        with pytest.raises(graphd.Error) as caught:
            network(rows(0), {hangs: True}, timeout=timeout)
        return caught.value.code

    with ThreadPoolExecutor(2) as pool:
        endless = pool.submit(hang, None)
        brief = pool.submit(lambda: {hang(timeout) for timeout in (0.005, 0.01, 0.03, 0.1)})
        together(work, lambda rounds: brief.done() and has_shared(s)(rounds))
        assert brief.result() == {grpc.StatusCode.DEADLINE_EXCEEDED}
        assert not endless.done()
        s.close()
        endless.result()


@pytest.mark.parametrize("options", [{"repeatable": True}, {"disabled_passes": ["batch"]}], ids=str)
def test_a_session_can_keep_its_products_and_its_bits_to_itself(daemon, options):
    with graphd.Session(daemon.address, **options) as session:
        network = Network(session, "handles")
        alone = [network(rows(client)) for client in range(CLIENTS)]

        def work(client):
            np.testing.assert_array_equal(network(rows(client)), alone[client])

        together(work, lambda rounds: rounds == 30)
        assert session.stats().products_shared == 0


def test_weights_are_held_once_and_can_still_be_fetched(s):
    w = s.constant(WEIGHTS[0])
    x = s.placeholder("float32", [None, WIDTH])
    y = s.op("MatMul", x, w, transpose_b=True)
    for count in 1, 50:
        np.testing.assert_allclose(
            s.run(y, {x: rows(0, count)}), rows(0, count) @ WEIGHTS[0].T, atol=1e-4
        )
        s.run(s.op("MatMul", x, s.constant(WEIGHTS[0]), transpose_b=True), {x: rows(0)})
    assert s.stats().memory_bytes < 1.05 * WEIGHTS[0].nbytes
    np.testing.assert_array_equal(s.run(w), WEIGHTS[0])


def test_runs_that_time_out_within_a_shared_product_leave_the_others_right(s):
    network = Network(s)
    answers = [expected(rows(client)) for client in range(CLIENTS)]
    timeouts, outcomes = np.random.default_rng(1), set()

    def work(client):
        try:
            result = network(
                rows(client), timeout=timeouts.uniform(0.001, 0.012) if client % 2 else None
            )
            np.testing.assert_allclose(result, answers[client], atol=1e-5)
        except graphd.Error as error:
            outcomes.add((client % 2, error.code))

    together(work, lambda rounds: rounds >= 50 and outcomes and has_shared(s)(rounds))
    assert outcomes == {(1, grpc.StatusCode.DEADLINE_EXCEEDED)}
