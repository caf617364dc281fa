"""Guarded INT8: as many layers as the allowed loss permits, or a refusal."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import ModelProto, helper
from safetensors.numpy import load_file

from .cards import Card, write_card
from .fovea import PICTURES, Fovea
from .layers import Layers, name_nodes
from .losses import choose_measure
from .messages import Failure, Wrong, say
from .offline import computes_in_half, opset_of, optimise, with_opset
from .quantiser import Inputs, Quantiser
from .request import Request
from .runtime import Level, best_milliseconds, open_session, run_seconds
from .sources import Source

PICTURE_NAME = re.compile(r"[^.].*\.(jp(e?g|e)|jfif|png|webp|bmp|tiff?|p[nbgp]m)", re.IGNORECASE)
MAX_PICTURES = 200
PROBE_PICTURES = 3
PER_CHANNEL_OPSET = 13
MOST_IN_FLOAT = 0.5


def evenly(items: Sequence[Path], most: int) -> list[Path]:
    count = min(most, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def link_pictures(folder: Path, scratch: Path) -> int:
    paths = [path for path in sorted(folder.rglob("*")) if PICTURE_NAME.fullmatch(path.name)]
    if not paths:
        raise Wrong(
            f"there are no pictures in {folder}; give a hundred or so like those that the model "
            "will see"
        )
    chosen = evenly(paths, MAX_PICTURES)
    (scratch / PICTURES).mkdir()
    for path in chosen:
        link = scratch / PICTURES / path.name
        if link.is_symlink():
            link = link.with_stem(f"{path.stem} ({chosen.index(path)})")
        link.symlink_to(path.absolute())
    return len(chosen)


def save(model: ModelProto, card: Card, path: Path) -> Path:
    onnx.save(model, path.with_suffix(".onnx"))
    return write_card(path.with_suffix(".card"), card)


def capture_inputs(fovea: Fovea, model: ModelProto, card: Card) -> list[Path]:
    """What a pipeline feeds the model, from a model with the same inputs that hands them back."""
    inputs = model.graph.input
    nodes = [helper.make_node("Identity", [p.name], [f"fed{i}"]) for i, p in enumerate(inputs)]
    outputs = [
        helper.make_value_info(n.output[0], p.type) for n, p in zip(nodes, inputs, strict=True)
    ]
    echo = helper.make_model(
        helper.make_graph(nodes, "echo", inputs, outputs),
        opset_imports=[helper.make_opsetid("", opset_of(model))],
        ir_version=model.ir_version,
    )
    return fovea.tensors(save(echo, {"input": card["input"], "output": {}}, fovea.scratch / "echo"))


def read_inputs(model: ModelProto, paths: Sequence[Path]) -> Iterator[Inputs]:
    for tensors in map(load_file, paths):
        yield {port.name: tensors[f"fed{index}"] for index, port in enumerate(model.graph.input)}


def prepare(model: ModelProto, scratch: Path) -> Layers:
    if computes_in_half(model) or any("Quantize" in node.op_type for node in model.graph.node):
        raise Wrong(
            "--int8 needs the model in float32, and this one is in half or quantised already"
        )
    if opset_of(model) < PER_CHANNEL_OPSET:
        try:
            model = with_opset(model, PER_CHANNEL_OPSET)
        except RuntimeError as error:
            raise Failure(
                f"INT8 needs opset {PER_CHANNEL_OPSET}; export it with that or later ({error})"
            ) from error
    # This folds batch norms into the weights, and leaves the nodes in the order that they run.
    model = onnx.shape_inference.infer_shapes(optimise(model, Level.BASIC, scratch))
    name_nodes(model)
    layers = Layers(model)
    if not layers.all:
        raise Wrong("the model has no convolution or matrix product to quantise")
    return layers


def float_choices(quantiser: Quantiser, probes: Sequence[Inputs]) -> Iterator[list[str]]:
    """No layer, and then twice as many of the most sensitive each time."""
    yield []
    say("Finding the sensitive layers")
    ranked = quantiser.most_sensitive_first(probes)
    count, most = 0, int(len(ranked) * MOST_IN_FLOAT)
    while count < most:
        count = min(most, 2 * count or 1)
        yield [name for run in ranked[:count] for name in run]


def time_both(cards: Sequence[Path], inputs: Inputs, outputs: list[str]) -> list[float]:
    before, after = (open_session(card.with_suffix(".onnx")) for card in cards)
    contiguous = {name: np.ascontiguousarray(array) for name, array in inputs.items()}
    return best_milliseconds(
        lambda: run_seconds(before, contiguous, outputs),
        lambda: run_seconds(after, contiguous, outputs),
    )


def make_int8(
    request: Request, fovea: Fovea, source: Source
) -> tuple[ModelProto, dict[str, Any], str]:
    """The model, what was measured, and a sentence that says so."""
    assert request.int8
    logging.disable(logging.WARNING)  # the quantiser's advice is for those who call it
    scratch, card = fovea.scratch, source.card
    pictures = link_pictures(request.int8, scratch)
    layers = prepare(source.model, scratch)
    original = write_card(scratch / "original.card", card)
    measure = choose_measure(fovea, original, card, request.dataset)

    say(f"Calibrating on {pictures} pictures")
    fed = capture_inputs(fovea, layers.model, card)
    quantiser = Quantiser(layers, read_inputs(layers.model, fed))
    names = [layer.name for layer in layers.all]
    probes = list(read_inputs(layers.model, evenly(fed, PROBE_PICTURES)))
    level = Level.ALL if request.native else Level.EXTENDED

    least = np.inf
    for kept in float_choices(quantiser, probes):
        model = optimise(quantiser.quantise(set(names) - set(kept)), level, scratch)
        candidate = save(model, card, scratch / "candidate")
        loss = measure.loss(candidate)
        outcome = f"{len(kept)} of {len(names)} layers in float: {loss:.2f} {measure.wording}"
        outcome = outcome.replace(" %", "%")
        say(outcome)
        if loss <= request.max_loss:
            break
        least = min(least, loss)
    else:
        raise Failure(
            f"INT8 loses {least:.2f} at best, which is over --max-loss {request.max_loss:g}, so "
            "nothing was written. Keep the float model, or allow more"
        )

    outputs = [port.name for port in model.graph.output]
    before, after = time_both((original, candidate), probes[0], outputs)
    verdict = "" if after < before else ": INT8 is no faster on this processor"
    say(f"A picture takes {after:.1f} ms on one thread, and {before:.1f} in float{verdict}.")
    report = {
        "pictures": pictures,
        "layers": len(names),
        "float_layers": kept,
        "measure": measure.name,
        "loss": round(loss, 3),
        "run_ms": {"before": before, "after": after},
    }
    return model, report, f"INT8 for CPUs, calibrated on {pictures} pictures, with {outcome}."
