"""`fovea plugins --schema` agrees with the checker."""

import json

import pytest
import yaml
from command import fovea
from jsonschema import Draft7Validator
from toy import patch_finder

from support import BUILD, ROOT

FILES = sorted(
    path for top in ("pipelines", "samples") for path in (ROOT / top).rglob("*.pipeline")
)
WITH_A_SHORTHAND = {"FOVEA_PLUGIN_PATH": BUILD / "lib" / "test" / "faulty.so"}
DECODE = "decode: {uri: a.mp4}"


@pytest.fixture(scope="module")
def validator():
    return Draft7Validator(json.loads(fovea("plugins", "--schema", env=WITH_A_SHORTHAND).out))


def stream(*steps):
    return "params: {n: 3}\nstreams:\n  s:\n" + "".join(f"  - {s}\n" for s in (DECODE, *steps))


def test_it_is_a_schema_that_the_bundled_and_sample_pipelines_fit(validator):
    Draft7Validator.check_schema(validator.schema)
    assert len(FILES) >= 8
    for path in FILES:
        validator.validate(yaml.safe_load(path.read_text()))


RIGHT = [
    stream("gray", "equalize:", "median: {size: '3', name: m, device: cpu}"),
    stream('median: {size: "${n}"}', "convert: {format: RGB}", "resize: {enabled: no}"),
    stream("gray: {name: a}", "gray: {name: b, from: decode}", "write_json: {from: [a, b]}"),
    stream("infer: {model: patches.card, input: {color: bgr, mean: [1, 2, 3]}}", "boxes"),
    stream("infer: {model: patches.card, output: {decoder: corners, units: pixels}}"),
    stream("infer: {model: patches.card, precision: fp16}", "boxes: {labels: red}"),
    stream("faulty: 3"),
    "streams: {s: {each: {a: {uri: a.mp4}}, steps: [decode: {uri: '${uri}', start: 1.5m}]}}",
]
WRONG = [
    stream("grey"),
    stream("grey: {}"),
    stream("crop"),
    stream("crop: {width: 3}"),
    stream("median: {sise: 3}"),
    stream("median: {size: big}"),
    stream("median: 3"),
    stream("crop: {width: 0, height: 3}"),
    stream("resize: {width: 1.5}"),
    stream("convert: {format: cmyk}"),
    stream("gray: {device: gpu}"),
    stream("gray: {enabled: perhaps}"),
    stream("gray: {input: {color: bgr}}"),
    stream("{gray: {}, equalize: {}}"),
    stream("warp: {corners: [[0, 0], [1, 1]]}"),
    stream("faulty: 10"),
    stream("infer: {model: patches.card, input: {colour: bgr}}"),
    stream("infer: {model: patches.card, output: {decoder: corners, units: inches}}"),
    stream("gray") + "version: 2",
    stream("gray") + "stream: {}",
    "streams: {s: {steps: [decode: {uri: a.mp4, start: soon}]}}",
    "streams: {s: {steps: [decode: {uri: a.mp4}, grey]}}",
    "params: {}",
]


@pytest.mark.parametrize(("texts", "code"), [(RIGHT, 0), (WRONG, 2)], ids=["right", "wrong"])
def test_it_judges_as_the_checker_does(validator, tmp_path, texts, code):
    patch_finder(tmp_path, side=32)
    for text in texts:
        assert validator.is_valid(yaml.safe_load(text)) == (code == 0), text
        (tmp_path / "test.pipeline").write_text(text)
        fovea("check", tmp_path / "test.pipeline", expect=code, env=WITH_A_SHORTHAND)


def test_a_file_with_plugins_of_its_own_may_have_other_steps(validator):
    assert validator.is_valid(yaml.safe_load(stream("mine: {a: 1}", "own") + "plugins: [mine.so]"))
    assert not validator.is_valid(yaml.safe_load(stream("crop") + "plugins: [mine.so]"))
