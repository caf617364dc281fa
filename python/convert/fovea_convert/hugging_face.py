"""A Transformers model's card, from its own configuration; and its export, by Optimum."""

from pathlib import Path
from typing import Any

from .cards import Card, number
from .foreign import run_converter
from .messages import Wrong
from .repository import Config, Repository, read_json

PREPROCESSOR = "preprocessor_config.json"
TASKS = {
    "ForImageClassification": "image-classification",
    "ForObjectDetection": "object-detection",
    "ForSemanticSegmentation": "semantic-segmentation",
}
SOFTMAX_DETECTORS = ("detr", "table-transformer", "yolos")
UNNORMALISED = ("rt_detr", "rt_detr_v2", "d_fine")
BILINEAR = 2
METHODS = {0: "nearest", BILINEAR: "antialias", 3: "bicubic-antialias"}  # by Pillow's numbers
UNCROPPED_FROM = 384  # ConvNeXt's preprocessor, which ResNets use too, stretches at such sizes
MAX_ASPECT = 4  # the most that a card takes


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


def with_defaults(config: Config, preprocessor: Config) -> Config:
    """As Transformers fills in an old file when it loads it."""
    kind = config.get("model_type")
    whole = {
        "do_rescale": True,
        "rescale_factor": 1 / 255,
        "do_normalize": kind not in UNNORMALISED,
    }
    whole |= preprocessor
    if isinstance(crop := whole.get("crop_size"), int):
        whole["crop_size"] = {"width": crop, "height": crop}
    if isinstance(size := whole.get("size"), int):
        keeps_aspect = any(whole.get(key) for key in ("max_size", "crop_pct", "do_center_crop"))
        whole["size"] = (
            {"shortest_edge": size, "longest_edge": whole.get("max_size")}
            if keeps_aspect
            else {"width": size, "height": size}
        )
    return whole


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
        "method": METHODS.get(resample, "bicubic-antialias"),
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
    if resample not in METHODS:
        notes.append("Its makers scale with a filter that Fovea lacks, so scores differ a little.")
    return {"input": feeding, "output": reading}, notes


def about(name: str, task: str) -> Card:
    return {"about": f"{name}, for {task.replace('-', ' ')}"}


def described_card(repository: Repository) -> tuple[Card, list[str]] | None:
    """For a repository's own ONNX file. None if its configuration does not say enough."""
    config, preprocessor = repository.config("config.json"), repository.config(PREPROCESSOR)
    if not config or not preprocessor:
        return None
    try:
        task = task_of(repository.name, config)
        card, notes = card_of(config, with_defaults(config, preprocessor), task)
    except (Wrong, KeyError, TypeError, ValueError, AttributeError):
        return None
    return about(repository.name, task) | card, notes


def task_to_export(repository: Repository) -> str:
    return task_of(repository.name, repository.config("config.json") or {})


def export(repository: Repository, task: str) -> tuple[Path, Card, list[str]]:
    name, scratch = repository.name, repository.fovea.scratch
    folder = scratch / "optimum"
    source = name if repository.url else str(repository.folder.absolute())
    arguments = ["--model", source, "--task", task, str(folder)]
    made = run_converter("optimum.exporters.onnx", arguments, folder / "model.onnx", scratch)
    if not (folder / PREPROCESSOR).is_file():
        raise Wrong(f"{name} has no {PREPROCESSOR}, which says how to feed it; add one")
    card, notes = card_of(read_json(folder / "config.json"), read_json(folder / PREPROCESSOR), task)
    return made, about(name, task) | card, notes
