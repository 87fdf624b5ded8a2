"""What `graphctl credentials` makes, and how the clients use it."""

import os
import shutil
import ssl
import stat
import subprocess

import pytest

import graphd
from tests.support.counting_proxy import CountingProxy
from tests.support.daemon import Daemon
from tests.support.graphctl import fail, graphctl, succeed


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("credentials") / "new"
    succeed("credentials", root, "--tenant", "alice", "bob", "--host", "Gpu1.lab", "[fd00::01]")
    return root


@pytest.fixture(scope="module")
def guarded(root):
    with Daemon(f"--credentials={root}/daemon") as daemon:
        yield daemon.address


def copy(root, folder, *files):
    for file in files:
        shutil.copy(root / "tenants/alice" / file, folder)
    return folder


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def works(target):
    """In C++ and in Python, with the credentials of the environment."""
    with graphd.Session(target) as s:
        return s.run(s.constant(6) * 7) == 42 and "cpu:0" in succeed("devices", "--target", target)


def refusals(target):
    """The same."""
    with pytest.raises(graphd.Error) as caught:
        graphd.Session(target, retry_for=1e6)
    return str(caught.value), fail("devices", "--target", target, "--retry-for", "1e6")


def test_the_set_is_its_owners_alone_and_satisfies_openssl(root):
    assert not any(path.stat().st_mode & 0o077 for path in [root, *root.rglob("*")])

    def verifies(holder, *flags):
        trust = ["-x509_strict", "-CAfile", root / "authority/cert.pem"]
        command = ["openssl", "verify", *trust, *flags, root / holder / "cert.pem"]
        return subprocess.run(command, capture_output=True).returncode == 0

    for host in "localhost", "graphd", "gpu1.lab":
        assert verifies("daemon", "-purpose", "sslserver", "-verify_hostname", host)
    for address in "127.0.0.1", "::1", "fd00::1":
        assert verifies("daemon", "-purpose", "sslclient", "-verify_ip", address)
    assert verifies("tenants/bob", "-purpose", "sslclient")
    assert not verifies("tenants/bob", "-purpose", "sslserver")


def test_running_it_again_adds_and_destroys_nothing(tmp_path, monkeypatch):
    succeed("credentials", tmp_path, "--host", "first")
    before = contents(tmp_path)
    succeed("credentials", tmp_path)
    for bad in "graphd", "../x", "a b", "":
        assert "a tenant's name" in fail("credentials", tmp_path, "--tenant", "good", bad)
    assert "without a port" in fail("credentials", tmp_path, "--host", "a,URI:b")
    assert contents(tmp_path) == before

    tokens, token = tmp_path / "daemon/tokens", tmp_path / "tenants/default/token"
    tokens.write_bytes(before[tokens].rstrip().replace(b"\n", b"\r\n"))
    printed = succeed("credentials", tmp_path, "--tenant", "default", "new", "--host", "second")
    assert "first" in printed and token.read_text().strip() not in printed
    changed = {path for path, old in before.items() if path.read_bytes() != old}
    assert changed == {tokens, token, tmp_path / "daemon/cert.pem"}
    monkeypatch.setenv("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", str(tmp_path / "daemon/ca.pem"))
    with Daemon(f"--credentials={tmp_path}/daemon") as daemon:
        for secret in before[token].decode(), token.read_text():
            succeed("devices", "--target", daemon.address, GRAPHD_TOKEN=secret)

    shutil.rmtree(tmp_path / "authority")
    assert "not their authority" in fail("credentials", tmp_path, "--tenant", "third")


@pytest.mark.parametrize("files", [["token"], ["cert.pem", "key.pem"]])
@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
def test_a_token_or_a_certificate_is_enough(root, guarded, tmp_path, monkeypatch, files, encoding):
    for path in copy(root, tmp_path, "ca.pem", *files).iterdir():
        path.write_text(path.read_text(), encoding, newline="\r\n")
    monkeypatch.setenv("GRAPHD_CREDENTIALS", str(tmp_path))
    assert works(guarded)


