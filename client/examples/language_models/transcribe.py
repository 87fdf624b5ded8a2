"""Writes down the speech in a recording. Only the sound goes in, and only tokens come out.

python export.py openai/whisper-tiny models/whisper
python transcribe.py models/whisper speech.wav
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
import soundfile
from decoder import Decoder
from numpy.typing import NDArray
from transformers import WhisperProcessor

import graphd

RATE = 16_000
WINDOW = 30 * RATE  # What Whisper hears at a time.
MOST_TOKENS = 440  # Its decoder has 448 positions.


def read_sound(path: Path) -> NDArray[np.float64]:
    """One channel at Whisper's rate."""
    channels, rate = soundfile.read(path, always_2d=True)
    sound, length = channels.mean(1), len(channels) * RATE // rate
    return np.asarray(np.fft.irfft(np.fft.rfft(sound, norm="forward"), length, norm="forward"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="as export.py wrote it")
    parser.add_argument("recording", type=Path)
    parser.add_argument("--language", default="en")
    arguments = parser.parse_args()

    sound = read_sound(arguments.recording)
    processor = WhisperProcessor.from_pretrained(arguments.folder)
    tokenizer = processor.tokenizer
    tokenizer.set_prefix_tokens(arguments.language, "transcribe", predict_timestamps=False)
    with graphd.Session() as session:
        encoder = session.import_model(arguments.folder / "encoder.onnx")
        decoder = Decoder(session, session.import_model(arguments.folder / "decoder.onnx"))
        outputs = {name: graphd.keep(tensor) for name, tensor in encoder.outputs.items()}
        for start in range(0, len(sound), WINDOW):
            window = sound[start : start + WINDOW]
            features = processor(window, sampling_rate=RATE, return_tensors="np").input_features
            encoded = session.run(outputs, {encoder.inputs["input_features"]: features})
            steps = decoder.generate(decoder.start(tokenizer.prefix_tokens, **encoded))
            tokens = (token for token, _ in itertools.islice(steps, MOST_TOKENS))
            text = itertools.takewhile(lambda token: token != tokenizer.eos_token_id, tokens)
            print(tokenizer.decode(list(text), skip_special_tokens=True).strip())


if __name__ == "__main__":
    main()
