"""From whatever the user names to an ONNX model and a card."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from onnx import ModelProto

from . import detr
from .cards import Card, parse_card, read_card
from .foreign import from_tensorflow
from .fovea import Fovea
from .hugging_face import described_card, export, task_to_export
from .messages import Wrong, say
from .offline import read_model
from .packages import HUGGING_FACE, require_packages
from .repository import open_repository
from .request import Kind, Request

# By a card's `convert.from`: the published weights whose graphs Fovea can write itself.
BUILDERS = {"detr-resnet-50.safetensors": detr.build_from}


@dataclass
class Source:
    model: ModelProto
    card: Card
    notes: list[str] = field(default_factory=list)
    is_draft: bool = False


def fetch_weights(fovea: Fovea, card: str) -> Path:
    """Refuses a faulty card, too."""
    return Path(fovea.call("models", "fetch", "--", card, show_progress=True).rstrip("\n"))


def needs_building(card: Card, weights: Path) -> bool:
    return weights.name == (card.get("convert") or {}).get("from")


def model_of_card(card: Card, weights: Path) -> ModelProto:
    if not needs_building(card, weights):
        return read_model(weights)
    if weights.name not in BUILDERS:
        raise Wrong(f"{weights} must first be made into ONNX; run: {card['convert']['command']}")
    say(f"Building the ONNX graph from {weights}")
    return BUILDERS[weights.name](weights)


def from_card(path: Path, weights: Path) -> Source:
    card = read_card(path)
    model = model_of_card(card, weights)
    # What they would download is no longer this card's model.
    return Source(model, {key: card[key] for key in card if key not in ("sources", "convert")})


def with_drafted_card(fovea: Fovea, path: Path) -> Source:
    model = read_model(path)
    loadable = fovea.scratch / "inspected" / path.name
    loadable.parent.mkdir()
    loadable.write_bytes(model.SerializeToString())
    draft = fovea.call("models", "inspect", loadable)
    card = parse_card(draft, path)
    if "\n# From its own metadata" in draft:
        return Source(model, card)
    notes = [line[1:].strip() for line in draft.splitlines() if line.startswith("#")]
    notes += [f"'output' needs 'labels': {hint}." for hint in re.findall("labels: # (.*)", draft)]
    return Source(model, card, notes, is_draft=True)


def has_fixed_size(model: ModelProto) -> bool:
    shapes = [port.type.tensor_type.shape.dim for port in model.graph.input]
    return any(
        len(shape) == 4 and all(axis.dim_value > 0 for axis in shape[1:]) for shape in shapes
    )


def from_repository(request: Request, fovea: Fovea) -> Source:
    repository = open_repository(request.model, fovea)
    if file := repository.onnx_file():
        say(f"Taking the repository's own {file}")
        path, described = repository.fetch_onnx(file), described_card(repository)
    else:
        task = task_to_export(repository)
        why = (
            f"{repository.name} has no ONNX file, so Optimum must export it, with PyTorch (6 GB); "
        )
        require_packages(request, HUGGING_FACE, why)
        path, card, notes = export(repository, task)
        described = card, notes
    drafted = with_drafted_card(fovea, path)
    if not described:
        return drafted
    card, notes = described
    # Only the file knows its other inputs, and whether it still takes any size.
    if others := drafted.card["input"].get("others"):
        card["input"]["others"] = others
    if has_fixed_size(drafted.model):
        for key in ("width", "height", "short_side", "max_aspect"):
            card["input"].pop(key, None)
        if card["input"]["fit"] == "short-side":
            card["input"]["fit"] = "stretch"
    return Source(drafted.model, card, notes)


def from_file_or_name(request: Request, fovea: Fovea) -> Source:
    if request.kind == Kind.HUGGING_FACE:
        return from_repository(request, fovea)
    path = Path(request.model)
    if request.kind != Kind.ONNX:
        path = from_tensorflow(path, request.kind, fovea.scratch)
    return with_drafted_card(fovea, path)
