"""Finds the passages in a folder of text that are nearest in meaning to each query.

    pip install ./client/python -r client/examples/semantic_search/requirements.txt
    python client/examples/semantic_search/search.py docs "how do I free memory?"

Without queries it reads them from standard input, one a line. The index is a handle: a query sends
token ids and receives a few positions and scores, however large the folder is.
"""

import argparse
import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import graphd

MODEL = "Xenova/all-MiniLM-L6-v2"
SUFFIXES = (".txt", ".md", ".rst")
BATCH_SIZE = 16
# About the 128 tokens that the model reads.
PASSAGE_CHARACTERS = 500


class Passage(NamedTuple):
    place: str
    text: str


def read_file(path: Path) -> Iterator[Passage]:
    """Its paragraphs, the long ones in parts."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        sys.exit(f"{path} must be saved as UTF-8: {error}")
    text = "\n".join(line.strip() for line in lines)
    line, position = 1, 0
    for paragraph in re.finditer(r".+(\n.+)*", text):
        line += text.count("\n", position, paragraph.start())
        position = paragraph.start()
        for part in textwrap.wrap(" ".join(paragraph[0].split()), PASSAGE_CHARACTERS):
            yield Passage(f"{path}:{line}", part)


def read_folder(folder: Path) -> Iterator[Passage]:
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix.lower() in SUFFIXES and path.is_file() and not is_hidden:
            yield from read_file(path)


class Index:
    def __init__(self, session: graphd.Session) -> None:
        self.session = s = session
        self.tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
        self.passages: list[Passage] = []

        self.ids, self.mask = (s.placeholder("int64", [None, None]) for _ in range(2))
        model = s.import_model(hf_hub_download(MODEL, "onnx/model.onnx"))
        outputs = model(input_ids=self.ids, attention_mask=self.mask, token_type_ids=self.ids * 0)
        # Normalising makes the sum over the real tokens as good as their mean.
        total = s.op(
            "Sum", outputs["last_hidden_state"] * self.mask.astype("float32")[..., None], 1
        )
        vectors = total * s.op("Rsqrt", s.op("Sum", total * total, 1, keep_dims=True))

        self.rows, self.count = s.placeholder("float32", [None, 384]), s.placeholder("int32", [])
        self.more_rows = s.op("ConcatV2", self.rows, vectors, 0)
        cosines = s.op("MatMul", vectors, self.rows, transpose_b=True)
        self.best = s.op("TopKV2", cosines[0], self.count)
        self.handle = s.upload(np.zeros((0, 384), np.float32))

    def add(self, passages: Sequence[Passage]) -> None:
        feeds = self.feeds([passage.text for passage in passages])
        self.handle = self.session.run(graphd.keep(self.more_rows), feeds)
        self.passages += passages

    def search(self, query: str, count: int) -> list[tuple[float, Passage]]:
        feeds = self.feeds([query]) | {self.count: min(count, len(self.passages))}
        scores, rows = self.session.run(self.best, feeds)
        return [(score, self.passages[row]) for score, row in zip(scores, rows, strict=True)]

    def feeds(self, texts: list[str]) -> dict[graphd.Output, Any]:
        encodings = self.tokenizer.encode_batch(texts)
        length = max(sum(encoding.attention_mask) for encoding in encodings)
        return {
            self.ids: [encoding.ids[:length] for encoding in encodings],
            self.mask: [encoding.attention_mask[:length] for encoding in encodings],
            self.rows: self.handle,
        }


def search(session: graphd.Session, arguments: argparse.Namespace) -> None:
    # Passages of like length share a batch, so that little of it is padding.
    passages = sorted(read_folder(arguments.folder), key=lambda passage: len(passage.text))
    if not passages:
        sys.exit(f"found no text in files that end in {', '.join(SUFFIXES)} in {arguments.folder}")
    index = Index(session)
    for start in range(0, len(passages), BATCH_SIZE):
        index.add(passages[start : start + BATCH_SIZE])
        if sys.stderr.isatty():
            end = "\n" if len(index.passages) == len(passages) else ""
            print(f"\rIndexed {len(index.passages)} of {len(passages)}", end=end, file=sys.stderr)
    for query in arguments.queries or filter(None, map(str.strip, sys.stdin)):
        print(query)
        for score, passage in index.search(query, arguments.count):
            print(f"  {score:.5f}  {passage.place}  {passage.text}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("queries", nargs="*")
    parser.add_argument("--count", type=int, default=3, help="answers for each query")
    parser.add_argument("--target", help="a running daemon; by default a private one")
    arguments = parser.parse_intermixed_args()
    try:
        with graphd.Session(arguments.target) as session:
            search(session, arguments)
    except (graphd.Error, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
