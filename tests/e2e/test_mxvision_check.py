"""What is refused of mxVision's files, and how many of other people's are not."""

import json
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from command import fovea

from dialect import chain, element, library, mirror_model, write, write_aipp
from support import BUILD, DATA, needs_data


def classifier(*middle):
    reader = library("resnet50postprocess", "absent.names") | {"postProcessConfigPath": "a.cfg"}
    model = ("tensorinfer", {"modelPath": "net.om"})
    steps = [*middle, model, ("classpostprocessor", reader), "dataserialize"]
    return chain("appsrc", "imagedecoder", *steps, "appsink")


def changed(name, **keys):
    stream = classifier("imageresize")
    stream[name] |= keys
    return stream


# The stream, the text on the line that is blamed, and what the message must say.
REFUSALS = [
    (classifier("facealignment"), "facealignment", "element 'mxpi_facealignment'"),
    (classifier("imageresise"), "mxpi_imageresise", "did you mean 'mxpi_imageresize'?"),
    (classifier(("imageresize", {"resizeWidht": 9})), "resizeWidht", "did you mean 'resizeWidth'"),
    (classifier(("imageresize", {"scaleValue": 1, "resizeHeight": "1e9"})), "1e9", "0 to 8192"),
    (classifier(("imageresize", {"resizeType": "Resizer_Rescale"})), "Rescale", "cannot honour"),
    (classifier(("imagenormalize", {"beta": "1,0,1"})), "beta", "give 3 numbers"),
    (classifier(("imageresize", {"dataSource": "decoder"})), '"decoder"', "makes 'decoder'"),
    (classifier("imagecrop"), "imagecrop0", "needs objects, but 'imagedecoder0' gives an image"),
    (changed("imageresize0", next="nowhere"), "nowhere", "has no element 'nowhere'"),
    (changed("imageresize0", next="tensorinfer0:1"), "tensorinfer0", "nothing leads to port 0"),
    (changed("imageresize0", next="appsink0:3"), "appsink0:3", "no such input port"),
    (changed("imageresize0", propc={}), "propc", "did you mean 'props'?"),
    (changed("classpostprocessor0", props=library("mine")), "libmine", "library 'libmine.so'"),
    (classifier() | {"loop": element("queue", "loop")}, "loop", "lead back to it"),
]


@pytest.mark.parametrize(("stream", "blamed", "words"), REFUSALS, ids=[r[1] for r in REFUSALS])
def test_a_refusal_names_the_cause_and_its_line(tmp_path, stream, blamed, words):
    path = write(tmp_path, stream)
    error = fovea("import", "--no-models", path, expect=2)
    [(line, message)] = re.findall(r"mx.pipeline:(\d+):\d+: error: (.*)", error.err)
    assert words in message and blamed in path.read_text().splitlines()[int(line) - 1]
    assert error.out == ""


def test_no_models_needs_no_files_here_or_in_the_import(tmp_path):
    path = write(tmp_path, classifier("imageresize"))
    assert "no 'net.onnx' to stand for it" in fovea("check", path, expect=2).err
    fovea("check", "--no-models", path)
    native = tmp_path / "native.pipeline"
    native.write_text(fovea("import", "--no-models", path).out)
    assert "without what its AIPP" in native.read_text()
    fovea("check", "--no-models", native)
    assert "absent.names" in fovea("check", native, expect=2).err
    assert "no mxVision file" in fovea("import", native, expect=2).err
    mirror_model(tmp_path / "net.onnx", 8, 8)
    assert "there is no file 'a.cfg'" in fovea("check", path, expect=2).err


def test_aipp_files_are_never_guessed_between_nor_read_in_part(tmp_path):
    mirror_model(tmp_path / "net.onnx", 8, 8)
    model = ("tensorinfer", {"modelPath": "net.om"})
    path = write(tmp_path, chain("appsrc", "imagedecoder", model, "appsink"))
    assert "there is no AIPP file" in fovea("check", path).err
    write_aipp(tmp_path / "a.cfg", "bgr")
    write_aipp(tmp_path / "b.config", padding="true")
    write_aipp(tmp_path / "c.txt")
    assert "decoder gives YUV" in fovea("check", path, "--aipp", tmp_path / "c.txt").err
    assert "compiled with a.cfg, b.config" in fovea("check", path, expect=2).err
    assert "color: bgr" in fovea("import", path, "--aipp", tmp_path / "a.cfg").out
    refused = fovea("check", path, "--aipp", tmp_path / "b.config", expect=2).err
    assert "b.config:5:1: error: Fovea cannot honour padding" in refused


def test_a_file_cannot_stand_in_for_tensors(tmp_path):
    mirror_model(tmp_path / "net.onnx", 8, 8)
    path = write(tmp_path, chain("appsrc", ("tensorinfer", {"modelPath": "net.om"}), "appsink"))
    assert "takes tensors" in fovea("run", path, "in.png", expect=2).err


def test_any_wiring_is_translated_or_refused(tmp_path):
    """Streams of elements in a seeded random order, most of which make no sense."""
    model = {"modelPath": "net.om"}
    size = {"resizeWidth": 9, "resizeHeight": 9}
    pool = [
        *["imagedecoder", "videodecoder", "imageresize", "imagecrop", "imagenormalize"],
        *["tee", "dumpdata"],
        *["dataserialize", "imageencoder", "motsimplesort", "object2osdinstances", "opencvosd"],
        ("imageresize", size | {"paddingType": "Padding_Around"}),
        ("opencvcentercrop", {"cropWidth": 4, "cropHeight": 4}),
        ("skipframe", {"frameNum": 1}),
        ("distributor", {"classIds": "1"}),
        ("tensorinfer", model),
        ("modelinfer", model | library("MpYOLOv3PostProcessor")),
        ("classpostprocessor", library("resnet50postprocess")),
    ]
    rng = random.Random(1)
    starts = [["appsrc"], ["appsrc", "imagedecoder", pool[-2]], ["appsrc", "imagedecoder"]]
    for _ in range(4):
        streams = {
            f"s{n}": chain(*rng.choice(starts), *rng.choices(pool, k=rng.randint(0, 4)), "appsink")
            for n in range(100)
        }
        path = tmp_path / "many.pipeline"
        path.write_text(json.dumps(streams, indent=1))
        errors = fovea("check", "--no-models", path, expect=2).err
        assert "error: " in errors and "(null)" not in errors and "CRITICAL" not in errors


@needs_data
@pytest.mark.skipif(BUILD.name == "sanitize", reason="too slow with sanitizers")
def test_other_peoples_files(tmp_path):
    """They name other people's cameras, and so are never run."""

    def streams_of(path):
        try:
            imported = fovea("import", "--no-models", path)
        except AssertionError as refusal:
            named = r"element '\w+'|library 'lib\w+\.so'|\d+: error: this is not YAML"
            assert re.search(named, str(refusal))
            return None
        return re.sub(r'^  ("?)(?=\S)', rf"  \g<1>{path.stem}-", imported.out, flags=re.M)

    paths = sorted(DATA.glob("mxvision/pipelines/*.pipeline"))
    with ThreadPoolExecutor(2) as pool:
        passed = [text.split("streams:\n")[1] for text in pool.map(streams_of, paths) if text]
    assert paths and len(passed) >= 0.96 * len(paths)
    (tmp_path / "all.pipeline").write_text("streams:\n" + "".join(passed))
    secrets = dict.fromkeys(re.findall(r"\$\{env:(\w+)}", "".join(passed)), "x")
    fovea("check", "--no-models", tmp_path / "all.pipeline", env=secrets)
