"""What released daemons have stored opens whole.

Each archive beside this file is the state folder that `fill` left with the daemon of its day. None
is ever made again. For a new format, add one:

    build/venv/bin/python -m tests.restarts.test_formats tests/restarts/format_2.tar.gz
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from onnx.helper import make_node

from tests.e2e.test_appending import Appender, rows
from tests.support.arrays import i32
from tests.support.functions import function
from tests.support.onnx_models import make_model
from tests.support.protocol import pb
from tests.support.raw_client import fails, keep, node
from tests.support.restarts import Counter, DurableDaemon

LARGE = np.arange(400_000, dtype=np.int32) % 251
TEXTS = np.array([b"", b"\xff", b"text"], object)
WEIGHTS = np.eye(80, dtype=np.float32) * 3


def fill(daemon):
    """Returns the names that a client would have kept."""
    session = daemon.session(name="old")
    x, append = session.placeholder(object, name="x"), Appender(session)
    session.extend(functions=[function("f", {"i": np.int32}, [node("n", "Neg", "i")], ["n"])])
    chain = [node(f"n{i + 1}", "Call", f"n{i}", f="f") for i in range(301)]
    session.extend([node("n0", "Const", value=i32(5), device="cpu:1"), *chain])
    nodes = [make_node("Gemm", ["a", "w"], ["aw"]), make_node("LeakyRelu", ["aw"], ["b"])]
    model = make_model(nodes, {"a": WEIGHTS}, ["b"], {"w": WEIGHTS})
    session.import_model(model.SerializeToString(), name="model")
    large, front = session.upload(LARGE, device="cpu:1"), append(rows(40), rows(1))
    ints = session.placeholder("int32")
    handles = {
        "large": large,
        "view": session.run(keep(session.op("Slice", ints, i32([7]), i32([-1]))), {ints: large}),
        "texts": session.run(keep(x), {x: TEXTS}),
        "front": front,
        "appended": append(front, rows(2)),
        "released": session.upload(1),
    }
    session.release(handles["released"])
    counter, request = Counter(session, i32(1)), session.new_name()
    counter.add(i32(2), request_id=request)
    random = session.op("RandomUniform", i32([]), dtype=np.float32, seed=1, name="random")
    twin = daemon.session()
    twin.op("RandomUniform", i32([]), dtype=np.float32, seed=1, name="random")
    draws = [float(twin.run(random)) for _ in range(2)]
    twin.close()
    assert session.run(random) == draws[0]
    return {
        "handles": {name: handle.name for name, handle in handles.items()},
        "variable": counter.value,
        "request": request,
        "next_draw": draws[1],
    }


@pytest.mark.parametrize("archive", sorted(Path(__file__).parent.glob("format_*.tar.gz")))
def test_a_released_format_opens(archive, folder):
    subprocess.run(["tar", "-xf", archive, "-C", folder], check=True)
    names = json.loads((folder / "names.json").read_text())
    with DurableDaemon(folder, "--devices=cpu:2", address="127.0.0.1:0") as daemon:
        session = daemon.session(name="old")
        assert (session.info.created, session.info.epoch) == (False, 1)
        listed = session.stub.ListHandles(pb.ListHandlesRequest(session_id=session.id)).handles
        by_name = {handle.name: handle for handle in listed}
        handles = {key: by_name.get(name) for key, name in names["handles"].items()}
        front = np.hstack([rows(40), rows(1)])
        expected = {"large": LARGE, "view": LARGE[7:], "front": front}
        for key, value in (expected | {"appended": np.hstack([front, rows(2)])}).items():
            np.testing.assert_array_equal(session.download(handles[key]), value, strict=True)
        assert handles["large"].device == "cpu:1"
        assert list(session.run("x", {"x": handles["texts"]})) == list(TEXTS)
        with fails("HANDLE_RELEASED"):
            session.download(pb.Handle(name=names["handles"]["released"]))
        assert session.run("n301") == -5
        np.testing.assert_array_equal(
            session.run("model/call", {"model/inputs/a": WEIGHTS}), 3 * WEIGHTS
        )
        assert session.run(names["variable"]) == 3
        assert session.run("no such node", request_id=names["request"]) == 3
        assert session.run("random") == names["next_draw"]

        sessions = session.stub.ListSessions(pb.ListSessionsRequest()).sessions
        assert [info.stats.nodes for info in sessions if not info.name] == [
            names["tensorflow_nodes"]
        ]
        with tf.Graph().as_default(), tf.Session(f"grpc://{daemon.address}") as second:
            assert second.run(tf.Variable(0, name="shared")) == 41


def main(archive):
    with tempfile.TemporaryDirectory() as scratch, tf.Graph().as_default() as graph:
        with DurableDaemon(Path(scratch), "--devices=cpu:2", address="127.0.0.1:0") as daemon:
            names = fill(daemon)
            left_open = tf.Session(f"grpc://{daemon.address}")
            left_open.run(tf.Variable(41, name="shared").initializer)
            names["tensorflow_nodes"] = len(graph.get_operations())
        Path(scratch, "names.json").write_text(json.dumps(names))
        subprocess.run(["tar", "-czf", archive, "-C", scratch, "state", "names.json"], check=True)
    os._exit(0)  # TensorFlow would wait to close its session.


if __name__ == "__main__":
    main(sys.argv[1])
