"""A Transformers model, by Optimum, with a card from the model's own configuration."""

import json
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from .cards import Card, number
from .foreign import run_converter
from .messages import Wrong

Config = Mapping[str, Any]

TASKS = {
    "ForImageClassification": "image-classification",
    "ForObjectDetection": "object-detection",
    "ForSemanticSegmentation": "semantic-segmentation",
}
SOFTMAX_DETECTORS = ("detr", "table-transformer", "yolos")
NEAREST, BILINEAR = 0, 2  # Pillow's numbers
UNCROPPED_FROM = 384  # ConvNeXt's preprocessor, which ResNets use too, stretches at such sizes
MAX_ASPECT = 4  # the most that a card takes


def read_config(path: Path) -> Config:
    try:
        config: Config = json.loads(path.read_bytes())
    except ValueError as error:
        raise Wrong(f"{path} is not JSON: {error}") from error
    return config


def find_config(model: str) -> Path:
    if Path(model).is_dir():
        return Path(model, "config.json")
    try:
        return Path(import_module("huggingface_hub").hf_hub_download(model, "config.json"))
    except (OSError, ValueError) as error:
        raise Wrong(
            f"'{model}' is no file, and Hugging Face gives no such model: {error}"
        ) from error


def task_of(model: str, config: Config) -> str:
    architectures = config.get("architectures") or ["not a Transformers model"]
    for ending, task in TASKS.items():
        if ending in architectures[0]:
            return task
    raise Wrong(
        f"{model} is {architectures[0]}; Fovea takes those for {', '.join(TASKS.values())}. "
        "Export it to ONNX yourself, and convert that"
    )


def sized(width: int, height: int) -> dict[str, str]:
    return {"width": str(width), "height": str(height)}


def fit_of(preprocessor: Config) -> dict[str, str]:
    size = preprocessor.get("size") or {}
    short = size.get("shortest_edge")
    if preprocessor.get("do_center_crop") and (crop := preprocessor.get("crop_size")):
        zoom = max(1, (short or size.get("height", 0)) / crop["height"])
        return {"fit": "cover", "zoom": number(zoom)} | sized(crop["width"], crop["height"])
    if short and (kept := preprocessor.get("crop_pct")):
        cover = {"fit": "cover", "zoom": number(int(short / kept) / short)}
        return (cover if short < UNCROPPED_FROM else {"fit": "stretch"}) | sized(short, short)
    if short:
        aspect = min(MAX_ASPECT, (size.get("longest_edge") or MAX_ASPECT * short) / short)
        return {"fit": "short-side", "short_side": str(short), "max_aspect": number(aspect)}
    if "width" in size:
        return {"fit": "stretch"} | sized(size["width"], size["height"])
    raise Wrong(f"a card cannot express its preprocessor's size, {size}")


def levels(values: float | list[float], scale: float) -> list[str]:
    return [number(value / scale) for value in (values if isinstance(values, list) else [values])]


def card_of(config: Config, preprocessor: Config, task: str) -> tuple[Card, list[str]]:
    """Also gives what the card's reader should know. Both files have their defaults filled in."""
    scale = preprocessor.get("rescale_factor", 1) if preprocessor.get("do_rescale") else 1
    normalised = preprocessor.get("do_normalize")
    resample = preprocessor.get("resample", BILINEAR)
    feeding = {
        "color": "bgr" if preprocessor.get("do_flip_channel_order") else "rgb",
        **fit_of(preprocessor),
        "method": "nearest" if resample == NEAREST else "antialias",
        "mean": levels(preprocessor["image_mean"] if normalised else 0, scale),
        "std": levels(preprocessor["image_std"] if normalised else 1, scale),
    }
    reading: dict[str, Any] = {}
    if task == "object-detection":
        reading["decoder"] = "detr"
        if config["model_type"] not in SOFTMAX_DETECTORS:
            reading["activation"] = "sigmoid"
    if names := {int(index): name for index, name in config.get("id2label", {}).items()}:
        reading["labels"] = [str(names.get(index, index)) for index in range(max(names) + 1)]
    notes = []
    if resample not in (NEAREST, BILINEAR):
        notes.append(
            "Its makers scale with a sharper filter than 'antialias', so scores differ a little."
        )
    return {"input": feeding, "output": reading}, notes


def from_hugging_face(model: str, scratch: Path) -> tuple[Path, Card, list[str]]:
    task = task_of(model, read_config(find_config(model)))
    source = str(Path(model).absolute()) if Path(model).is_dir() else model
    folder = scratch / "optimum"
    arguments = ["--model", source, "--task", task, str(folder)]
    made = run_converter("optimum.exporters.onnx", arguments, folder / "model.onnx", scratch)
    preprocessor = folder / "preprocessor_config.json"
    if not preprocessor.is_file():
        raise Wrong(f"{model} has no {preprocessor.name}, which says how to feed it; add one")
    card, notes = card_of(read_config(folder / "config.json"), read_config(preprocessor), task)
    return made, {"about": f"{model}, for {task.replace('-', ' ')}"} | card, notes
