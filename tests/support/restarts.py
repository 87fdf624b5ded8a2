"""A daemon with a state folder, which tests stop, kill and start again at the same address."""

import hashlib
import signal

import numpy as np

from tests.support.daemon import Daemon, refusal
from tests.support.protocol import Stub, encode_shape, pb
from tests.support.raw_client import Session


class DurableDaemon:
    """It saves only when it is asked to or stopped, unless `flags` say otherwise."""

    def __init__(self, folder, *flags, address=None):
        self.folder = folder / "state"
        self.flags = flags
        self.address = address or f"unix:{folder}/socket"
        self.sessions = []
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.process.poll() is None:
            self.stop()

    @property
    def process(self):
        return self.daemon.process

    def start(self):
        timed = any(flag.startswith("--checkpoint-seconds") for flag in self.flags)
        flags = [f"--state-dir={self.folder}", *([] if timed else ["--checkpoint-seconds=0"])]
        self.daemon = Daemon(*flags, *self.flags, listen=self.address)
        self.address = self.daemon.address
        # A channel of its own has no back-off to wait for.
        self.stub = Stub(self.address, options=[("grpc.use_local_subchannel_pool", 1)])
        for session in self.sessions:
            session.stub = self.stub

    def stop(self, how=signal.SIGTERM, status=0):
        self.process.send_signal(how)
        self.process.wait(60)
        self.process.communicate()
        self.stub.channel.close()
        assert self.process.returncode == status

    def kill(self):
        self.stop(signal.SIGKILL, -signal.SIGKILL)

    def restart(self):
        self.stop()
        self.start()

    def crash(self):
        self.kill()
        self.start()

    def session(self, **options):
        """A raw session, which follows the daemon through its restarts."""
        self.sessions.append(Session(self.stub, **options))
        return self.sessions[-1]

    def refusal(self, *flags):
        return refusal(f"--listen={self.address}", f"--state-dir={self.folder}", *flags)

    def files(self):
        return sorted(path for path in self.folder.rglob("*") if path.is_file())

    def contents(self):
        return {path: hashlib.sha256(path.read_bytes()).digest() for path in self.files()}

    def stored_bytes(self):
        return sum(path.stat().st_size for path in self.files())


def checkpoint(session, **fields):
    """Returns the bytes that were written."""
    request = pb.CheckpointRequest(session_id=session.id, **fields)
    return session.stub.Checkpoint(request).bytes_written


def attach_again(session):
    session.info = session.stub.CreateSession(pb.CreateSessionRequest(session_id=session.id))


class Counter:
    """A variable, and nodes that add to it and read it."""

    def __init__(self, session, value):
        value = np.asarray(value)
        self.session = session
        self.variable = session.op("VarHandleOp", dtype=value.dtype, shape=encode_shape(None))
        self.x = session.placeholder(value.dtype)
        self.assign = session.op("AssignVariableOp", self.variable, self.x)
        self.update = session.op("AssignAddVariableOp", self.variable, self.x)
        self.value = session.op("ReadVariableOp", self.variable)
        self.sum = session.op("ReadVariableOp", self.variable, after=[self.update])
        session.run(feeds={self.x: value}, targets=[self.assign])

    def add(self, amount, **fields):
        return self.session.run(self.sum, {self.x: amount}, **fields)

    def read(self, **fields):
        return self.session.run(self.value, **fields)
