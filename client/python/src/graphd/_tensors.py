"""NumPy arrays to and from the protocol's types, shapes and tensors."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphd._errors import invalid
from graphd.v1 import master_pb2 as pb

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int | None, ...] | None
ShapeLike: TypeAlias = Sequence[int | None] | None

# Values beyond this go in chunks, which is faster than one large message.
MAX_INLINE_BYTES = 2 << 20

_NAMES: dict[int, str] = {
    value.number: value.name.lower()
    for value in pb.DESCRIPTOR.enum_types_by_name["DataType"].values
    if value.number
}
_CODES: dict[str, Any] = {name: number for number, name in _NAMES.items()}
STRING = _CODES["string"]


class TensorType(NamedTuple):
    code: pb.DataType
    shape: Shape

    @staticmethod
    def decode(message: pb.TensorType) -> TensorType:
        dims = tuple(None if dim < 0 else dim for dim in message.shape.dims)
        return TensorType(message.dtype, None if message.shape.unknown_rank else dims)

    def __str__(self) -> str:
        dims = ["..."] if self.shape is None else ["?" if d is None else str(d) for d in self.shape]
        return f"{_NAMES[self.code]}[{', '.join(dims)}]"


@functools.cache
def type_code(dtype: Any) -> pb.DataType:
    """Takes the protocol's names, such as "string" and "bfloat16", and all that NumPy takes."""
    name = dtype
    if not (isinstance(dtype, str) and dtype in _CODES):
        try:
            name = "string" if np.dtype(dtype).kind in "OSUT" else np.dtype(dtype).name
        except TypeError:
            name = None
    if dtype is None or name not in _CODES:
        raise invalid("TYPE_MISMATCH", f"the type must be one of {', '.join(_CODES)}; got {dtype}")
    code: pb.DataType = _CODES[name]
    return code


def type_name(code: int) -> str:
    return _NAMES[code]


@functools.cache
def numpy_type(code: int) -> np.dtype[Any]:
    name = _NAMES[code]
    if name == "resource":
        raise invalid("TYPE_MISMATCH", "a variable's resource has no NumPy type")
    if name == "bfloat16":
        try:
            importlib.import_module("ml_dtypes")  # This teaches NumPy the name.
        except ImportError:
            raise invalid("TYPE_MISMATCH", "bfloat16 needs `pip install ml_dtypes`") from None
    return np.dtype("object" if name == "string" else name)


def encode_shape(shape: ShapeLike) -> pb.Shape:
    if shape is None:
        return pb.Shape(unknown_rank=True)
    return pb.Shape(dims=[-1 if dim is None else dim for dim in shape])


def has_own_type(value: object) -> bool:
    """False for Python's numbers, strings and lists, whose type depends on their use."""
    return hasattr(value, "__array__")


def as_array(value: Any, code: int | None = None) -> Array:
    """Converts to the type `code`. By default, Python's numbers become float32 and int32."""
    if code is None and type(value) is int and -(2**31) <= value < 2**31:
        return np.array(value, np.int32)
    if isinstance(value, str | bytes) or code == STRING:
        return np.asarray(value, object)
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise invalid("BAD_VALUE", f"the value is not a tensor: {error}") from None
    if code is not None:
        return _convert(array, numpy_type(code))
    if has_own_type(value) or _holds_arrays(value):
        return array
    if array.dtype.kind == "f":
        return array.astype(np.float32)
    if array.dtype.kind == "i" and np.array_equal(narrow := array.astype(np.int32), array):
        return narrow
    # NumPy's own strings would lose their trailing zero bytes.
    return np.asarray(value, object) if array.dtype.kind in "SU" else array


def _holds_arrays(value: Any) -> bool:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return has_own_type(value)


def _convert(array: Array, dtype: np.dtype[Any]) -> Array:
    if array.dtype == dtype:
        return array
    if array.dtype.kind not in "OSUTc":
        if dtype.kind not in "biu":
            return array.astype(dtype)
        if array.dtype.kind == "i" and not array.ndim:  # The common case, more quickly.
            if (converted := array.astype(dtype)).item() == array.item():
                return converted
        with np.errstate(invalid="ignore"):
            converted = array.astype(dtype)
        if np.array_equal(converted, array):
            return converted
    shown = np.array2string(array, threshold=8)
    raise invalid("TYPE_MISMATCH", f"the type {dtype} cannot hold {shown}")


def little_endian(array: Array) -> Array:
    return array.astype(array.dtype.newbyteorder()) if array.dtype.byteorder == ">" else array


def strings_of(array: Array) -> list[bytes]:
    strings = [s.encode() if isinstance(s, str) else s for s in array.flat]
    for string in strings:
        if not isinstance(string, bytes):
            kind = type(string).__name__
            raise invalid("TYPE_MISMATCH", f"a tensor holds numbers or strings, got {kind}")
    return strings


def string_array(strings: Iterable[bytes], shape: Sequence[int]) -> Array:
    return np.array(list(strings), object).reshape(tuple(shape))


def message_bytes(array: Array) -> int:
    if type_code(array.dtype) == STRING:
        return sum(len(string) + 4 for string in strings_of(array))
    return array.nbytes


def encode(array: Array, tensor: pb.Tensor) -> None:
    tensor.dtype = code = type_code(array.dtype)
    if array.ndim:
        tensor.shape.extend(array.shape)
    if code == STRING:
        tensor.strings.extend(strings_of(array))
    else:
        tensor.data = little_endian(array).tobytes()


def decode(tensor: pb.Tensor) -> Any:
    """An array that is the caller's to change, or for a scalar a NumPy scalar."""
    code, shape = tensor.dtype, tensor.shape
    if code == STRING:
        return as_result(string_array(tensor.strings, shape))
    flat = np.frombuffer(tensor.data, numpy_type(code))
    return flat.reshape(shape[:]).copy() if shape else flat[0]


def as_result(array: Array) -> Any:
    return array if array.ndim else array[()]
