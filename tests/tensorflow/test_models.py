"""Frozen graphs and SavedModels through ImportModel, against TensorFlow."""

import subprocess

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

import graphd
from tests.support.daemon import BIN, Daemon

v1 = tf.compat.v1
X = np.random.default_rng(1).normal(size=(5, 4)).astype(np.float32)
ROWS = tf.TensorSpec([None, 4])


def run(s, model, **inputs):
    return s.run(model.outputs, {model.inputs[name]: value for name, value in inputs.items()})


def assert_close(actual, expected):
    assert sorted(actual) == sorted(expected)
    for name, value in expected.items():
        np.testing.assert_allclose(actual[name], np.asarray(value), 1e-5, 1e-5, strict=True)


def refusal(s, path, **options):
    with pytest.raises(graphd.Error) as caught:
        s.import_model(path, **options)
    return f"{caught.value.reason}: {caught.value}"


def network():
    x = v1.placeholder(tf.float32, [None, 4], name="x")
    weights = v1.get_variable("weights", [4, 4], partitioner=v1.fixed_size_partitioner(2))
    bias = v1.get_variable("bias", [4])
    hidden = tf.tanh(x @ weights + bias, name="hidden")
    _, looped = v1.while_loop(lambda i, _: i < 3, lambda i, h: (i + 1, h * bias), (0, hidden))
    y = v1.cond(tf.reduce_sum(x) > 0, lambda: looped + bias, lambda: looped - bias)
    return x, tf.identity(y, name="y")


@pytest.fixture
def frozen():
    """A GraphDef, and what its tensors are for X."""
    with tf.Graph().as_default() as graph, v1.Session() as session:
        x, y = network()
        tf.split(y, 2, axis=1, name="halves")
        session.run(v1.global_variables_initializer())
        names = ["hidden", "halves", "halves:1"]
        values = session.run({name: name if ":" in name else f"{name}:0" for name in names}, {x: X})
        definition = graph.as_graph_def()
        return v1.graph_util.convert_variables_to_constants(session, definition, ["halves"]), values


def test_a_frozen_graph_in_both_forms(s, tmp_path, behaviour, frozen):
    graph, values = frozen
    text = f"# A comment.\n\nfuture_field {{ a: 1 }}\n{graph}".replace("\n", "\r\n")
    forms = {
        "binary.pb": graph.SerializeToString(),
        "plain.pbtxt": str(graph).encode(),
        "edited": ("\ufeff# First.\r\nversion : 0 " + text).encode(),
    }
    for name, data in forms.items():
        (tmp_path / name).write_bytes(data)
        model = s.import_model(tmp_path / name)
        assert (list(model.inputs), list(model.outputs)) == (["x"], ["halves", "halves:1"])
        assert_close(run(s, model, x=X), {name: values[name] for name in model.outputs})
    model = s.import_model(tmp_path / "binary.pb", outputs="hidden")
    assert_close(s.run(model(x=X)), {"hidden": values["hidden"]})
    assert "UNKNOWN_NODE" in refusal(s, tmp_path / "binary.pb", outputs=["absent"])
    assert "only a SavedModel" in refusal(s, tmp_path / "binary.pb", signature="a")


def test_a_frozen_function(s, tmp_path):
    weights = tf.Variable(X.T)
    function = tf.function(lambda x: tf.nn.relu(x @ weights)).get_concrete_function(ROWS)
    graph = convert_variables_to_constants_v2(function).graph.as_graph_def()
    (tmp_path / "f.pb").write_bytes(graph.SerializeToString())
    assert_close(run(s, s.import_model(tmp_path / "f.pb"), x=X), {"Identity": function(X)})


def test_all_missing_ops_that_the_outputs_need_are_named(s, tmp_path):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.string, [], name="x")
        tf.function(lambda x: tf.io.decode_bmp(x))(tf.io.read_file(x))
        tf.identity(x, name="same")
        v1.placeholder(tf.complex64, name="unused")
        tf.add(v1.get_variable("v", []), 1, name="unfrozen")
    path = tmp_path / "g.pb"
    path.write_bytes(graph.as_graph_def().SerializeToString())
    assert refusal(s, path).endswith("ops that graphd lacks: DecodeBmp, ReadFile")
    assert "no value for variable 'v'" in refusal(s, path, outputs="unfrozen")
    assert list(s.import_model(path, outputs="same").inputs) == ["x"]


def test_damaged_graphs_are_refused(s, tmp_path, frozen):
    path = tmp_path / "damaged"
    path.write_text('node { name: "a" }\nnode { name: 3 }')
    assert "line 2" in refusal(s, path)
    path.write_text("node { " + "a { " * 100_000)
    assert "BAD_FILE" in refusal(s, path)
    whole = np.frombuffer(frozen[0].SerializeToString(), np.uint8)
    random = np.random.default_rng(2)
    for i in range(200):
        damaged = whole.copy()
        damaged[random.integers(len(whole), size=2)] = random.integers(128, size=2)
        (tmp_path / str(i)).write_bytes(damaged.tobytes())
        try:
            s.import_model(tmp_path / str(i))
        except graphd.Error as error:
            assert error.reason in ("BAD_FILE", "UNSUPPORTED")


