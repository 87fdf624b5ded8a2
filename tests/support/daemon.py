"""Starts real daemons on loopback."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("GRAPHD_BUILD", ROOT / "build")) / "bin"


def refusal(*flags):
    """What a daemon says that does not start."""
    result = subprocess.run([BIN / "graphd", *flags], capture_output=True, text=True, timeout=60)
    assert result.returncode > 0
    return result.stderr


class Daemon:
    """A graphd process on a free TCP port. Leaving the block checks that it ends cleanly."""

    def __init__(self, *flags, listen="127.0.0.1:0", log_level="warning", prefix=(), **popen):
        self.process = subprocess.Popen(
            [*prefix, BIN / "graphd", f"--listen={listen}", f"--log-level={log_level}"]
            + ["--exit-with-stdin", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            **popen,
        )
        self.address = self.process.stdout.readline().split()[-1]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        try:
            self.process.communicate(timeout=30)
        finally:
            self.process.kill()
        assert self.process.returncode == 0
