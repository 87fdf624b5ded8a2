"""Answers each line of its input. A turn reads only what is new: the rest is in the cache.

python export.py HuggingFaceTB/SmolLM2-135M-Instruct models/smollm2
python chat.py models/smollm2
"""

import argparse
import itertools
import sys
from pathlib import Path

import numpy as np
from decoder import Decoder, State
from transformers import AutoTokenizer, TextStreamer

import graphd


class Chat:
    def __init__(self, decoder: Decoder, folder: Path) -> None:
        self.decoder = decoder
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.messages: list[dict[str, str]] = []
        self.text = ""  # All that `state` has read.
        self.state: State | None = None

    def answer(self, question: str, most_tokens: int, temperature: float) -> None:
        self.messages.append({"role": "user", "content": question})
        steps = self.decoder.generate(self._read_new_text(), temperature)
        printer = TextStreamer(self.tokenizer, skip_special_tokens=True)
        tokens = []
        for token, state in itertools.islice(steps, most_tokens):
            self.state = state
            tokens.append(token)
            printer.put(np.array([token]))
            if token == self.tokenizer.eos_token_id:
                break
        printer.end()
        self.text += self.tokenizer.decode(tokens)
        answer = self.tokenizer.decode(tokens, skip_special_tokens=True)
        self.messages.append({"role": "assistant", "content": answer})

    def _read_new_text(self) -> State:
        old = self.text
        self.text = self.tokenizer.apply_chat_template(
            self.messages, tokenize=False, add_generation_prompt=True
        )
        # Some templates rewrite earlier turns, which then have to be read again.
        if self.state is None or not self.text.startswith(old):
            return self.decoder.start(self._encode(self.text))
        return self.decoder.read(self.state, self._encode(self.text[len(old) :]))

    def _encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="as export.py wrote it")
    parser.add_argument("--tokens", type=int, default=200, help="the most for each answer")
    parser.add_argument("--temperature", type=float, default=0.3, help="0 is greedy")
    arguments = parser.parse_args()

    with graphd.Session() as session:
        model = session.import_model(arguments.folder / "decoder.onnx")
        chat = Chat(Decoder(session, model), arguments.folder)
        print("Ask something; Ctrl-D ends the chat.", file=sys.stderr)
        for line in sys.stdin:
            chat.answer(line.strip(), arguments.tokens, arguments.temperature)


if __name__ == "__main__":
    main()
