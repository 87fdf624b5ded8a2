"""GPT-2 with its layers split over two remote workers."""

import graphd
from client.examples.language_models.decoder import Decoder
from tests.support import decoding
from tests.support.cluster import Cluster, resident_bytes, task
from tests.support.pretrained import GPT2, folder_of


def test_it_says_what_onnx_runtime_does_and_each_worker_holds_about_half():
    path, prompt = folder_of(GPT2) / "decoder.onnx", [464, 46371, 28356, 4721, 262, 3420, 290]
    with Cluster(2) as cluster, graphd.Session(cluster.address) as session:
        decoder = Decoder(session, session.import_model(path, device=f"{task(0)},{task(1)}"))
        start = decoder.start(prompt)
        decoding.check_greedy_tokens(decoder, start, path, prompt)
        assert {handle.device for handle in start.inputs.values()} == {task(0), task(1)}
        held = [resident_bytes(worker) for worker in cluster.workers.all]
        print(f"The workers hold {held[0] >> 20} and {held[1] >> 20} MiB.")
        assert 0.4 < held[0] / sum(held) < 0.6
        # Both need the embeddings, since GPT-2 ties its output layer to them.
        assert max(held) < 0.8 * path.with_suffix(".onnx.data").stat().st_size
