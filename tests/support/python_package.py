"""Makes `import graphd` find the source tree and never a stale copy, also in child processes."""

import os
import runpy
import sys

from tests.support.daemon import BIN, ROOT

PROJECT = ROOT / "client/python"


def use_source_tree():
    source = PROJECT / "src"
    runpy.run_path(str(PROJECT / "hatch_build.py"))["compile_protocol"](source)
    sys.path.insert(0, str(source))
    # Private daemons come from PATH.
    for variable, folder in {"PYTHONPATH": source, "PATH": BIN}.items():
        os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.getenv(variable)]))
    for setting in "TARGET", "CREDENTIALS", "TOKEN", "RETRY_FOR", "SESSION":
        os.environ.pop(f"GRAPHD_{setting}", None)
