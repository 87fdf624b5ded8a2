"""GPT-2, SmolLM2 and Whisper, through the examples and against ONNX Runtime."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
import transformers

import graphd
from client.examples.language_models.decoder import Decoder
from tests.support import decoding
from tests.support.daemon import Daemon
from tests.support.pretrained import EXAMPLES, GPT2, SMOLLM2, WHISPER, folder_of
from tests.support.reference_decoder import OnnxRuntimeModel

SPEECH = "Hello, my name is John, and I live in a small house near the river."


@pytest.fixture(scope="module", params=[GPT2, SMOLLM2, WHISPER])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def host(name):
    with Daemon(f"--model=decoder={folder_of(name) / 'decoder.onnx'}") as daemon:
        yield daemon


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("speech") / "speech.wav"
    subprocess.run(["espeak-ng", "-ven-gb", "-s140", "-w", path, SPEECH], check=True)
    return path


class Start:
    """What a model decodes from: a prompt, and for Whisper a sound."""

    def __init__(self, name, recording):
        self.folder = folder_of(name)
        tokenizer = transformers.AutoTokenizer.from_pretrained(self.folder)
        self.prompt = tokenizer.encode("The lighthouse keeper opened the door and")
        self.features = None
        if name == WHISPER:
            tokenizer.set_prefix_tokens("en", "transcribe", predict_timestamps=False)
            self.prompt = tokenizer.prefix_tokens
            extractor = transformers.AutoFeatureExtractor.from_pretrained(self.folder)
            # Played at Whisper's rate, this is slower speech.
            sound = np.tile(np.fromfile(recording, "<i2", offset=44) / 32768, 4)
            self.features = extractor(sound, sampling_rate=16_000).input_features[0][None]

    def encode(self, session):
        if self.features is None:
            return {}
        encoder = session.import_model(self.folder / "encoder.onnx")
        outputs = {name: graphd.keep(tensor) for name, tensor in encoder.outputs.items()}
        return session.run(outputs, {encoder.inputs["input_features"]: self.features})

    def encode_in_onnx_runtime(self):
        if self.features is None:
            return {}
        return OnnxRuntimeModel(self.folder / "encoder.onnx")({"input_features": self.features})


@pytest.fixture(scope="module")
def start(name, recording):
    return Start(name, recording)


@pytest.fixture
def decoder(host):
    with graphd.Session(host.address, model="decoder") as session:
        yield Decoder(session, session.model)


def test_greedy_decoding_gives_onnx_runtimes_tokens(decoder, start):
    state = decoder.start(start.prompt, **start.encode(decoder.session))
    path = start.folder / "decoder.onnx"
    decoding.check_greedy_tokens(decoder, state, path, start.prompt, start.encode_in_onnx_runtime())


def test_forks_disturb_neither_each_other_nor_their_parent(decoder, start):
    decoding.check_forks(decoder, decoder.start(start.prompt, **start.encode(decoder.session)))


def test_bytes_on_the_wire_do_not_grow_with_the_context(name, host, start):
    short, long = decoding.bytes_per_token(host, "decoder", [5, 400], start.encode)
    print(f"{name}: {short:.0f} and {long:.0f} bytes a token")
    assert long < 1.1 * short
    assert name != GPT2 or long < 8192


def run_example(daemon, script, *arguments, text=""):
    command = [sys.executable, EXAMPLES / script, *arguments]
    environment = os.environ | {"GRAPHD_TARGET": daemon.address}
    return subprocess.check_output(command, input=text, text=True, env=environment)


def test_generate_continues_a_prompt_in_several_ways(daemon):
    output = run_example(daemon, "generate.py", folder_of(GPT2), "Once upon a time", "--tokens=12")
    assert len(set(re.findall(r"\[\d\] Once upon a time(.+)", output))) == 3


def test_chat_remembers_earlier_turns(daemon):
    questions = "What is the capital of France?\nWhich river flows through that city?\n"
    options = ["--temperature=0", "--tokens=40"]
    output = run_example(daemon, "chat.py", folder_of(SMOLLM2), *options, text=questions)
    assert re.search("Paris.*Seine", output, re.DOTALL), output


def test_transcribe_hears_the_words(daemon, recording):
    output = run_example(daemon, "transcribe.py", folder_of(WHISPER), recording)
    assert re.findall(r"\w+", output.lower()) == re.findall(r"\w+", SPEECH.lower())
