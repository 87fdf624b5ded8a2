"""A daemon with a state folder behind a proxy, and what can befall them."""

import subprocess

import numpy as np
from onnx import helper

from tests.support.cutting_proxy import CuttingProxy
from tests.support.daemon import BIN, Daemon
from tests.support.onnx_models import make_model


class Mishaps:
    def __init__(self, folder, *flags, seed=0):
        self._flags = [f"--state-dir={folder / 'state'}", *flags]
        self._daemon = Daemon(*self._flags)
        self.proxy = CuttingProxy(self._daemon.address, seed)
        self.address = self.proxy.address
        # y = x + 0, 1, 2...
        self.model = folder / "model.onnx"
        weights = np.arange(100_000, dtype="i")
        add = helper.make_node("Add", ["x", "w"], ["y"])
        model = make_model([add], {"x": np.int32(0)}, ["y"], {"w": weights})
        self.model.write_bytes(model.SerializeToString())

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with self.proxy, self._daemon:
            pass

    def stop(self):
        with self._daemon:
            self._daemon.process.terminate()

    def start(self):
        self._daemon = Daemon(*self._flags, listen=self._daemon.address)

    def restart(self):
        self.stop()
        self.start()

    def crash(self):
        self._daemon.process.kill()
        self._daemon.process.communicate()
        self.start()

    def befall_cpp(self, test, **environment):
        """Runs a test of tests/client/mishaps_test.cc, which asks for each mishap in a line."""
        environment |= {"GRAPHD_TARGET": self.address, "MODEL": str(self.model)}
        command = ["env", *map("=".join, environment.items()), "timeout", "300"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([*command, BIN / "client_test", test], **pipes) as process:
            for line in process.stdout:
                print(line, end="")
                if line.startswith("please "):
                    _, mishap, *numbers = line.split()
                    getattr(self if hasattr(self, mishap) else self.proxy, mishap)(
                        *map(int, numbers)
                    )
                    print(file=process.stdin, flush=True)
        assert process.returncode == 0
