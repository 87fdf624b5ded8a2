"""Who gets in."""

import os
import re
import socket
import ssl
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from tests.support.daemon import Daemon, refusal
from tests.support.functions import add_endless_loop
from tests.support.open_calls import idle_stream, stalled_upload
from tests.support.openssl_authority import Authority
from tests.support.protocol import FILE, Stub, pb
from tests.support.raw_client import Session
from tests.support.waiting import wait_until
from tests.support.watched_daemon import WatchedDaemon

TOKEN = "0123456789-ABCDEF"
ANY_PORT = "--listen=127.0.0.1:0"


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("access") / "authority")


@pytest.fixture
def guarded(authority, tmp_path):
    tokens = authority.equip(tmp_path, "ada", "ada")
    with WatchedDaemon(f"--credentials={tmp_path}") as daemon:
        daemon.tokens = tokens
        yield daemon


def failure_of(call):
    with pytest.raises(grpc.RpcError) as caught:
        call()
    return caught.value


def why_refused(stub):
    failure = failure_of(lambda: Session(stub))
    assert failure.code() == grpc.StatusCode.UNAUTHENTICATED
    return failure.details()


def test_tokens_and_certificates_name_the_same_tenant(guarded, authority):
    stubs = [authority.connect(guarded, token) for token in guarded.tokens]
    stubs.append(authority.connect(guarded, pair=authority.issue("ada")))
    assert [Session(stub, name="ours").info.created for stub in stubs] == [True, False, False]


def test_no_rpc_answers_a_stranger_but_health(guarded, authority):
    stub = authority.connect(guarded)
    methods = FILE.services_by_name["Master"].methods
    for method in methods:
        request = getattr(pb, method.input_type.name)()
        request = iter([request]) if method.client_streaming else request
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            list(getattr(stub, method.name)(request))
    with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
        ProtoReflectionDescriptorDatabase(stub.channel).get_services()
    assert guarded.metric("graphd_unauthenticated_calls_total") == len(methods) + 1
    health = health_pb2_grpc.HealthStub(stub.channel)
    request = health_pb2.HealthCheckRequest()
    assert health.Check(request).status == next(health.Watch(request)).status == 1
    known = authority.connect(guarded, guarded.tokens[0]).channel
    assert "graphd.v1.Master" in ProtoReflectionDescriptorDatabase(known).get_services()
    assert failure_of(lambda: Session(Stub(guarded.address))).code() == grpc.StatusCode.UNAVAILABLE


def test_a_bad_credential_is_told_why(guarded, authority, tmp_path):
    def why(*token, **pair):
        return why_refused(authority.connect(guarded, *token, **pair))

    assert "a bearer token or a client certificate" in why()
    for token in guarded.tokens[0][:-1], guarded.tokens[0] + "x", "":
        assert "token" in why(token, pair=authority.issue("ada"))
    assert "issuer" in why(pair=Authority(tmp_path / "other").issue("ada"))
    assert "expired" in why(pair=authority.issue("ada", days=-1))
    assert "purpose" in why(pair=authority.issue("ada", usage="serverAuth"))
    assert "one common name" in why(pair=authority.issue("ada/CN=bob"))
    for name in "graphd", "..", r"a\/b", "two words":
        assert "no tenant" in why(pair=authority.issue(name))
    assert guarded.tokens[0][:-1] not in guarded.log()


def test_a_strangers_request_is_not_read(guarded, authority):
    def peak():
        status = Path(f"/proc/{guarded.process.pid}/status").read_text()
        return 1024 * int(re.search(r"VmHWM:\s+(\d+)", status)[1])

    channel, request = authority.connect(guarded).channel, bytes(256 << 20)
    before = peak()
    for path in "/graphd.v1.Master/Run", "/grpc.health.v1.Health/Check", "/no.Such/Thing":
        channel.unary_unary(path).future(request).exception()
    assert peak() - before < len(request) / 4


def test_tensorflow_is_off_unless_asked_for_and_then_needs_credentials(authority, tmp_path):
    def code(daemon, *token):
        call = authority.connect(daemon, *token).channel
        return call.unary_unary("/tensorflow.MasterService/ListDevices").future(b"").code().name

    (token,) = authority.equip(tmp_path, "ada")
    with Daemon(f"--credentials={tmp_path}") as daemon:
        assert code(daemon, token) == "UNIMPLEMENTED"
    with Daemon(f"--credentials={tmp_path}", "--tensorflow") as daemon:
        assert (code(daemon), code(daemon, token)) == ("UNAUTHENTICATED", "OK")


