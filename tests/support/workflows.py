"""Runs `graphctl session` on workflows that are written as Python values."""

import os
import subprocess

import ase.io
import yaml

from tests.support.daemon import BIN

DONE, FAILED, PENDING, INTERRUPTED = 0, 1, 75, 130
ARGON = {"name": "lj", "params": {"epsilon": 0.0104, "sigma": 3.4, "rc": 7.0, "smooth": True}}


def deepmd(*models, **params):
    return {"name": "deepmd", "params": {"model": list(map(str, models)), **params}}


def simulation(driver, potter=ARGON, scheduler=None, **compute):
    """Of the structures in in.xyz."""
    return {
        "sessions": {"_scan": "scan"},
        "operations": {
            "read": {"type": "read_stru", "fname": "in.xyz"},
            "scan": {"type": "compute", "builder": "${op:read}", "worker": "${vx:computer}"}
            | compute,
        },
        "variables": {
            "potter": {"type": "potter"} | potter,
            "driver": {"type": "driver"} | driver,
            "scheduler": {"type": "scheduler"} | (scheduler or {}),
            "computer": {"type": "computer"}
            | {name: f"${{vx:{name}}}" for name in ("potter", "driver", "scheduler")},
        },
    }


class Project:
    """A user's folder. Without a target, each run has a private daemon."""

    def __init__(self, folder, target=""):
        self.folder = folder
        self.environment = os.environ | {"GRAPHD_TARGET": target}
        folder.mkdir(exist_ok=True)

    def __truediv__(self, name):
        return self.folder / name

    def write(self, workflow, structures=None):
        if not isinstance(workflow, str):
            workflow = yaml.safe_dump(workflow, sort_keys=False)
        (self / "flow.yaml").write_text(workflow)
        if structures is not None:
            ase.io.write(self / "in.xyz", structures)
        return self

    def start(self, *arguments, output=subprocess.PIPE):
        return subprocess.Popen(
            [BIN / "graphctl", "session", "flow.yaml", *arguments],
            cwd=self.folder,
            env=self.environment,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )

    def run(self, *arguments, status=DONE):
        """Returns all that it printed."""
        with self.start(*arguments) as process:
            try:
                output = process.communicate(timeout=500)[0]
            finally:
                process.kill()
        assert process.returncode == status, output
        return output

    def candidate(self, worker=0, structure=0):
        return self / f"_scan/0002.scan/w{worker}/cand{structure}"

    def frames(self, worker=0, structure=0):
        return ase.io.read(self.candidate(worker, structure) / "traj.xyz", ":")

    def simulate(self, structures, driver, potter=ARGON):
        """The first trajectory."""
        self.write(simulation(driver, potter), structures).run()
        return self.frames()
