"""Python's subscripts as the op StridedSlice."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from graphd._output import Output

_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def subscript(tensor: Output, key: Any) -> Output:
    masks = dict.fromkeys(_MASKS, 0)
    ranges = []
    for position, part in enumerate(key if isinstance(key, tuple) else [key]):
        bounds, flags = _parse(part)
        ranges.append(bounds)
        for flag in flags:
            masks[flag] |= 1 << position
    vectors = [_vector(tensor, [bounds[i] for bounds in ranges]) for i in range(3)]
    return tensor.graph._add("StridedSlice", [tensor, *vectors], masks)


def _parse(part: Any) -> tuple[tuple[Any, Any, Any], list[str]]:
    if part is None or part is Ellipsis:
        return (0, 0, 1), ["new_axis_mask" if part is None else "ellipsis_mask"]
    if not isinstance(part, slice):
        return (_index(part), 0, 1), ["shrink_axis_mask"]
    ends = {"begin_mask": part.start, "end_mask": part.stop}
    bounds = _index(part.start, 0), _index(part.stop, 0), _index(part.step, 1)
    return bounds, [mask for mask, end in ends.items() if end is None]


def _index(value: Any, default: int = 0) -> Any:
    if value is None:
        return default
    if hasattr(value, "_as_input"):
        return value.astype("int64")
    if isinstance(value, bool) or np.ndim(value):
        raise TypeError("a subscript cannot be a mask or a list; use the op GatherV2")
    return np.int64(operator.index(value))


def _vector(tensor: Output, indices: list[Any]) -> Any:
    if all(isinstance(index, int | np.integer) for index in indices):
        return np.array(indices, np.int64)
    return tensor.graph._add("Pack", indices)
