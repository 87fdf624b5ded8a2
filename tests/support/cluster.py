"""A master and its remote workers, each a real process."""

import re
import signal
import socket
from contextlib import ExitStack
from pathlib import Path

from tests.support.daemon import Daemon
from tests.support.protocol import Stub, pb
from tests.support.waiting import wait_until


def task(number):
    return f"/job:worker/task:{number}"


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def resident_bytes(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmRSS:\s+(\d+)", status)[1])


def kill(daemon):
    daemon.process.kill()
    daemon.process.communicate()


class Workers(ExitStack):
    """Leaving the block checks that each one which was not killed ends cleanly."""

    def __init__(self, count, *flags):
        super().__init__()
        self.flags = ["--worker", *flags]
        self.all = [self.start("127.0.0.1:0") for _ in range(count)]
        self.flag = "--workers=" + ",".join(worker.address for worker in self.all)

    def __getitem__(self, number):
        return self.all[number]

    def start(self, address):
        worker = Daemon(*self.flags, listen=address)

        @self.callback
        def end():
            if worker.process.returncode is None:
                worker.process.send_signal(signal.SIGCONT)
                worker.__exit__()

        return worker

    def start_again(self, number):
        self.all[number] = self.start(self[number].address)


class Cluster(ExitStack):
    def __init__(self, count, *flags, worker_flags=()):
        super().__init__()
        self.workers = self.enter_context(Workers(count, *worker_flags))
        self.master = self.enter_context(Daemon(self.workers.flag, *flags))
        self.address = self.master.address
        self.stub = Stub(self.address)
        wait_until(lambda: answering(self.stub) == [True] * count)


def answering(stub):
    devices = stub.ListDevices(pb.ListDevicesRequest()).devices
    return [device.threads > 0 for device in devices if device.name.startswith("/job:")]
