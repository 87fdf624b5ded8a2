"""Two workers in network namespaces of their own, and cuts between them. It needs root."""

import os
import subprocess
from contextlib import ExitStack

import numpy as np
import pytest

from tests.cluster.test_failures import LARGE, Program
from tests.support.cluster import task
from tests.support.daemon import Daemon
from tests.support.protocol import Stub
from tests.support.raw_client import Session, fails

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="making network namespaces needs root")

HOSTS = [f"graphd-{os.getpid()}-{name}" for name in ("master", "worker0", "worker1")]


def address(host):
    return f"10.77.0.{host + 1}"


def ip(host, *arguments):
    subprocess.run(["ip", "-n", HOSTS[host], *arguments], check=True)


def set_cut(a, b, cut):
    """Packets vanish, and neither side is told."""
    for here, there in (a, b), (b, a):
        nobody = ["lladdr", "02:00:00:00:00:99", "nud", "permanent"] if cut else []
        ip(here, "neigh", "replace" if cut else "del", address(there), "dev", "wire", *nobody)


@pytest.fixture
def program(folder):
    """The master's namespace has the bridge. Clients come through a socket file."""
    with ExitStack() as stack:
        for host, name in enumerate(HOSTS):
            subprocess.run(["ip", "netns", "add", name], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "del", name], check=True)
            if host == 0:
                ip(0, "link", "add", "wire", "type", "bridge")
            else:
                ip(0, "link", "add", f"to{host}", "type", "veth", "peer", "wire", "netns", name)
                ip(0, "link", "set", f"to{host}", "master", "wire", "up")
            ip(host, "address", "add", f"{address(host)}/24", "dev", "wire")
            ip(host, "link", "set", "wire", "up")

        def start(host, *flags, listen):
            inside = ["ip", "netns", "exec", HOSTS[host]]
            return stack.enter_context(Daemon(*flags, listen=listen, prefix=inside))

        workers = [start(i, "--worker", "--insecure", listen=f"{address(i)}:7471") for i in (1, 2)]
        flag = "--workers=" + ",".join(worker.address for worker in workers)
        master = start(0, flag, listen=f"unix:{folder}/socket")
        yield Program(stack.enter_context(Session(Stub(master.address))))


def test_a_worker_that_is_cut_off_and_comes_back(program):
    for other in 0, 1:
        set_cut(2, other, True)
    program.check_that_all_that_needs_worker_1_fails()
    for other in 0, 1:
        set_cut(2, other, False)
    program.check(1)


def test_a_cut_between_workers_fails_only_what_crosses_it(program):
    crossing = program.negated[0], {program.x: program.handles[1]}
    np.testing.assert_array_equal(program.session.run(*crossing), -LARGE)
    set_cut(1, 2, True)
    with fails("WORKER_UNAVAILABLE", task(1)):
        program.session.run(*crossing, timeout=10)
    for worker in range(2):
        program.check(worker)
    set_cut(1, 2, False)
    np.testing.assert_array_equal(program.session.run(*crossing), -LARGE)
