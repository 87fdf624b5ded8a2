"""GPT-2 with its layers split over two remote workers."""

import pytest

import graphd
from client.examples.language_models.decoder import Decoder
from tests.support import decoding
from tests.support.cluster import task
from tests.support.daemon import Daemon
from tests.support.pretrained import GPT2, folder_of
from tests.support.watched_daemon import WatchedDaemon

EMBEDDING_BYTES = 50_257 * 768 * 4


def test_it_says_what_onnx_runtime_does_and_each_worker_holds_half():
    path, prompt = folder_of(GPT2) / "decoder.onnx", [464, 46371, 28356, 4721, 262, 3420, 290]
    with (
        WatchedDaemon("--worker") as first,
        WatchedDaemon("--worker") as second,
        Daemon(f"--workers={first.address},{second.address}") as master,
        graphd.Session(master.address) as session,
    ):
        decoder = Decoder(session, session.import_model(path, device=f"{task(0)},{task(1)}"))
        start = decoder.start(prompt)
        decoding.check_greedy_tokens(decoder, start, path, prompt)
        assert {handle.device for handle in start.inputs.values()} == {task(0), task(1)}
        # Both need the embeddings, since GPT-2 ties its output layer to them.
        half = (path.with_suffix(".onnx.data").stat().st_size + EMBEDDING_BYTES) / 2
        for worker in first, second:
            assert worker.metric("graphd_memory_bytes") == pytest.approx(half, rel=0.08)
