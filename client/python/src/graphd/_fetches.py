"""The ways to say what a run should fetch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from graphd._output import Output, Outputs
from graphd._variable import Variable

if TYPE_CHECKING:
    from graphd._session import Session


@dataclass(frozen=True)
class Keep:
    """Made by `keep`."""

    fetches: Any


def keep(fetches: Any) -> Keep:
    """Marks a tensor, or a list or dict of them, to stay in the daemon and come as a Handle."""
    return Keep(fetches)


def map_fetches(fetches: Any, visit: Callable[[Any, bool], Any], kept: bool = False) -> Any:
    """The same lists, tuples and dicts, with `visit(tensor, kept)` for each tensor."""
    if type(fetches) in (Output, int):
        return visit(fetches, kept)
    if isinstance(fetches, Keep):
        return map_fetches(fetches.fetches, visit, True)
    if isinstance(fetches, Mapping):
        return {key: map_fetches(value, visit, kept) for key, value in fetches.items()}
    if isinstance(fetches, Outputs):
        results = tuple(visit(tensor, kept) for tensor in fetches)
        return results or visit(fetches, kept)
    if isinstance(fetches, Iterable) and not isinstance(fetches, str | bytes | Variable):
        parts = [map_fetches(part, visit, kept) for part in fetches]
        if isinstance(fetches, tuple):
            return getattr(fetches, "_make", tuple)(parts)
        return parts
    return visit(fetches, kept)


def as_tensor(session: Session, key: object) -> Output:
    if isinstance(key, Output):
        return key
    if isinstance(key, Variable):
        return key.value
    if isinstance(key, str):
        return session.find(key)
    raise TypeError(f"expected a tensor of a graph or its name, got {type(key).__name__}")


def as_tensors(session: Session, keys: Any) -> list[Output]:
    """Those in any structure that `map_fetches` takes."""
    tensors: list[Output] = []
    map_fetches(keys, lambda key, kept: tensors.append(as_tensor(session, key)))
    return tensors


def is_target(tensor: Output) -> bool:
    """Whether it is a node without outputs, which is fetched for its effect."""
    return isinstance(tensor, Outputs) and not len(tensor)
