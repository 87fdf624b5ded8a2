"""Masters and workers know each other by the daemon's certificate."""

import subprocess

import grpc
import numpy as np
import pytest

import graphd
from tests.support.cluster import Workers, task
from tests.support.daemon import BIN, Daemon


def make_credentials(folder):
    command = [BIN / "graphctl", "credentials", folder, "--tenant=a"]
    subprocess.run(command, check=True, capture_output=True)
    return folder


def test_tensors_cross_under_tls_and_nobody_else_gets_in(tmp_path):
    ours, theirs = (make_credentials(tmp_path / name) for name in ("ours", "theirs"))
    flag = f"--credentials={ours}/daemon"
    with Workers(2, flag) as workers:
        with (
            Daemon(flag, workers.flag) as master,
            graphd.Session(master.address, credentials=ours / "tenants/a") as s,
        ):
            x = s.placeholder("int64")
            y = s.op("Neg", s.op("Square", x, device=task(0)), device=task(1))
            np.testing.assert_array_equal(s.run(y, {x: np.arange(9000)}), -(np.arange(9000) ** 2))

        def hello(folder):
            files = ours / "daemon/ca.pem", folder / "key.pem", folder / "cert.pem"
            shown = grpc.ssl_channel_credentials(*(path.read_bytes() for path in files))
            with grpc.secure_channel(workers[0].address, shown) as channel:
                with pytest.raises(grpc.RpcError) as refused:
                    channel.unary_unary("/graphd.worker.v1.Worker/Hello")(b"", timeout=30)
            return refused.value.code().name

        assert hello(ours / "tenants/a") == hello(theirs / "daemon") == "UNAUTHENTICATED"
        # It got in, and is told that it gave no version.
        assert hello(ours / "daemon") == "UNIMPLEMENTED"
