"""The pretrained models of the examples, exported once and kept with the build."""

import subprocess
import sys

from tests.support.daemon import BIN, ROOT

EXAMPLES = ROOT / "client/examples/language_models"
GPT2 = "openai-community/gpt2"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
WHISPER = "openai/whisper-tiny"


def folder_of(name):
    folder = BIN.parent / "models" / name.split("/")[1]
    if not folder.exists():
        unfinished = folder.with_name("unfinished")
        subprocess.run([sys.executable, EXAMPLES / "export.py", name, unfinished], check=True)
        unfinished.rename(folder)
    return folder
