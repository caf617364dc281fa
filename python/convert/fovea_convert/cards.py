"""Cards as dictionaries. As in Fovea's own reader, `no` and `010` stay the text that they are."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from .messages import Wrong

Card = dict[str, Any]

KEY_ORDER = ("name", "about", "license", "file", "input", "output")
BUILT_IN_LABELS = ("coco", "coco91")
SHORT_LIST = 8  # longer ones get a line for each item
RESOLVERS = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}


class Reader(yaml.SafeLoader):
    yaml_implicit_resolvers = RESOLVERS


class Writer(yaml.SafeDumper):
    yaml_implicit_resolvers = RESOLVERS

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        return self.represent_sequence("tag:yaml.org,2002:seq", data, len(data) <= SHORT_LIST)


Writer.add_representer(list, Writer.represent_list)


def number(value: float) -> str:
    return f"{value:.7g}"


def parse_card(text: bytes | str, origin: object) -> Card:
    try:
        card: Card = yaml.load(text, Reader)
    except yaml.YAMLError as error:
        raise Wrong(f"cannot read the card of {origin}: {error}") from error
    for section in ("input", "output"):
        card[section] = {
            key: value for key, value in (card.get(section) or {}).items() if value is not None
        }
    return card


def read_card(path: Path) -> Card:
    """A card that Fovea has found no fault in, with its labels no longer in another file."""
    card = parse_card(path.read_bytes(), path)
    labels = card["output"].get("labels")
    if isinstance(labels, str) and labels not in BUILT_IN_LABELS:
        lines = (path.parent / Path(labels).expanduser()).read_text("utf-8-sig").rstrip()
        card["output"]["labels"] = [line.strip() for line in lines.splitlines()]
    return card


def write_card(path: Path, card: Card, comments: Sequence[str] = ()) -> Path:
    """For the ONNX file of the same stem."""
    own = card | {"name": path.stem, "file": f"{path.stem}.onnx"}
    ordered = {key: own[key] for key in (*KEY_ORDER, *own) if own.get(key)}
    lines = [f"# {line}\n" for comment in comments for line in textwrap.wrap(comment, 98)]
    body = yaml.dump(
        ordered,
        Dumper=Writer,
        default_flow_style=None if card["input"] or card["output"] else False,
        sort_keys=False,
        allow_unicode=True,
        width=1000,
    )
    path.write_text("".join(lines) + body, "utf-8")
    return path


def has_dynamic_shapes(card: Card) -> bool:
    return float(card["input"].get("multiple_of", 0)) > 0
