import os
import subprocess

from tests.support.daemon import BIN


def graphctl(*arguments, **environment):
    inherited = {key: value for key, value in os.environ.items() if key != "GRAPHD_TARGET"}
    return subprocess.run(
        [BIN / "graphctl", *arguments],
        capture_output=True,
        text=True,
        timeout=120,
        env=inherited | environment,
    )


def succeed(*arguments, **environment):
    """What graphctl prints."""
    result = graphctl(*arguments, **environment)
    assert result.returncode == 0, result.stderr
    return result.stdout


def fail(*arguments, **environment):
    """What graphctl says as it fails."""
    result = graphctl(*arguments, **environment)
    assert result.returncode == 1, result.stdout
    return result.stderr
