"""graphd --model NAME=PATH."""

import re
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.helper import make_node

from tests.support.daemon import Daemon, refusal
from tests.support.onnx_models import make_model, save_with_external_weights
from tests.support.protocol import Stub, pb
from tests.support.raw_client import Session, fails, node

SIZE = 768
X = np.random.default_rng(0).standard_normal((4, SIZE), np.float32)
WEIGHTS = np.random.default_rng(1).standard_normal((SIZE, SIZE), np.float32) / SIZE
Y = X @ (2 * WEIGHTS)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """Its weights are folded into others, and those are packed."""
    nodes = [make_node("Add", ["w", "w"], ["twice"]), make_node("MatMul", ["x", "twice"], ["y"])]
    path = tmp_path_factory.mktemp("model") / "model.onnx"
    onnx.save(make_model(nodes, {"x": X}, ["y"], {"w": WEIGHTS}), path, save_as_external_data=True)
    return path


@pytest.fixture(scope="module")
def daemon(path):
    with Daemon("--model", f"linear={path}", f"--model=other={path}") as daemon:
        yield daemon


@pytest.fixture(scope="module")
def stub(daemon):
    return Stub(daemon.address)


def ports(session):
    return session.info.model.inputs[0].tensor, session.info.model.outputs[0].tensor


def check_model_and_own_nodes(session):
    x, y = ports(session)
    np.testing.assert_allclose(session.run(y, {x: X}), Y, atol=1e-5)
    again = session.op("Call", session.op("Neg", x), f=session.info.model.function)
    np.testing.assert_allclose(session.run(again, {x: X}), -Y, atol=1e-5)


def resident_bytes(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmRSS:\s+(\d+)", status)[1])


@pytest.mark.native_memory
def test_sessions_share_the_weights_in_all_their_forms(daemon, stub):
    with Session(stub, model="linear") as first:
        check_model_and_own_nodes(first)
    charged = stub.ListDevices(pb.ListDevicesRequest()).memory_bytes
    assert charged == 4 * WEIGHTS.nbytes  # Two models and their folded forms, one of them packed.
    resident = resident_bytes(daemon)
    with ExitStack() as stack:
        for _ in range(100):
            session = stack.enter_context(Session(stub, model="linear"))
            check_model_and_own_nodes(session)
            assert session.stats().memory_bytes == 0
        assert stub.ListDevices(pb.ListDevicesRequest()).memory_bytes == charged
        assert resident_bytes(daemon) - resident < 100 << 20


def test_additions_belong_to_one_session(stub):
    with Session(stub, model="linear") as one, Session(stub, model="linear") as two:
        x, y = ports(one)
        one.op("Neg", y, name="own")
        with fails("UNKNOWN_NODE", "own"):
            two.run("own", {x: X})
        two.op("Abs", y, name="own")
        np.testing.assert_allclose(one.run("own", {x: X}), -Y, atol=1e-5)
        np.testing.assert_allclose(two.run("own", {x: X}), abs(Y), atol=1e-5)
        with fails("NAME_TAKEN"):
            one.extend([node(x, "NoOp")])
        listing = stub.DescribeSession(pb.DescribeSessionRequest(session_id=one.id, node_count=9))
        assert [info.name for info in listing.nodes] == [x, "linear/call", "own"]
        assert listing.stats.nodes == 3


def test_disabled_passes_hold_for_the_model_too(stub):
    for disabled, folded in [([], True), (["fold"], False)]:
        with Session(stub, model="linear", disabled_passes=disabled) as session:
            x, y = ports(session)
            assert ("AddV2" not in [event.op for event in session.trace([y], {x: X})]) == folded


def test_a_first_graph_builds_on_the_model_and_whoever_attaches_learns_of_it(stub):
    graph = pb.Graph(nodes=[node("negated", "Neg", "other/call")])
    with Session(stub, model="other", graph=graph) as session:
        attached = Session(stub, session_id=session.id)
        assert attached.info.model == session.info.model
        np.testing.assert_allclose(attached.run("negated", {ports(attached)[0]: X}), -Y, atol=1e-5)
    with Session(stub) as plain:
        assert not plain.info.HasField("model")


def test_an_unknown_model_lists_the_loaded_ones(stub):
    with fails("UNKNOWN_MODEL", "'absent'", "'linear' 'other'"):
        Session(stub, model="absent")


def test_a_model_that_cannot_be_loaded_stops_the_daemon(path, tmp_path):
    def refused(*flags):
        return refusal("--listen=127.0.0.1:0", *flags)

    for flag in [str(path), f"={path}", f"a:b={path}"]:
        assert "NAME=PATH" in refused("--model", flag)
    assert "cannot read" in refused(f"--model=a={tmp_path}/absent")
    assert "not an ONNX model" in refused(f"--model=a={__file__}")
    assert "already" in refused(f"--model=a={path}", f"--model=a={path}")
    assert "--memory-limit" in refused(f"--model=a={path}", "--memory-limit=1MiB")


def test_external_data_may_be_a_link_but_not_named_outside_the_folder(tmp_path):
    model = tmp_path / "snapshot" / "model.onnx"
    model.parent.mkdir()
    np.float64([2, 3]).tofile(tmp_path / "blob")
    (model.parent / "weights.bin").symlink_to("../blob")
    save_with_external_weights(model, "weights.bin")
    with (
        Daemon(f"--model=a={model}") as daemon,
        Session(Stub(daemon.address), model="a") as session,
    ):
        x, y = ports(session)
        assert session.run(y, {x: np.float64([1, 10])}).tolist() == [2, 30]
    for location in ["../blob", str(tmp_path / "blob")]:
        save_with_external_weights(model, location)
        assert "outside its folder" in refusal("--listen=127.0.0.1:0", f"--model=a={model}")
