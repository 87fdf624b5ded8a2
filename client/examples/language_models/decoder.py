"""Decodes with an ONNX language model, whose cache and scores stay in the daemon."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

import graphd

TOP_K = 40
PAST, PRESENT = "past_key_values.", "present."


@dataclass(frozen=True)
class State:
    """A sequence so far. It never changes, so to fork it, continue from it twice."""

    inputs: dict[str, Any]  # Handles by the model's names: the cache, and what an encoder made.
    logits: Any = None  # Of the token that comes next.


class Decoder:
    """Takes a model with the inputs and outputs that export.py writes."""

    def __init__(self, session: graphd.Session, model: graphd.Model) -> None:
        self.session, self.model = session, model
        self.cache = {name: past for name, past in model.inputs.items() if name.startswith(PAST)}
        self.ids = session.placeholder("int64", [1, None])
        self.logits = session.placeholder("float32", [None])
        self.temperature = session.placeholder("float32", [])
        self.seed = session.placeholder("int64", [])
        self.length = self._dim(next(iter(self.cache.values())), 2)
        self.token = self._sample()
        self.after_ids = self._advance(self.ids)
        self.after_token = self._advance(session.op("Reshape", self.token, [1, 1]))

    def start(self, tokens: Sequence[int], **encoded: graphd.Handle) -> State:
        """Reads a prompt. A model that has an encoder also takes that one's outputs."""
        inputs: dict[str, Any] = {k: v for k, v in encoded.items() if k in self.model.inputs}
        for name, past in self.cache.items():
            _, heads, _, depth = cast(tuple[int, ...], past.shape)
            inputs[name] = np.zeros((1, heads, 0, depth), past.dtype)
        return self.read(State(inputs), tokens)

    def read(self, state: State, tokens: Sequence[int]) -> State:
        return self._run(state, self.after_ids, {self.ids: np.array([tokens], np.int64)})[0]

    def generate(
        self, state: State, temperature: float = 0, seed: int = 0
    ) -> Iterator[tuple[int, State]]:
        """Yields each token with the state after it, without end. Temperature 0 is greedy."""
        while True:
            feeds = {self.logits: state.logits, self.temperature: temperature, self.seed: seed}
            state, (token,) = self._run(state, self.after_token, feeds, self.token)
            yield int(token), state

    def _run(
        self, state: State, kept: list[Any], feeds: dict[Any, Any], *fetches: graphd.Output
    ) -> tuple[State, list[Any]]:
        feeds |= {self.model.inputs[name]: value for name, value in state.inputs.items()}
        logits, *results = self.session.run([*kept, *fetches], feeds)
        cache = dict(zip(self.cache, results, strict=False))
        return State(state.inputs | cache, logits), results[len(cache) :]

    def _advance(self, ids: graphd.Output) -> list[Any]:
        """Calls the model on further tokens. Returns the fetches that keep the new state."""
        op = self.session.op
        total = self.length + self._dim(ids, 1)
        positions = op("ExpandDims", op("Range", self.length, total, np.int64(1)), 0)
        given = {
            "input_ids": ids,
            "position_ids": positions,
            "attention_mask": op("ExpandDims", op("Fill", op("Pack", total), np.int64(1)), 0),
        }
        outputs = self.model(**{k: given.get(k, v) for k, v in self.model.inputs.items()})
        cache = [outputs[name.replace(PAST, PRESENT)] for name in self.cache]
        return [graphd.keep(tensor) for tensor in (outputs["logits"][0, -1], *cache)]

    def _sample(self) -> graphd.Output:
        """The largest of the best scores plus Gumbel noise is a draw from their softmax."""
        op = self.session.op
        scores, tokens = op("TopKV2", self.logits, TOP_K)
        uniform = op("StatelessRandomUniform", [TOP_K], op("Pack", self.seed, self.length))
        noise = -op("Log", -op("Log", uniform + 1e-20))
        choice = op("ArgMax", scores + self.temperature * noise, 0)
        return op("GatherV2", tokens, choice, 0).astype("int64")

    def _dim(self, tensor: graphd.Output, axis: int) -> graphd.Output:
        return self.session.op("Shape", tensor, out_type="int64")[axis]
