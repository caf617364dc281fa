"""Which step reads a model, and how the model is fed if nothing says."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ._errors import InvalidError
from ._library import Pointer, c, check, decode, each, encode, ffi, logger, own
from ._pipeline import to_yaml

RAW = "tensors"


@dataclass(frozen=True)
class Plan:
    task: str  # the name of the step that reads the model, or RAW
    card: Mapping[str, Any] = field(default_factory=dict)  # its keys, in place of the caller's


@dataclass(frozen=True)
class _Guess:
    family: str
    step: str
    evidence: int
    input: dict[str, Any]
    output: dict[str, Any]  # empty unless it is a detector


def plan(settings: Mapping[str, Any], task: str | None) -> Plan:
    """`settings` are those of `infer`: the model, and any keys of its card."""
    catalog, facts = own(c.fv_catalog_new(), c.fv_catalog_free), ffi.new("fv_model_facts *")
    text, model = encode(to_yaml(settings)), settings["model"]
    check(c.fv_catalog_inspect_model(catalog, text, facts, ffi.NULL))
    if task not in (None, RAW):
        check(c.fv_catalog_find_plugin(catalog, encode(task), ffi.new("fv_plugin **")))
    given = settings.get("input") or {}
    if (facts.described or _says_how(given)) and (task or facts.has_decoder):
        return Plan(task or "boxes")

    task = task or ("boxes" if facts.has_decoder else None)
    guesses = _guess(catalog, text)
    if task in (None, RAW):
        guesses = [guess for guess in guesses if guess.evidence > c.FV_POSSIBLE]
    if task not in (None, RAW):
        guesses = [guess for guess in guesses if guess.step == task]
    elif facts.has_labels:
        guesses = [guess for guess in guesses if guess.step not in ("embed", "to_image")]
    if not guesses and not task:
        raise InvalidError(
            f"'{model}' is of no known kind; name the step that reads it, as in task='classify', "
            f"or give task='{RAW}' for its outputs as they are"
        )
    # A decoder that merely did not refuse the tensors knows nothing of the input.
    if not guesses or (guesses[0].step == "boxes" and guesses[0].evidence == c.FV_POSSIBLE):
        raise InvalidError(
            f"nothing says how '{model}' is fed; give it a card, or its maker's preprocessing as "
            "in input={'color': 'rgb', 'fit': 'stretch', 'mean': 0, 'std': 255}"
        )
    best = guesses[0]
    output = settings.get("output") or {}
    card = {} if facts.has_decoder or task == RAW else {"output": best.output | output}
    if facts.described:
        return Plan(task or best.step, card)
    fed = _overlay(best.input, given)
    if not _says_how(given):
        logger.warning(
            "'%s' has no card. By its tensors it is %s, so it is fed with input=%s, which is a "
            "guess; check that against its maker's code, and pass it to silence this",
            *(model, best.family, fed),
        )
    return Plan(task or best.step, card | {"input": fed})


def _says_how(given: Mapping[str, Any]) -> bool:
    return {"color", "fit"} <= given.keys() and not given.keys().isdisjoint({"mean", "std"})


def _overlay(guessed: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Keys that make sense only together are replaced together."""
    dropped = {"mean", "std"} if given.keys() & {"mean", "std"} else set()
    if given.get("fit", guessed["fit"]) != guessed["fit"]:
        dropped |= {"zoom", "align", "multiple_of", "short_side", "max_aspect", "context"}
    if _says_how(given):
        dropped = guessed.keys() - {"width", "height", "others"}
    fed = {key: value for key, value in guessed.items() if key not in dropped} | dict(given)
    return fed if fed.keys() & {"mean", "std"} else fed | {"std": 1}


def _guess(catalog: Pointer, settings: bytes) -> list[_Guess]:
    """Runs the model on a test picture. The likeliest comes first."""
    made = ffi.new("fv_inspection **")
    check(c.fv_catalog_inspect_model(catalog, settings, ffi.new("fv_model_facts *"), made))
    with own(made[0], c.fv_inspection_free) as inspection:
        return [_read_draft(draft) for draft in each(c.fv_inspection_draft, inspection)]


def _read_draft(draft: Pointer) -> _Guess:
    fed = [f"color: {decode(draft.color)}", decode(draft.fit), decode(draft.normalization)]
    if draft.width:
        fed.append(f"width: {draft.width}, height: {draft.height}")
    if others := decode(draft.others):
        fed.append(f"others: {{{others}}}")
    read = [f"decoder: {decode(draft.decoder)}", decode(draft.output)] if draft.decoder else []
    if read and draft.labels:
        read.append(f"labels: {decode(draft.labels)}")
    family, step = decode(draft.family), decode(draft.step)
    return _Guess(family, step, draft.evidence, _parse(fed), _parse(read))


def _parse(entries: list[str]) -> dict[str, Any]:
    """A draft's YAML is JSON but for its bare words."""
    quoted = re.sub(
        r'("(?:[^"\\]|\\.)*"|-?\d+(?:\.\d+)?(?=\s*[,\]}]))|[^\s,:\[\]{}][^,:\[\]{}]*',
        lambda found: found[1] or json.dumps(found[0].strip()),
        f"{{{', '.join(filter(None, entries))}}}",
    )
    # Its labels and names are the model file's, in which a pipeline must fill in nothing.
    parsed: dict[str, Any] = json.loads(quoted.replace("${", "$${"))
    return parsed
