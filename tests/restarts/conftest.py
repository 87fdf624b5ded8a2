import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.restarts import DurableDaemon


@pytest.fixture
def folder():
    """pytest's own folders have paths too long for a socket."""
    path = Path(tempfile.mkdtemp(prefix="graphd-"))
    yield path
    shutil.rmtree(path)


@pytest.fixture
def durable(folder):
    with DurableDaemon(folder, "--devices=cpu:2") as daemon:
        yield daemon
