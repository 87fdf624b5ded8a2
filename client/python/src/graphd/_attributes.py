"""Python values as the attributes of nodes."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from graphd import _tensors
from graphd._errors import Error, invalid
from graphd._functions import Function
from graphd._handle import Handle
from graphd._node import Definition
from graphd.v1 import master_pb2 as pb


def freeze_attribute(value: Any) -> Any:
    """A copy that the caller cannot change any more."""
    if isinstance(value, Function):
        return value._as_attribute()
    if isinstance(value, np.ndarray):
        return value.copy()
    return tuple(value) if isinstance(value, list | range) else value


def encode_attribute(key: str, value: Any, kind: str, attr: pb.Attr) -> None:
    """`kind` is what the op expects, as ListOps names it, or empty if that is unknown."""
    try:
        _encode(value, kind, attr)
    except (TypeError, ValueError, Error) as error:
        raise invalid("BAD_ATTRIBUTE", f"attribute '{key}' cannot be {value!r}: {error}") from None


def _encode(value: Any, kind: str, attr: pb.Attr) -> None:
    if isinstance(value, Handle):
        attr.handle = value.name
    elif isinstance(value, Definition):
        attr.text = value.name
    elif kind == "tensor":
        _tensors.encode(_tensors.as_array(value), attr.tensor)
    elif kind == "shape":
        attr.shape.CopyFrom(_tensors.encode_shape(value))
    elif kind == "type" or isinstance(value, type | np.dtype):
        attr.dtype = _tensors.type_code(value)
    elif isinstance(value, bool | np.bool_):
        attr.flag = bool(value)
    elif isinstance(value, Integral):
        attr.integer = int(value)
    elif isinstance(value, Real):
        attr.number = float(value)
    elif isinstance(value, str | bytes):
        attr.text = value if isinstance(value, str) else value.decode()
    else:
        _encode_list(list(value), kind, attr)


def _encode_list(values: list[Any], kind: str, attr: pb.Attr) -> None:
    if kind == "list(string)" or any(isinstance(value, str) for value in values):
        attr.texts.CopyFrom(pb.Attr.Texts(values=values))
    elif all(isinstance(value, Integral) for value in values):
        attr.ints.CopyFrom(pb.Attr.Ints(values=values))
    else:
        attr.floats.CopyFrom(pb.Attr.Floats(values=values))
