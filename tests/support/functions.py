"""Functions and loops for tests to run."""

import numpy as np

from tests.support.protocol import pb
from tests.support.raw_client import node


def function(name, parameters, nodes, results):
    """`parameters` maps each name to its dtype, or to the attributes of its placeholder."""
    placeholders = [
        node(key, "Placeholder", **(attrs if isinstance(attrs, dict) else {"dtype": attrs}))
        for key, attrs in parameters.items()
    ]
    return pb.Function(
        name=name, nodes=placeholders + nodes, parameters=parameters, results=results
    )


def add_endless_loop(session):
    """Returns a tensor that is never done."""
    name = session.new_name()
    same = function(name, {"go": bool}, [], ["go"])
    session.extend(functions=[same])
    return session.op("While", np.True_, cond=name, body=name)
