import os
import subprocess


def output_of(*command, cwd=None, input="", **environment):
    """Of a command that must succeed."""
    environment = os.environ | {key: str(value) for key, value in environment.items()}
    result = subprocess.run(
        command, cwd=cwd, input=input, env=environment, capture_output=True, text=True, timeout=1800
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