def test_a_revoked_token_loses_its_open_calls_and_the_tenant_nothing(guarded, authority, tmp_path):
    old, kept = (Session(authority.connect(guarded, t), name="ours") for t in guarded.tokens)
    handle = old.upload([1, 2])
    endless = old.stub.Run.future(old.request([add_endless_loop(old)]))
    revoked, unharmed = [endless, idle_stream(old), stalled_upload(old)], idle_stream(kept)
    wait_until(lambda: guarded.metric("graphd_busy_calls") == 2)
    (tmp_path / "tokens").write_text(f"ada {guarded.tokens[1]}\nada {TOKEN}\n")
    assert "reloaded" in guarded.reload()
    assert [call.code() for call in revoked] == [grpc.StatusCode.CANCELLED] * 3
    assert "token" in why_refused(old.stub)
    assert Session(authority.connect(guarded, TOKEN), name="ours").download(handle).tolist() == [
        1,
        2,
    ]
    assert not unharmed.done()
    unharmed.cancel()


def test_certificates_are_revoked_and_replaced(guarded, authority, tmp_path):
    def served():
        host, port = guarded.address.split(":")
        context = ssl.create_default_context(cafile=successor.certificate)
        context.set_alpn_protocols(["h2"])
        with context.wrap_socket(socket.create_connection((host, port)), server_hostname=host) as s:
            return s.getpeercert()["issuer"]

    pairs = [authority.issue("ada") for _ in range(2)]
    lost, kept = (Session(authority.connect(guarded, pair=pair)) for pair in pairs)
    lost_stream, kept_stream = idle_stream(lost), idle_stream(kept)
    with open(tmp_path / "ca.pem", "a") as file:
        file.write(authority.revocation_list(pairs[0][1]))
    guarded.reload()
    assert lost_stream.code() == grpc.StatusCode.CANCELLED and "revoked" in why_refused(lost.stub)
    assert kept.stats().steps == 1 and not kept_stream.done()

    successor = Authority(tmp_path / "successor")
    successor.equip(tmp_path)
    guarded.reload()
    assert kept_stream.code() == grpc.StatusCode.CANCELLED and "issuer" in why_refused(kept.stub)
    assert served() == ((("commonName", "successor"),),)
    Session(successor.connect(guarded, pair=successor.issue("ada")))


BAD_FILES = [
    ("tokens", f"# swapped\n{TOKEN} ada", "line 2: a token has at least 16"),
    ("tokens", TOKEN, "expected TENANT TOKEN"),
    ("tokens", f"graphd {TOKEN}", "is not 'graphd'"),
    ("tokens", f"../ada {TOKEN}", "a tenant's name"),
    ("tokens", f"ada {TOKEN}\nbob {TOKEN}", "another tenant"),
    ("tokens", f"a\0d\0a\0 \0{TOKEN}", "UTF-16"),
    ("ca.pem", "", "ca.pem holds no certificate"),
    ("cert.pem", "text", "cert.pem holds no certificate"),
    ("key.pem", TOKEN, "key.pem holds no key"),
]


def test_a_bad_file_stops_a_start_and_leaves_a_running_daemon_as_it_was(
    guarded, authority, tmp_path
):
    other_key = ("key.pem", authority.issue("graphd")[0].read_text(), "not the key of cert.pem")
    for name, text, complaint in [*BAD_FILES, other_key]:
        good = (tmp_path / name).read_text()
        (tmp_path / name).write_text(text)
        for said in refusal(ANY_PORT, f"--credentials={tmp_path}"), guarded.reload():
            assert complaint in said and TOKEN not in said
        Session(authority.connect(guarded, guarded.tokens[0]))
        (tmp_path / name).write_text(good)
    for name in "tokens", "ca.pem":
        (tmp_path / name).unlink()
    assert "no client could get in" in refusal(ANY_PORT, f"--credentials={tmp_path}")
    assert "cannot read cert.pem" in refusal(ANY_PORT, f"--credentials={tmp_path}/missing")


def test_files_as_editors_save_them_and_the_environment(authority, tmp_path):
    authority.equip(tmp_path)
    (tmp_path / "tokens").write_text(f"# who\n\n  ada\t{TOKEN}#1  # laptop\nbob {TOKEN}#2")
    for file in tmp_path.iterdir():
        file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    env = os.environ | {"GRAPHD_TOKENS": f"eve {TOKEN}#3"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRAPHD_TOKENS", env["GRAPHD_TOKENS"])
        assert "never travel in clear" in refusal(ANY_PORT)
    env["GRAPHD_DAEMON_CREDENTIALS"] = str(tmp_path)
    with Daemon(env=env) as daemon:
        for number in 1, 2, 3:
            assert Session(authority.connect(daemon, f"{TOKEN}#{number}"), name="own").info.created
    # A client's private daemon inherits the environment.
    with Daemon(env=env, listen=f"unix:{tmp_path}/socket") as daemon:
        Session(Stub(daemon.address))
