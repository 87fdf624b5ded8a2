"""A Slurm of one node from Debian's packages, on loopback, with all its files in one folder."""

import getpass
import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.waiting import wait_until

CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=debug Nodes=localhost Default=YES
"""
# Slurm listens wherever the host's name leads, so its daemons are told that this is localhost.
AS_LOCALHOST = {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTNAME": "localhost"}


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return [server.getsockname()[1] for server in (a, b)]


class Slurm:
    def __init__(self, folder):
        self.ports = free_ports()
        self.environment = {"SLURM_CONF": str(folder / "slurm.conf")}
        text = CONFIGURATION.format(folder=folder, user=getpass.getuser(), ports=self.ports)
        (folder / "slurm.conf").write_text(text)

    def __call__(self, *command):
        environment = os.environ | self.environment
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

    def jobs(self, field="%j"):
        return self("squeue", "--noheader", f"--format={field}").splitlines()

    def cancel_all(self):
        for job in self.jobs("%i"):
            self("scancel", job)
        wait_until(lambda: not self.jobs())


@contextmanager
def running_slurm():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        slurm = Slurm(folder)

        def start(name, *arguments):
            environment = os.environ | slurm.environment | AS_LOCALHOST
            process = subprocess.Popen([f"/usr/sbin/{name}", *arguments], env=environment)
            stack.enter_context(process)
            stack.callback(process.terminate)

        (folder / "munge.key").write_bytes(os.urandom(128))
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed", "log")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_until((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_until(lambda: "idle" in slurm("sinfo", "--noheader", "--format=%T").split())
        stack.callback(slurm.cancel_all)
        yield slurm
