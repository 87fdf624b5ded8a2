"""Continues one prompt in several ways. The prompt is read once, and its cache is forked.

python export.py openai-community/gpt2 models/gpt2
python generate.py models/gpt2 "The lighthouse keeper opened the door and"
"""

import argparse
import itertools
from pathlib import Path

from decoder import Decoder
from transformers import AutoTokenizer

import graphd


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="as export.py wrote it")
    parser.add_argument("prompt")
    parser.add_argument("--forks", type=int, default=3)
    parser.add_argument("--tokens", type=int, default=40, help="the most for each fork")
    parser.add_argument("--temperature", type=float, default=0.8, help="0 is greedy")
    parser.add_argument(
        "--shared", metavar="NAME", default="", help="use the daemon's --model of this name"
    )
    arguments = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(arguments.folder)
    with graphd.Session(model=arguments.shared) as session:
        path = arguments.folder / "decoder.onnx"
        decoder = Decoder(
            session, session.model if arguments.shared else session.import_model(path)
        )
        prompt = decoder.start(tokenizer.encode(arguments.prompt))
        for fork in range(arguments.forks):
            steps = decoder.generate(prompt, arguments.temperature, seed=fork)
            tokens = (token for token, _ in itertools.islice(steps, arguments.tokens))
            text = itertools.takewhile(lambda token: token != tokenizer.eos_token_id, tokens)
            print(f"[{fork}] {arguments.prompt}{tokenizer.decode(list(text))}\n")


if __name__ == "__main__":
    main()
