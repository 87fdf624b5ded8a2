"""Decoding with the cache in NumPy arrays, as one does with ONNX Runtime."""

import numpy as np
import onnxruntime

PAST, PRESENT = "past_key_values.", "present."


class OnnxRuntimeModel:
    def __init__(self, path, threads=0):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        self.session = onnxruntime.InferenceSession(path, options)
        self.shapes = {port.name: port.shape for port in self.session.get_inputs()}
        self.outputs = [port.name for port in self.session.get_outputs()]

    def __call__(self, feeds):
        """Ignores the feeds that the model has no input for."""
        results = self.session.run(None, {name: feeds[name] for name in self.shapes})
        return dict(zip(self.outputs, results, strict=True))


def empty_cache(shapes, batch=1):
    return {
        name: np.zeros((batch, shape[1], 0, shape[3]), np.float32)
        for name, shape in shapes.items()
        if name.startswith(PAST)
    }


def step_feeds(state, ids):
    """`state` has the cache, and whatever an encoder made."""
    batch, new = ids.shape
    past = state[f"{PAST}0.key"].shape[2]
    return state | {
        "input_ids": ids,
        "attention_mask": np.ones((batch, past + new), np.int64),
        "position_ids": np.tile(np.arange(past, past + new), (batch, 1)),
    }


def next_state(state, outputs):
    caches = (name for name in outputs if name.startswith(PRESENT))
    return state | {name.replace(PRESENT, PAST): outputs[name] for name in caches}


def greedy_tokens(run, state, prompt):
    """Yields tokens without end. `run` maps a model's inputs to its outputs."""
    while True:
        outputs = run(step_feeds(state, np.int64([prompt])))
        state = next_state(state, outputs)
        prompt = [int(outputs["logits"][0, -1].argmax())]
        yield prompt[0]
