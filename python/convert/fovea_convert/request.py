"""What was asked for. It needs only the standard library, as nothing else may be installed yet."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from .messages import Wrong


class Kind(Enum):
    CARD = "a card"
    ONNX = "an ONNX model"
    TFLITE = "a TFLite model"
    SAVED_MODEL = "a TensorFlow SavedModel"
    KERAS = "a Keras model"
    HUGGING_FACE = "a Hugging Face model"


KINDS_BY_SUFFIX = {
    ".card": Kind.CARD,
    ".yaml": Kind.CARD,
    ".yml": Kind.CARD,
    ".onnx": Kind.ONNX,
    ".tflite": Kind.TFLITE,
    ".keras": Kind.KERAS,
    ".h5": Kind.KERAS,
}
ACCEPTED = (
    "give a card or its name, an .onnx, .tflite, .keras or .h5 file, a SavedModel's folder, or a "
    "Hugging Face model's folder or OWNER/NAME[/FILE.onnx]"
)


@dataclass(frozen=True)
class Request:
    fovea: str  # the command
    environment: Path  # where it looks for a Python of its own
    model: str
    kind: Kind
    output: Path | None
    name: str | None
    int8: Path | None
    dataset: Path | None
    max_loss: float
    native: bool
    force: bool
    json: bool


def kind_of(model: str) -> Kind:
    path = Path(model)
    if (path / "saved_model.pb").is_file():
        return Kind.SAVED_MODEL
    if (path / "config.json").is_file():
        return Kind.HUGGING_FACE
    kind = KINDS_BY_SUFFIX.get(path.suffix.lower())
    if path.is_file() and kind:
        return kind
    if path.suffix in (".pt", ".pth") and path.is_file():
        raise Wrong(
            f"{model} needs its own code to be read; export it with torch.onnx.export, or with "
            "'yolo export format=onnx', and convert that"
        )
    if path.exists():
        raise Wrong(f"cannot tell what kind of model {model} is; {ACCEPTED}")
    named = re.fullmatch(r"(\w[\w.-]*)/\w[\w.-]*(/.+\.onnx)?", model, re.ASCII)
    # Under a folder that is here, a file's name is a mistyped path.
    if named and (not Path(named[1]).exists() if named[2] else not kind):
        return Kind.HUGGING_FACE
    raise Wrong(f"there is no model '{model}'; {ACCEPTED}")


def read_points(text: str) -> float:
    try:
        points = float(text.removesuffix("%"))
    except ValueError:
        points = math.nan
    if not 0 <= points <= 100:
        raise Wrong(f"--max-loss must be a number from 0 to 100, such as 0.5, not '{text}'")
    return points


def read_request(arguments: Sequence[str]) -> Request:
    given = dict(argument.split("=", 1) for argument in arguments)
    paths = {key: Path(given[key]) for key in ("output", "int8", "dataset") if key in given}
    name = given.get("name")
    if name is not None and not re.fullmatch(r"[^./][^/]*", name):
        raise Wrong(f"--name must be a plain name, not '{name}'; give the folder with --output")
    if "int8" in paths and not paths["int8"].is_dir():
        raise Wrong(f"--int8 needs a folder of pictures, and {paths['int8']} is not a folder")
    if "dataset" in paths and not paths["dataset"].exists():
        raise Wrong(f"there is no dataset at {paths['dataset']}")
    model = given.get("card", given["model"])
    return Request(
        fovea=given["fovea"],
        environment=Path(given["environment"]),
        model=model,
        kind=kind_of(model),
        output=paths.get("output"),
        name=name,
        int8=paths.get("int8"),
        dataset=paths.get("dataset"),
        max_loss=read_points(given.get("max_loss", "1")),
        native="native" in given,
        force="force" in given,
        json="json" in given,
    )
