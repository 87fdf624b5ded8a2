"""Downloads a sentence encoder and turns text into its token ids, for semantic_search.

    pip install huggingface_hub 'tokenizers>=1'
    python prepare.py sentences.txt queries.txt FOLDER
    semantic_search FOLDER

Each text file has one sentence or query a line.
"""

import argparse
import shutil
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import CompiledTokenizer, Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"


def write_tokens(tokenizer: CompiledTokenizer, source: Path, destination: Path) -> None:
    """A line for each text: its token ids, a tab, and the text itself."""
    lines = source.read_text(encoding="utf-8").splitlines()
    texts = [line.strip() for line in lines if line.strip()]
    with destination.open("w", encoding="utf-8") as file:
        for text, encoding in zip(texts, tokenizer.encode_batch(texts, padding=None), strict=True):
            print(*encoding.ids, end="\t", file=file)
            print(text, file=file)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ["sentences", "queries", "folder"]:
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()

    arguments.folder.mkdir(parents=True, exist_ok=True)
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    write_tokens(tokenizer, arguments.sentences, arguments.folder / "sentences.tokens")
    write_tokens(tokenizer, arguments.queries, arguments.folder / "queries.tokens")
    shutil.copyfile(hf_hub_download(MODEL, "onnx/model.onnx"), arguments.folder / "model.onnx")


if __name__ == "__main__":
    main()
