"""Cuts recorded conversations down to seeds, each small and with one point."""

import onnx
from google.protobuf.message import DecodeError, Message

from tests.fuzz.messages import Call, Conversation, parse

# The player repeats a tensor's elements to fill its shape.
KEPT_BYTES = 256
ELEMENT_FIELDS = {"graphd.v1.Tensor.data", "tensorflow.TensorProto.tensor_content"} | {
    f"onnx.TensorProto.{name}" for name in ("raw_data", "float_data", "double_data", "int32_data")
}


def walk(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            items = value.values() if hasattr(value, "values") and callable(value.values) else value
            for item in [items] if isinstance(items, Message) else items:
                if isinstance(item, Message):
                    yield from walk(item)


def shorten(root):
    for message in walk(root):
        for field, value in message.ListFields():
            if field.full_name in ELEMENT_FIELDS and isinstance(value, bytes):
                setattr(message, field.name, value[:KEPT_BYTES])
            elif field.full_name in ELEMENT_FIELDS:
                del value[KEPT_BYTES // 4 :]
            elif field.name in ("session_id", "doc_string", "producer_name"):
                message.ClearField(field.name)
            elif field.full_name == "tensorflow.NodeDef.attr":
                for name in [name for name in value if name.startswith("_")]:
                    del value[name]
    return root


def reach(nodes, tensors, inputs_of):
    """Those of the nodes, a dict by name, that the tensors need."""
    needed, unread = {}, list(tensors)
    while unread:
        name = unread.pop().lstrip("^").split(":")[0]
        if name in nodes and name not in needed:
            needed[name] = nodes[name]
            unread += inputs_of(nodes[name])
    return list(needed.values())[::-1]


def single_runs(calls):
    """Each Run as a conversation of its own, with just the nodes that it needs."""
    nodes, functions = {}, []
    for call in calls:
        for graph in call.create_session.graph, call.extend_graph.graph, call.run.graph:
            nodes |= {node.name: node for node in graph.nodes}
            functions += graph.functions
        if call.HasField("run") and all(feed.HasField("value") for feed in call.run.feeds):
            ends = [end.tensor for end in (*call.run.fetches, *call.run.feeds)]
            needed = reach(
                nodes, [*ends, *call.run.targets], lambda n: [*n.inputs, *n.control_inputs]
            )
            single = Call(run=call.run)
            single.run.ClearField("graph")
            single.run.graph.nodes.extend(needed)
            named = {attr.text for node in needed for attr in node.attrs.values()}
            if any(function.name in named for function in functions):
                single.run.graph.functions.extend(functions)
            yield [
                Call(create_session={"disabled_passes": calls[0].create_session.disabled_passes}),
                single,
            ]


def single_steps(calls):
    """Likewise for TensorFlow, where the first step mostly initialises the variables."""
    graph = calls[0].tf_create_session.graph_def
    nodes = {node.name: node for node in graph.node}
    for last in calls[1:]:
        steps = [calls[1], last] if calls[1].tf_run_step.target and last != calls[1] else [last]
        ends = []
        for step in (call.tf_run_step for call in steps):
            ends += [*step.fetch, *step.target, *(feed.name for feed in step.feed)]
        pruned = {"node": reach(nodes, ends, lambda node: node.input), "versions": graph.versions}
        if any(
            attr.HasField("func") or attr.list.func
            for n in pruned["node"]
            for attr in n.attr.values()
        ):
            pruned["library"] = graph.library
        yield [Call(tf_create_session={"graph_def": pruned}), *steps]


def structure(model):
    """Moves the model's own file into the field for its format."""
    own = b"".join(file.data for file in model.files if not file.path)
    others = [file for file in model.files if file.path]
    model.ClearField("files")
    model.files.extend(others)
    try:
        if own.startswith(b"\x0a"):
            model.graph.CopyFrom(parse("tensorflow.GraphDef", own))
        elif own.startswith(b"\x08\x01\x12"):
            model.saved_model.CopyFrom(parse("tensorflow.SavedModel", own))
        else:
            model.onnx = shorten(onnx.ModelProto.FromString(own)).SerializeToString()
    except DecodeError:
        model.other = own


def onnx_variants(calls):
    """The model with its feeds as constants, and with their shapes open."""
    for as_constants in True, False:
        copies = Conversation(calls=calls).calls
        model = onnx.ModelProto.FromString(copies[1].import_model.onnx)
        for port, feed in zip(model.graph.input, copies[2].run.feeds, strict=False):
            kind = port.type.tensor_type
            if as_constants:
                model.graph.initializer.add(
                    name=port.name,
                    data_type=kind.elem_type,
                    dims=feed.value.shape,
                    raw_data=feed.value.data[:KEPT_BYTES],
                )
            for dim in kind.shape.dim:
                dim.Clear()
        if as_constants:
            model.graph.ClearField("input")
            copies[2].run.ClearField("feeds")
        copies[1].import_model.onnx = model.SerializeToString()
        yield copies


def seeds_of(calls):
    """Pairs of a fuzzer's name and a Conversation."""
    imports = [i for i, call in enumerate(calls) if call.HasField("import_model")]
    for call in calls:
        if call.HasField("import_model"):
            structure(call.import_model)
        shorten(call)
    for i in imports:
        short = [calls[0], *calls[i : i + 2]]
        is_onnx = calls[i].import_model.HasField("onnx")
        has_run = short[-1].HasField("run")
        for seed in [short, *(onnx_variants(short) if is_onnx and has_run else [])]:
            yield "onnx" if is_onnx else "tensorflow", Conversation(calls=seed)
    if calls[0].HasField("tf_create_session"):
        yield from (("tensorflow", Conversation(calls=seed)) for seed in single_steps(calls))
    elif not imports:
        yield from (("requests", Conversation(calls=seed)) for seed in single_runs(calls))
        if any(
            call.WhichOneof("request") not in ("extend_graph", "run") for call in calls[1:]
        ) or any(
            node.op.startswith("Var") for call in calls for node in call.extend_graph.graph.nodes
        ):
            yield "requests", Conversation(calls=calls[:40])
