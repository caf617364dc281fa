"""The whole job. Nothing is written outside the scratch folder until it has succeeded."""

import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx

from .cards import has_dynamic_shapes, read_card, write_card
from .fovea import Fovea
from .messages import Failure, Wrong, say
from .offline import computes_in_half, make_dynamic, optimise
from .request import KINDS_BY_SUFFIX, Kind, Request
from .runtime import VERSION, Level, best_milliseconds, load_seconds
from .sources import (
    Source,
    fetch_weights,
    from_card,
    from_file_or_name,
    model_of_card,
    needs_building,
)

Report = dict[str, Any]


def publish(files: Mapping[Path, Path]) -> None:
    """Copies each to its target, where none appears before all are whole."""
    partials = {
        target: target.with_name(f".{target.name}.{os.getpid()}") for target in files.values()
    }
    try:
        for source, target in files.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, partials[target])
        for target, partial in partials.items():
            partial.replace(target)
    finally:
        for partial in filter(Path.exists, partials.values()):
            partial.unlink()


def choose_targets(request: Request, inputs: list[Path]) -> tuple[Path, Path]:
    """The card and the model to write."""
    source = Path(os.path.abspath(request.model))
    stem = source.stem if source.suffix.lower() in KINDS_BY_SUFFIX else source.name
    if request.kind == Kind.HUGGING_FACE and stem == "model" and not source.exists():
        stem = request.model.split("/")[1]
    name = request.name or stem + ("-int8" if request.int8 else "")
    folder = request.output or Path("models")
    if folder.suffix in (".onnx", ".card") or (folder.exists() and not folder.is_dir()):
        raise Wrong(f"--output takes a folder, not {folder}; name the files with --name")
    targets = folder / f"{name}.card", folder / f"{name}.onnx"
    existing = [target for target in targets if target.exists()]
    for target in existing:
        if any(path.exists() and target.samefile(path) for path in inputs):
            raise Wrong(f"{target} is the input; give another --name or --output")
    if existing and not request.force:
        raise Wrong(f"{existing[0]} exists; give --force to replace it, or another --name")
    return targets


def build_for_card(request: Request, weights: Path, scratch: Path) -> Report:
    """Leaves the model where its own card will find it."""
    path = Path(request.model)
    card = read_card(path)
    target = weights
    if needs_building(card, weights):
        target = weights.with_name(card.get("file") or f"{card.get('name') or path.stem}.onnx")
        model = model_of_card(card, weights)
        made = scratch / "made.onnx"
        onnx.save(optimise(model, Level.BASIC, scratch), made)
        publish({made: target})
    return {"card": str(path), "model": str(target)}


def check_card(fovea: Fovea, card: Path, source: Source) -> None:
    try:
        fovea.check(card)
    except Wrong as fault:
        if not source.is_draft:
            raise Failure(f"the card does not fit the model:\n{fault}") from fault
        say(f"The drafted card needs fixing:\n{fault}")


def make_offline(
    request: Request, fovea: Fovea, source: Source, targets: tuple[Path, Path]
) -> Report:
    scratch, model = fovea.scratch, source.model
    if has_dynamic_shapes(source.card):
        make_dynamic(model)
    original = scratch / "original.onnx"
    onnx.save(model, original)
    for note in source.notes:
        say(note)

    report: Report = {"card": str(targets[0]), "model": str(targets[1])}
    notes = list(source.notes)
    if request.int8:
        from .int8 import make_int8

        model, report["int8"], note = make_int8(request, fovea, source)
        notes.append(note)
    elif request.native or not computes_in_half(model):
        model = optimise(model, Level.ALL if request.native else Level.BASIC, scratch)
    else:
        say("Left as it is: optimised on a CPU, a half-precision model would lose that on a GPU.")
    if request.native:
        notes.append("Made with --native: for CPUs of the kind that made it, and no GPU.")

    made = scratch / "made.onnx"
    onnx.save(model, made)
    check_card(fovea, write_card(scratch / "made.card", source.card), source)
    before, after = best_milliseconds(lambda: load_seconds(original), lambda: load_seconds(made))
    report |= {"runtime": VERSION, "load_ms": {"before": before, "after": after}}
    (scratch / "final").mkdir()
    card = write_card(scratch / "final" / targets[0].name, source.card, notes)
    publish({made: targets[1], card: targets[0]})
    say(f"Loads in {after:.1f} ms, where the original takes {before:.1f}.")
    return report


def convert(request: Request, scratch: Path) -> None:
    fovea = Fovea(request.fovea, scratch)
    path = Path(request.model)
    weights = fetch_weights(fovea, request.model) if request.kind == Kind.CARD else None
    wants_a_copy = request.output or request.name or request.int8 or request.native
    if weights and read_card(path).get("convert") and not wants_a_copy:
        report = build_for_card(request, weights, scratch)
    else:
        targets = choose_targets(request, [path, weights or path])
        source = from_card(path, weights) if weights else from_file_or_name(request, fovea)
        report = make_offline(request, fovea, source, targets)
    print(json.dumps(report) if request.json else report["card"])
