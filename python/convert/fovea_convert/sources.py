"""From whatever the user names to an ONNX model and a card."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from onnx import ModelProto

from . import detr
from .cards import Card, parse_card, read_card
from .foreign import from_tensorflow
from .fovea import Fovea
from .hugging_face import from_hugging_face
from .messages import Wrong, say
from .offline import read_model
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
    if "labels" in card["output"] and {"names", "stride"} <= {p.key for p in model.metadata_props}:
        return Source(model, card)  # it is from Ultralytics' metadata, and no guess
    notes = [line[1:].strip() for line in draft.splitlines() if line.startswith("#")]
    notes += [f"'output' needs 'labels': {hint}." for hint in re.findall("labels: # (.*)", draft)]
    return Source(model, card, notes, is_draft=True)


def from_file_or_name(request: Request, fovea: Fovea) -> Source:
    if request.kind == Kind.HUGGING_FACE:
        path, card, notes = from_hugging_face(request.model, fovea.scratch)
        return Source(read_model(path), card, notes)
    path = Path(request.model)
    if request.kind != Kind.ONNX:
        path = from_tensorflow(path, request.kind, fovea.scratch)
    return with_drafted_card(fovea, path)
