"""An op that has a name of TensorFlow's must understand the nodes that TensorFlow writes."""

import pytest

from tests.support.protocol import pb

# These change no result on a CPU.
HINTS = {"grad_a", "grad_b", "grad_x", "grad_y", "use_locking", "sparse_gradient"}
HINTS |= {"parallel_iterations", "output_shapes", "swap_memory", "stack_name"}
HINTS |= {"tensor_array_name", "identical_element_shapes", "clear_after_read", "use_cudnn_on_gpu"}
# These follow from another attribute.
REDUNDANT = {"Const.dtype", "If.Tout", "OptionalGetValue.output_types"}


@pytest.fixture(scope="module")
def pairs(stub):
    from tensorflow.python.framework import op_def_registry

    ours = stub.ListOps(pb.ListOpsRequest()).ops
    return [(op, theirs) for op in ours if (theirs := op_def_registry.get(op.name))]


def meaningful_attributes(theirs):
    """All but those that follow from the inputs."""
    implied = {n for x in theirs.input_arg for n in (x.type_attr, x.number_attr, x.type_list_attr)}
    return [attr for attr in theirs.attr if attr.name not in implied | HINTS]


def same_default(text, value):
    import tensorflow as tf

    match kind := value.WhichOneof("value"):
        case "b" | "i":
            return text == str(getattr(value, kind)).lower()
        case "f":
            return float(text) == pytest.approx(value.f)
        case "s":
            return text == f'"{value.s.decode()}"'
        case "type":
            return text == tf.as_dtype(value.type).name
        case "list":
            items = [*value.list.i, *(s.decode() for s in value.list.s)]
            if text == "[]" and set(items) == {1}:
                return True  # No dilations are all ones, for any rank.
            return bool(value.list.f) or text == f"[{','.join(map(str, items))}]"
    return True


def test_attributes_are_declared(pairs):
    missing = {
        f"{op.name}.{attr.name}"
        for op, theirs in pairs
        for attr in meaningful_attributes(theirs)
        if attr.name not in {ours.name for ours in op.attributes}
    }
    assert missing <= REDUNDANT


def test_defaults_agree(pairs):
    differing = {
        f"{op.name}.{attr.name}"
        for op, theirs in pairs
        for attr in theirs.attr
        for ours in op.attributes
        if ours.name == attr.name and attr.HasField("default_value")
        if not (ours.default_value and same_default(ours.default_value, attr.default_value))
    }
    assert differing == set()


def test_several_outputs_have_the_same_names(pairs):
    for op, theirs in pairs:
        names = [output.name for output in theirs.output_arg]
        if len(names) > 1:
            assert [name.removesuffix("...") for name in op.outputs] == names, op.name
