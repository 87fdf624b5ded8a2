import subprocess
import sys
import textwrap

import pytest

from tests.support.mishaps import Mishaps


@pytest.fixture
def python():
    """Runs a program, checks that it ends well and without noise, and returns what it printed."""

    def run(source, *arguments, status=0):
        command = [sys.executable, "-X", "dev", "-c", textwrap.dedent(source), *arguments]
        process = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert (process.returncode, process.stderr) == (status, "")
        return process.stdout.split()

    return run


@pytest.fixture
def endless(s):
    return s.while_loop(lambda go: go, lambda go: go, True)


@pytest.fixture
def mishaps(tmp_path):
    with Mishaps(tmp_path) as mishaps:
        yield mishaps
