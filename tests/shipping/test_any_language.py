"""The examples that have nothing but master.proto, or reflection."""

import shutil
import subprocess

import pytest

import graphd
from tests.support.commands import output_of
from tests.support.daemon import ROOT
from tests.support.protocol import pb

EXAMPLES = ROOT / "client/examples/any_language"
PROTOC = ["protoc", f"-I{ROOT}/proto", "graphd/v1/master.proto"]


@pytest.fixture(scope="module")
def go(tmp_path_factory):
    """Built on Debian's packages."""
    path = tmp_path_factory.mktemp("go")
    source = shutil.copytree(EXAMPLES / "go", path / "src/graphd")
    output_of(*PROTOC, "--go_out=..", "--go-grpc_out=..", cwd=source)
    environment = {"GOPATH": f"{path}:/usr/share/gocode", "GO111MODULE": "off"}
    output_of("go", "build", "-o", "handle", cwd=source, **environment)
    return source / "handle"


@pytest.fixture
def ruby(tmp_path):
    plugin = f"--plugin=protoc-gen-grpc={shutil.which('grpc_ruby_plugin')}"
    output_of(*PROTOC, "--ruby_out=.", "--grpc_out=.", plugin, cwd=tmp_path)
    return ["ruby", f"-I{tmp_path}", EXAMPLES / "ruby/handle.rb"]


def test_each_gets_500_and_closes_its_session(go, ruby, daemon, stub):
    for command in [go], ruby, [EXAMPLES / "handle.sh"]:
        assert output_of(*command, daemon.address) == "500\n"
        assert not stub.ListSessions(pb.ListSessionsRequest()).sessions


def test_go_and_python_use_a_handle_that_cpp_made(consumer, go, daemon):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(consumer, env={"GRAPHD_TARGET": daemon.address}, **pipes) as maker:
        _, session, handle = maker.stdout.readline().split()
        assert (
            output_of(go, daemon.address, GRAPHD_SESSION=session, GRAPHD_HANDLE=handle) == "500\n"
        )
        with graphd.Session.attach(daemon.address, session) as s:
            assert s.run(s.find("product"), {s.find("x"): s.handle(handle), s.find("y"): 3}) == 150
            assert s.stats().handles == 1
