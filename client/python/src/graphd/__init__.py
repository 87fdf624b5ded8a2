"""The client of graphd, a daemon that runs tensor graphs and keeps their results.

with graphd.Session("127.0.0.1:7470") as s:
    h = s.run(graphd.keep(s.constant(10) * 5))  # 50 stays in the daemon.
    x = s.placeholder("int32")
    print(s.run(x * 10, {x: h}))  # 500
"""

from graphd._errors import Error
from graphd._fetches import Keep, keep
from graphd._functions import Function
from graphd._graph import Graph
from graphd._handle import Handle
from graphd._model import Model
from graphd._output import Output, Outputs
from graphd._partial_run import PartialRun
from graphd._pipeline import Future, Pipeline
from graphd._session import Session, Stats
from graphd._variable import Variable

__all__ = [
    "Error",
    "Function",
    "Future",
    "Graph",
    "Handle",
    "Keep",
    "Model",
    "Output",
    "Outputs",
    "PartialRun",
    "Pipeline",
    "Session",
    "Stats",
    "Variable",
    "keep",
]
