"""What a daemon does with a state folder that it cannot use as it is."""

import random
import resource
import socket

import numpy as np
import onnx
import pytest
from onnx.helper import make_node

from tests.support.arrays import i32
from tests.support.daemon import refusal
from tests.support.onnx_models import make_model
from tests.support.raw_client import fails
from tests.support.restarts import Counter, DurableDaemon, checkpoint


def test_two_daemons_cannot_share_a_folder(durable):
    message = refusal("--listen=127.0.0.1:0", f"--state-dir={durable.folder}")
    assert "another daemon is using" in message


def test_damage_to_any_file_is_reported_and_nothing_is_touched(durable):
    session, rng = durable.session(), random.Random(0)
    counter = Counter(session, np.arange(300_000))
    durable.stop()
    assert len(durable.files()) > 6
    for path in durable.files():
        whole = path.read_bytes()
        flipped = bytearray(whole)
        flipped[rng.randrange(20, len(whole))] ^= 1
        for damaged in flipped, whole[:-1], b"", None:
            path.unlink() if damaged is None else path.write_bytes(damaged)
            before = durable.contents()
            assert str(path) in durable.refusal()
            assert durable.contents() == before
            path.write_bytes(whole)
    durable.start()
    assert counter.read(epoch=1)[-1] == 299_999


@pytest.mark.parametrize("name", ["state", "checkpoint"])
def test_a_newer_format_is_reported(durable, name):
    durable.session()
    durable.stop()
    (path,) = durable.folder.rglob(name)
    path.write_bytes(path.read_bytes().replace(b"graphd state 1\n", b"graphd state 2\n"))
    before = durable.contents()
    assert "format 2, from a newer graphd" in durable.refusal()
    assert durable.contents() == before


def test_the_other_sessions_open_once_a_damaged_one_is_moved_away(durable, folder):
    damaged = durable.session()
    checkpoint(damaged)
    (place,) = (durable.folder / "sessions").iterdir()
    whole = durable.session()
    handle = whole.upload(3)
    durable.stop()
    (place / "checkpoint").write_text("")
    assert "move their folders away" in durable.refusal()
    place.rename(folder / "aside")
    durable.start()
    assert whole.download(handle) == 3


def test_a_model_that_has_changed_or_gone_is_reported(folder):
    def save(factor):
        nodes, x = [make_node("Mul", ["x", "w"], ["y"])], np.zeros(1 << 18, np.float32)
        onnx.save(make_model(nodes, {"x": x}, ["y"], {"w": x + factor}), folder / "model.onnx")

    save(2)
    flag = f"--model=scale={folder}/model.onnx"
    with DurableDaemon(folder, flag) as daemon:
        session = daemon.session(model="scale")
        again = session.op("Call", session.info.model.outputs[0].tensor, f="scale")
        daemon.stop()
        assert daemon.stored_bytes() < 1000
        before = daemon.contents()
        assert "there is no model 'scale'" in daemon.refusal()
        save(3)
        assert "--model scale has changed" in daemon.refusal(flag)
        assert daemon.contents() == before
        save(2)
        daemon.start()
        feeds = {session.info.model.inputs[0].tensor: np.ones(1 << 18, np.float32)}
        assert set(session.run(again, feeds)) == {4}


def test_a_missing_device_or_too_little_memory_is_reported(durable):
    durable.session().upload(np.zeros(1 << 20), device="cpu:1")
    durable.stop()
    assert "there is no device 'cpu:1'" in durable.refusal()
    assert "--memory-limit" in durable.refusal("--devices=cpu:2", "--memory-limit=1MiB")


def test_a_start_that_fails_is_no_crash(durable):
    counter = Counter(durable.session(), i32(4))
    durable.stop()
    with socket.create_server(("127.0.0.1", 0)) as busy:
        listen = f"--listen=127.0.0.1:{busy.getsockname()[1]}"
        assert "in use" in refusal(listen, f"--state-dir={durable.folder}")
    durable.start()
    assert counter.read(epoch=1) == 4


def test_a_full_disk_keeps_the_last_checkpoint(durable):
    def limit_files(size):
        resource.prlimit(durable.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    session = durable.session()
    counter = Counter(session, np.arange(300_000))
    checkpoint(session)
    good = durable.contents()
    counter.add(np.ones(300_000, np.int64))
    limit_files(500_000)
    with fails("DISK_FULL"):
        checkpoint(session)
    assert durable.contents() == good
    limit_files(resource.RLIM_INFINITY)
    checkpoint(session)
    counter.add(np.ones(300_000, np.int64))
    limit_files(500_000)
    durable.stop(status=1)
    durable.start()
    np.testing.assert_array_equal(counter.read(epoch=2), np.arange(300_000) + 1)


def test_a_stray_file_is_ignored_and_an_empty_path_refused(durable):
    (durable.folder / "sessions/.DS_Store").touch()
    durable.restart()
    assert "--state-dir: it is empty" in refusal("--state-dir", "")