def test_a_saved_model_of_tensorflow_1(s, tmp_path, behaviour):
    with tf.Graph().as_default(), v1.Session() as session:
        x, y = network()
        v1.train.AdamOptimizer().minimize(tf.reduce_sum(y))
        session.run(v1.global_variables_initializer())
        expected = session.run({"out": y, "hidden": "hidden:0"}, {x: X})
        signature = v1.saved_model.predict_signature_def({"in": x}, {"out": y})
        builder = v1.saved_model.Builder(str(tmp_path / "m"))
        builder.add_meta_graph_and_variables(session, ["train"])
        builder.add_meta_graph(["serve"], {"only": signature})
        builder.save(as_text=behaviour == "v1")
    model = s.import_model(tmp_path / "m", outputs=["out", "hidden"])
    assert_close(run(s, model, **{"in": X}), expected)
    assert s.stats().variables == 0


class Module(tf.Module):
    def __init__(self, start=0):
        self.table = tf.Variable(X)
        self.count = tf.Variable(start)

    @tf.function(input_signature=[ROWS, tf.TensorSpec([None], tf.int32)])
    def look_up(self, x, ids):
        for _ in tf.range(tf.size(ids)):
            x = tf.tanh(x + self.table[0]) if tf.reduce_sum(x) > 0 else x * self.table[1]
        return {"x": x, "rows": tf.gather(self.table, ids)}

    @tf.function(input_signature=[tf.TensorSpec([], tf.int32)])
    def advance(self, by):
        return {"count": self.count.assign_add(by)}

    def save(self, path):
        tf.saved_model.save(self, path, {"look_up": self.look_up, "advance": self.advance})
        return path


def test_signatures_of_tensorflow_2(s, tmp_path):
    module = Module()
    path = module.save(tmp_path / "m")
    assert "no signature 'serving_default' among [advance, look_up]" in refusal(s, path)
    model = s.import_model(path / "saved_model.pb", signature="look_up")
    ids = np.array([4, 0, 4], np.int32)
    assert_close(run(s, model, x=X, ids=ids), module.look_up(X, ids))
    assert s.stats().variables == 0


def test_an_output_that_is_not_chosen_may_need_missing_ops(s, tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([], tf.string)])
    def serve(x):
        return {"image": tf.io.decode_bmp(x), "size": tf.size(x)}

    tf.saved_model.save(tf.Module(), tmp_path, serve)
    assert refusal(s, tmp_path).endswith("lacks: DecodeBmp")
    assert run(s, s.import_model(tmp_path, outputs="size"), x=b"") == {"size": 1}


def test_variables_that_a_model_changes_stay_variables(s, tmp_path):
    models = [
        s.import_model(Module(start).save(tmp_path / str(start)), signature="advance")
        for start in (10, 20)
    ]
    assert [run(s, model, by=2)["count"] for model in models * 2] == [12, 22, 14, 24]


def test_missing_and_damaged_files(s, tmp_path):
    assert "a folder without a saved_model.pb" in refusal(s, tmp_path)
    path = Module().save(tmp_path / "m")
    shard = path / "variables/variables.data-00000-of-00001"
    shard.write_bytes(b"\xff" * shard.stat().st_size)
    assert "DAMAGED_CHECKPOINT" in refusal(s, path, signature="look_up")
    shard.unlink()
    assert "cannot read" in refusal(s, path, signature="look_up")
    saved = SavedModel.FromString((path / "saved_model.pb").read_bytes())
    saved.meta_graphs[0].signature_def.clear()
    (path / "saved_model.pb").write_bytes(saved.SerializeToString())
    assert "no signatures" in refusal(s, path)


layers = keras.layers
KERAS = {
    "dense": lambda: (X, [layers.Dense(8, "relu"), layers.Dropout(0.5), layers.Dense(3)]),
    "images": lambda: (
        np.tile(X, (2, 3, 1, 1)),
        [layers.Conv2D(4, 2), layers.BatchNormalization(), layers.MaxPool2D(), layers.Flatten()],
    ),
    "text": lambda: (abs(X).round(), [layers.Embedding(9, 4), layers.LSTM(3)]),
}


@pytest.mark.parametrize("kind", KERAS)
def test_keras_exports(s, tmp_path, kind):
    x, stack = KERAS[kind]()
    model = keras.Sequential([keras.Input(x.shape[1:], name="x"), *stack])
    model.export(tmp_path / "m", verbose=False)
    assert_close(run(s, s.import_model(tmp_path / "m"), x=x), {"output_0": model(x)})
    assert s.stats().variables == 0


def test_graphctl_and_shared_models(tmp_path, frozen):
    def graphctl(*arguments):
        command = [BIN / "graphctl", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True, timeout=60)

    graph, values = frozen
    graph.node.add(name="spare", op="Placeholder").attr["dtype"].type = tf.int32.as_datatype_enum
    (tmp_path / "g.pb").write_bytes(graph.SerializeToString())
    np.save(tmp_path / "x.npy", X)
    graphctl("run", "g.pb", "--feed", "x=x.npy", "--fetch", "hidden", "--out", "out")
    np.testing.assert_allclose(np.load(tmp_path / "out/hidden.npy"), values["hidden"], 1e-5, 1e-5)

    module = Module(5)
    tf.saved_model.save(module, tmp_path / "counter", module.advance)
    assert "rows" in graphctl("describe", module.save(tmp_path / "m"), "--signature", "look_up")
    with Daemon(f"--model=counter={tmp_path}/counter/") as daemon:
        for _ in range(2):
            with graphd.Session(daemon.address, model="counter") as s:
                assert [run(s, s.model, by=1)["count"] for _ in range(2)] == [6, 7]
