"""Names what is in some pictures. Only the few likeliest classes of each leave the daemon.

    python classify.py cat.jpg street.png

The first run downloads microsoft/resnet-50 and exports it to ONNX.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image, ImageOps

import graphd

MODEL = "microsoft/resnet-50"
# How the model saw its training set: the middle of each picture, at one size and contrast.
SIDE, CROP = 224, 0.875
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def export(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        transformers.AutoModelForImageClassification.from_pretrained(MODEL).eval(),
        (torch.zeros(2, 3, SIDE, SIDE),),
        path,
        input_names=["pixels"],
        output_names=["logits"],
        dynamic_shapes=({0: "batch"},),
        verbose=False,
    )


def read_picture(path: Path) -> NDArray[np.float32]:
    with Image.open(path) as picture:
        ImageOps.exif_transpose(picture, in_place=True)  # Cameras store a picture as they lay.
        x, y, reach = picture.width / 2, picture.height / 2, min(picture.size) * CROP / 2
        middle = (x - reach, y - reach, x + reach, y + reach)
        square = picture.convert("RGB").resize((SIDE, SIDE), box=middle)
    return np.asarray((np.asarray(square) / 255 - MEAN) / DEVIATION, np.float32).transpose(2, 0, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pictures", type=Path, nargs="+")
    parser.add_argument("--model", type=Path, default=Path("models/resnet-50/model.onnx"))
    parser.add_argument("--top", type=int, default=3)
    arguments = parser.parse_args()
    if not arguments.model.exists():
        export(arguments.model)

    labels = transformers.AutoConfig.from_pretrained(MODEL).id2label
    with graphd.Session() as session:
        model = session.import_model(arguments.model)
        softmax = session.op("Softmax", model.outputs["logits"])
        likeliest = list(session.op("TopKV2", softmax, arguments.top))
        for path in arguments.pictures:
            feeds = {model.inputs["pixels"]: read_picture(path)[None]}
            chances, classes = session.run(likeliest, feeds)
            print(path)
            for chance, index in zip(chances[0], classes[0], strict=True):
                print(f"  {chance:7.2%}  {labels[index]}")


if __name__ == "__main__":
    main()
