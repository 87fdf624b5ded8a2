"""What a tenant can learn of another, and what an onlooker can learn of either."""

import grpc
import numpy as np
import pytest

from tests.support.openssl_authority import Authority
from tests.support.protocol import FILE, pb
from tests.support.raw_client import Session, fails
from tests.support.watched_daemon import WatchedDaemon, fetch

NO_SESSION = {"ListSessions", "ListDevices", "ListOps"}


@pytest.fixture
def shared(tmp_path):
    authority = Authority(tmp_path / "authority")
    tokens = authority.equip(tmp_path / "daemon", "ada", "bob")
    (tmp_path / "data").mkdir()
    flags = [f"--credentials={tmp_path}/daemon", f"--data-dir={tmp_path}/data"]
    with WatchedDaemon(*flags, f"--state-dir={tmp_path}/state", "--tensorflow") as daemon:
        daemon.tokens = tokens
        daemon.ada, daemon.bob = (authority.connect(daemon, token) for token in tokens)
        yield daemon


def requests_about(session_id, handle, label, own):
    """Every way to name a session or a handle in a request."""
    about = {"session_id": session_id}
    for method in FILE.services_by_name["Master"].methods:
        fields = {
            "Stream": {"calls": [{"run": about}, {"partial_run": about}]},
            "Upload": {"header": {**about, "dtype": "BOOL"}, "data": b"\1"},
            "ImportModel": {"start": {**about, "name": "model"}},
            "Download": {**about, "handle": handle, "release": True},
            "ReleaseHandles": {**about, "handles": [handle]},
        }.get(method.name, about)
        if method.name not in NO_SESSION:
            yield method.name, fields
    yield "CloseSession", {"label": label}
    mine = {"session_id": own.id}
    yield "AdoptHandle", {**mine, "source_session_id": session_id, "source_handle": handle}
    yield "AdoptHandle", {**mine, "source_handle": handle}
    yield "Download", {**mine, "handle": handle}
    yield "ReleaseHandles", {**mine, "handles": [handle]}
    yield "ListHandles", {**mine, "page_token": handle}
    yield "Run", {**mine, "feeds": [{"tensor": "x", "handle": handle}], "targets": ["x"]}
    constant = {"name": "c", "op": "Const", "attrs": {"value": {"handle": handle}}}
    yield "ExtendGraph", {**mine, "graph": {"nodes": [constant]}}
    feed = {"tensor": "text", "value": {"dtype": "STRING", "strings": [handle.encode()]}}
    yield "Run", {**mine, "feeds": [feed], "fetches": [{"tensor": "looked_up"}]}


def answers(own, session_id, handle, label):
    """With the names that were asked about left out."""
    for name, fields in requests_about(session_id, handle, label, own):
        method = FILE.services_by_name["Master"].methods_by_name[name]
        request = getattr(pb, method.input_type.name)(**fields)
        try:
            reply = getattr(own.stub, name)(iter([request]) if method.client_streaming else request)
            answer = repr(list(reply) if method.server_streaming else reply)
        except grpc.RpcError as error:
            answer = repr((error.code(), error.details(), error.trailing_metadata()))
        yield name, answer.replace(handle, "HANDLE").replace(label, "LABEL")


def test_anothers_session_is_as_one_that_never_was(shared):
    theirs, ended, own = Session(shared.ada, name="a"), Session(shared.ada), Session(shared.bob)
    own.placeholder(np.int64, name="x")
    text = own.placeholder(object, [], name="text")
    own.op("GetSessionTensor", text, dtype=np.int64, name="looked_up")
    handles = [session.upload([1, 2, 3]) for session in (theirs, ended)]
    ended.close()
    never = list(answers(own, "z" * len(own.id), "y" * 12 + ".1-1", "x" * 6))
    for session, handle in zip([theirs, ended], handles, strict=True):
        assert list(answers(own, session.id, handle.name, session.info.label)) == never
    assert theirs.download(handles[0]).tolist() == [1, 2, 3]
    assert Session(shared.bob, name="a").info.created


def test_anothers_tensorflow_session_is_out_of_reach(shared):
    def call(stub, rpc, request=b""):
        return stub.channel.unary_unary(f"/tensorflow.MasterService/{rpc}").future(request)

    # Its first field, the session's handle, is also the first of these requests.
    about = call(shared.ada, "CreateSession").result()
    assert call(shared.bob, "RunStep", about).code() == grpc.StatusCode.ABORTED
    call(shared.bob, "CloseSession", about).code()
    call(shared.bob, "Reset").result()
    assert call(shared.ada, "RunStep", about).code() == grpc.StatusCode.OK


def test_listings_do_not_move_with_anothers_work(shared):
    def listings():
        return [str(getattr(shared.bob, rpc)(getattr(pb, f"{rpc}Request")())) for rpc in NO_SESSION]

    before = listings()
    Session(shared.ada).upload(np.zeros(1000))
    assert listings() == before


def test_each_has_a_data_folder_of_its_own(shared, tmp_path):
    ada, bob = Session(shared.ada), Session(shared.bob)
    names, whole = np.array(["v"], object), np.array([""], object)
    ada.run(targets=[ada.op("SaveV2", np.array("saved", object), names, whole, np.float32(7))])
    assert (tmp_path / "data/ada/saved.index").exists()
    for path, reason in [("saved", "UNKNOWN_FILE"), ("../ada/saved", "PATH_DENIED")]:
        dtypes = pb.Attr(texts={"values": ["float32"]})
        with fails(reason):
            bob.run(bob.op("RestoreV2", np.array(path, object), names, whole, dtypes=dtypes))


def test_an_owner_closes_a_session_by_its_label(shared):
    session = Session(shared.ada)
    shared.ada.CloseSession(pb.CloseSessionRequest(label=session.info.label))
    with fails("SESSION_CLOSED"):
        session.stats()


def test_no_log_metric_listing_or_page_has_a_secret(shared):
    session, own = Session(shared.ada), Session(shared.ada)
    session.upload([1])
    session.stub.Checkpoint(pb.CheckpointRequest(session_id=session.id))
    list(answers(Session(shared.bob), session.id, session.id, session.id))
    list(answers(own, own.id, session.id, session.id))
    shared.reload()
    listing = str(shared.ada.ListSessions(pb.ListSessionsRequest()))
    shown = [shared.log(), shared.page(), listing]
    assert all(session.info.label in text for text in shown)
    for text in [*shown, fetch(shared.metrics_url, "/metrics").text]:
        assert not [secret for secret in (session.id, own.id, *shared.tokens) if secret in text]