def test_a_token_from_the_environment(root, guarded, tmp_path, monkeypatch):
    monkeypatch.delenv("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", raising=False)
    monkeypatch.setenv("GRAPHD_TOKEN", (root / "tenants/alice/token").read_text())
    assert all("cannot trust" in said for said in refusals(guarded))
    if ssl.get_default_verify_paths().cafile:
        monkeypatch.setenv("SSL_CERT_FILE", str(root / "daemon/ca.pem"))
        graphd.Session(guarded).close()
    monkeypatch.setenv("GRAPHD_CREDENTIALS", str(copy(root, tmp_path, "ca.pem")))
    assert works(guarded)


def test_a_socket_file_with_tls(root, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("GRAPHD_CREDENTIALS", str(root / "tenants/bob"))
    address = f"unix:{tmp_path_factory.mktemp('s')}/socket"
    with Daemon(f"--credentials={root}/daemon", listen=address):
        assert works(address)


@pytest.mark.parametrize(
    ("files", "token", "cause"),
    [
        ([], None, "not a tenant's folder"),
        (["ca.pem"], None, "needs a bearer token or a client certificate"),
        (["ca.pem", "key.pem"], None, "only one of cert.pem and key.pem"),
        (["ca.pem"], "secret-0123456789", "does not know this token"),
        (["ca.pem"], "alice secret-0123456789", "a token alone"),
        (["ca.pem"], "\n", "token is empty"),
    ],
)
def test_the_cause_is_named(root, guarded, tmp_path, monkeypatch, files, token, cause):
    monkeypatch.setenv("GRAPHD_CREDENTIALS", str(copy(root, tmp_path, *files)))
    if token:
        (tmp_path / "token").write_text(token)
    for said in refusals(guarded):
        assert cause in said and "secret-" not in said


def test_no_credentials_and_those_of_another_authority(guarded, tmp_path, monkeypatch):
    for said in refusals(guarded):
        assert "if it has TLS, give credentials" in said
    succeed("credentials", tmp_path)
    monkeypatch.setenv("GRAPHD_CREDENTIALS", str(tmp_path / "tenants/default"))
    for said in refusals(guarded):
        assert "cannot trust" in said


def test_a_token_never_goes_in_clear(root, daemon, guarded, monkeypatch):
    class Listening(CountingProxy):
        heard = b""

        def _forward(self, data, source, destination):
            self.heard += data
            super()._forward(data, source, destination)

    monkeypatch.setenv("GRAPHD_CREDENTIALS", str(root / "tenants/alice"))
    with Listening(daemon.address) as plain, Listening(guarded) as secure:
        assert works(secure.address)
        for said in refusals(plain.address):
            assert "without --credentials" in said
    heard = plain.heard + secure.heard
    assert plain.heard and b"graphd.v1" not in heard and b"authorization" not in heard


def test_an_owner_closes_a_session_by_its_label(root, guarded):
    def as_tenant(name, *arguments):
        return graphctl(*arguments, "--target", guarded, "--credentials", root / "tenants" / name)

    with graphd.Session(guarded, name="doomed", credentials=root / "tenants/alice") as s:
        assert (root / "tenants/alice/token").read_text().strip() not in repr(
            vars(s._link.connection)
        )
        (label,) = (
            w[0]
            for w in map(str.split, as_tenant("alice", "sessions").stdout.splitlines())
            if w[1] == "doomed"
        )
        assert as_tenant("bob", "close", label).returncode == 1
        s.upload(1)
        assert as_tenant("alice", "close", label).returncode == 0
        with pytest.raises(graphd.Error, match="closed"):
            s.upload(1)


def test_a_private_daemon_needs_none_and_is_its_owners_alone(root, monkeypatch):
    monkeypatch.setenv("GRAPHD_CREDENTIALS", str(root / "tenants/alice"))
    usual = os.umask(0)
    try:
        with graphd.Session() as s:
            mode = os.stat(s.target.removeprefix("unix:")).st_mode
            assert stat.S_ISSOCK(mode) and not mode & 0o077
            assert works(s.target) and "cpu:0" in succeed("devices")
    finally:
        os.umask(usual)
