"""fovea.Model, and the pictures that it and fovea.run() take."""

import io
import json
import logging
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import onnx
import PIL.Image
import pytest
from onnx import helper
from setups import person_finder, png, python, stream, until, walker

import fovea
from e2e.toy import constant_model, patch_finder, patches, save_model
from support import DATA

RED, BLUE = (8, 16, 40, 48), (80, 8, 120, 24)
PIXELS = patches(128, 64, red=RED, blue=BLUE)


@pytest.fixture
def model(tmp_path):
    return fovea.Model(patch_finder(tmp_path))


def boxes(result):
    return dict(zip(result.labels, map(tuple, result.boxes.tolist()), strict=True))


def pillow(bgr=PIXELS):
    return PIL.Image.fromarray(bgr[..., ::-1])


def forms():
    Path("p.png").write_bytes(png(PIXELS))
    gapped = np.asfortranarray(PIXELS)
    return [PIXELS, gapped, pillow(), "p.png", Path("p.png"), png(PIXELS), PIL.Image.open("p.png")]


def test_every_form_of_a_picture_gives_its_boxes(model):
    expected, pictures = {"red": RED, "blue": BLUE}, forms()
    for results in [*map(model, pictures)], model(pictures), model(iter(pictures)):
        assert [boxes(result) for result in results] == [expected] * len(pictures)
        assert [result.source for result in results[2:5]] == [None, "p.png", "p.png"]
    assert boxes(model(PIXELS[..., ::-1].copy(), format="rgb")) == expected
    assert boxes(model(model(PIXELS).image)) == expected
    assert [boxes(result) for result in model(np.stack([PIXELS] * 70))] == [expected] * 70
    assert model([]) == []
    assert boxes(model(io.BytesIO(png(PIXELS)))) == expected


@pytest.mark.parametrize(
    "view",
    [
        lambda: PIXELS.copy(),
        lambda: np.pad(PIXELS, ((3, 1), (5, 2), (0, 0)))[3:-1, 5:-2],
        lambda: PIXELS[..., ::-1].copy()[..., ::-1],
        lambda: PIXELS[::-1].copy()[::-1],
        lambda: np.dstack([PIXELS, PIXELS[..., 0]])[..., :3],
    ],
    ids=["whole", "crop", "reversed-channels", "reversed-rows", "alpha-dropped"],
)
def test_a_result_keeps_its_picture_when_the_array_is_used_again(model, view):
    array = view()
    result, run = model(array), model.run(array)
    array[:] = 7
    assert [*map(boxes, [result, *run])] == [{"red": RED, "blue": BLUE}] * 2
    assert np.array_equal(np.asarray(result.image), PIXELS[..., ::-1])
    assert np.array_equal(result.current_image.bgr(), PIXELS)
    assert np.array_equal(result.plot().bgr()[60], PIXELS[60])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_pillow_image_is_turned_as_opencv_turns_its_file(model, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    pillow().save("p.jpg", exif=exif, subsampling=0)
    assert np.array_equal(model(PIL.Image.open("p.jpg")).image.bgr(), cv2.imread("p.jpg"))


def test_every_mode_of_pillow(model):
    def seen(picture):
        return model(picture).image.rgb().astype(int)

    for mode in ["RGBA", "RGBX", "P", "PA", "CMYK", "YCbCr", "HSV", "LAB"]:
        assert np.abs(seen(pillow().convert(mode)) - PIXELS[..., ::-1]).max() < 40, mode
    ramp = np.tile(np.arange(256, dtype=np.uint8), (4, 1))
    deep = ramp.astype(np.uint16) * 257
    greys = [ramp, deep, deep.astype(">u2"), deep.astype(np.int32), np.float32(ramp / 255)]
    greys = [*map(PIL.Image.fromarray, greys), PIL.Image.fromarray(ramp).convert("LA")]
    for grey in [*greys, greys[-1].convert("La")]:
        assert np.abs(seen(grey) - ramp[..., None]).max() <= 1, grey.mode
    assert np.array_equal(seen(PIL.Image.fromarray(ramp > 99))[..., 0], (ramp > 99) * 255)
    clear = PIL.Image.new("RGBA", (2, 2), (255, 0, 0, 0))
    keyed = PIL.Image.new("L", (2, 2), 9)
    keyed.info["transparency"] = 9
    assert {*seen(clear).flat, *seen(clear.convert("RGBa")).flat, *seen(keyed).flat} == {255}


def test_keywords_hold_for_the_model_or_for_one_call(tmp_path):
    model = fovea.Model(patch_finder(tmp_path), min_score=0.8, threads=1)
    assert model(PIXELS).labels == ["red"]
    assert model(PIXELS, min_score=0.5, labels=["blue"]).labels == ["blue"]
    assert model(PIXELS, input={"color": "bgr"}).boxes.tolist() == [list(BLUE)]
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(lambda n: model(PIXELS, min_score=n / 20 + 0.01).labels, range(20))
    assert [len(labels) for labels in found] == [2] * 14 + [1] * 4 + [0] * 2
    assert model(PIXELS).labels == pickle.loads(pickle.dumps(model))(PIXELS).labels == ["red"]


def test_a_card_goes_by_name_and_runs_a_video(tmp_path):
    person_finder(tmp_path)
    results = fovea.Model("yolox-nano").run(walker("clip.mp4"), labels=["person"])
    assert [round(result.boxes[0, 0] / 8) for result in results] == [1, 2, 3, 4, 5]


def test_a_path_stays_a_path(tmp_path, monkeypatch):
    (folder := tmp_path / "a ${b}").mkdir()
    model = fovea.Model(patch_finder(folder).relative_to(tmp_path))
    monkeypatch.chdir("/")
    assert model(PIXELS, min_score=0.8).labels == ["red"]


def channel_means(path, **metadata):
    """A classifier whose scores are the means of what it is fed."""
    node = helper.make_node("ReduceMean", ["image"], ["out"], axes=[2, 3], keepdims=0)
    made = onnx.load(save_model(path, [node], {"image": [1, 3, 8, 8]}, {"out": [1, 3]}))
    helper.set_model_props(made, metadata)
    onnx.save(made, path)
    return path


def fed(model):
    result = model(np.full((8, 8, 3), (51, 102, 255), np.uint8), top=3, activation="none")
    return [found.score for found in sorted(result.classes, key=lambda found: found.class_id)]


def test_a_guessed_preprocessing_is_named_and_can_be_pinned(tmp_path, caplog):
    path, gray = channel_means(tmp_path / "m.onnx"), np.full((8, 8, 3), 200, np.uint8)
    assert fovea.Model(path).task == "classify"
    (warning,) = caplog.records
    assert warning.levelno == logging.WARNING
    shown = json.loads(
        warning.getMessage().split("input=")[1].split(", which")[0].replace("'", '"')
    )
    assert shown["mean"] == pytest.approx(np.array([0.485, 0.456, 0.406]) * 255)
    tensors = fovea.Model(path, task="tensors")(gray).tensors["out"]
    assert tensors[0] == pytest.approx((200 - np.array(shown["mean"])) / shown["std"], abs=1e-4)
    caplog.clear()
    given = {"color": "bgr", "fit": "stretch", "std": 255}
    assert fed(fovea.Model(path, input=given)) == pytest.approx([0.2, 0.4, 1])
    assert not caplog.records
    assert fed(fovea.Model(path, input={"std": 255})) == pytest.approx([1, 0.4, 0.2])
    assert "guess" in caplog.text


def test_an_export_that_describes_itself_needs_nothing(tmp_path, caplog):
    names = "{0: 'r', 1: 'g', 2: 'b'}"
    path = channel_means(tmp_path / "m.onnx", task="classify", stride="1", names=names)
    model = fovea.Model(path)
    assert fed(model) == pytest.approx([1, 0.4, 0.2]) and not caplog.records
    assert model(patches(8, 8, green=(0, 0, 8, 8))).to_pandas()["label"].tolist() == ["g"]


def test_a_model_of_no_known_kind_is_refused_until_it_is_described(tmp_path):
    path = constant_model(tmp_path / "m.onnx", 8, a=np.ones((1, 2, 3, 1, 2)), b=[7.0], d=[1.0])
    with pytest.raises(fovea.InvalidError, match="no known kind"):
        fovea.Model(path)
    with pytest.raises(fovea.InvalidError, match="nothing says how"):
        fovea.Model(path, task="tensors")
    model = fovea.Model(path, task="tensors", input={"color": "rgb", "fit": "stretch", "std": 1})
    assert model(PIXELS).tensors["b"] == [7]


def test_the_step_goes_by_what_a_card_s_model_gives(tmp_path):
    def card(name, given, **keys):
        constant_model(tmp_path / f"{name}.onnx", 32, out=given)
        (tmp_path / f"{name}.card").write_text(json.dumps({"input": {"std": 255}, **keys}))
        return fovea.Model(name)

    vector = np.arange(128.0)
    found = card("features", [vector])(PIXELS).embedding
    assert found == pytest.approx(vector / np.linalg.norm(vector))
    labelled = card("classes", [vector], output={"labels": [f"c{n}" for n in range(128)]})
    assert labelled(PIXELS).classes[0].label == "c127"
    scores = np.random.default_rng(0).normal(size=(1, 5, 32, 32))
    segmenter = card("map", scores)
    assert np.array_equal(segmenter(PIXELS).class_map.classes, scores[0].argmax(0))
    assert np.array_equal(segmenter(PIXELS, as_image=True).current_image, scores[0].argmax(0))


@pytest.mark.skipif(not DATA.is_dir(), reason="it needs FOVEA_TEST_DATA")
def test_real_models_get_their_steps(monkeypatch, caplog):
    monkeypatch.setenv("FOVEA_MODEL_PATH", str(DATA / "models"))
    names = ["deeplab-v3", "sci", "person-reidentification-retail-0288"]
    assert [fovea.Model(name).task for name in names] == ["segment", "to_image", "embed"]
    assert not caplog.records
    photo = cv2.imread(str(DATA / "coco" / "images" / "000000005001.jpg"))
    girl = fovea.Model("ultralight_simplepose.onnx")(photo[240:, 85:225])
    nose, ankle = girl.keypoints[0, [0, 15], 1]
    assert 20 < nose < 90 < ankle
    assert fovea.Model(DATA / "models" / "yolox_nano.onnx")(photo).labels.count("person") >= 5
    assert len(caplog.records) == 2


@pytest.mark.parametrize(
    ("picture", "error", "words"),
    [
        (b"not a picture", fovea.BadDataError, "picture"),
        ("absent.jpg", FileNotFoundError, "absent.jpg"),
        ("clip.mp4", fovea.InvalidError, r"run\(\)"),
        (".", fovea.InvalidError, r"run\(\)"),
        (np.zeros((3, 8, 8), np.float32), fovea.InvalidError, "float32"),
        (np.zeros((8, 8, 4), np.uint8), fovea.InvalidError, "alpha"),
        (np.zeros((0, 8, 3), np.uint8), fovea.Error, "0"),
        (None, TypeError, "NoneType"),
        ([[PIXELS]], TypeError, "list"),
    ],
)
def test_what_is_no_picture_is_refused_and_the_model_goes_on(model, picture, error, words):
    Path("clip.mp4").write_bytes(b"\0\0\0\x18ftypisom")
    with pytest.raises(error, match=words):
        model(picture)
    good, bad = model([PIXELS, b"x"])
    assert good.labels == ["red", "blue"] and bad.error and not len(bad.boxes)


def test_mistakes_show_when_it_is_made(tmp_path):
    card = patch_finder(tmp_path)
    with pytest.raises(fovea.InvalidError, match=r"^there is no model 'yolox-nan'"):
        fovea.Model("yolox-nan")
    with pytest.raises(fovea.InvalidError, match=r"^'boxes'.*min_score"):
        fovea.Model(card, min_scor=0.5)
    with pytest.raises(fovea.InvalidError, match="classify"):
        fovea.Model(card, task="clasify")
    (tmp_path / "patches.onnx").write_text("corrupt")
    with pytest.raises(fovea.Error, match=r"patches\.onnx"):
        fovea.Model(card)


def test_run_takes_pictures_in_the_place_of_decode(tmp_path):
    options, pictures = {"model": person_finder(tmp_path), "json": "out.jsonl"}, forms()
    results = list(fovea.run("pedestrian", input=pictures[::-1], **options))
    assert [boxes(result) for result in results] == [{"person": RED}] * len(pictures)
    assert len(Path("out.jsonl").read_text().splitlines()) == len(pictures)
    for one in PIXELS, pillow(), png(PIXELS), io.BytesIO(png(PIXELS)):
        assert [*map(boxes, fovea.run("pedestrian", input=one, **options))] == [{"person": RED}]
    assert fovea.run("pedestrian", input=["p.png", "p.png"], model=options["model"]).streams == (
        "p",
        "p-2",
    )


def test_run_feeds_each_stream_from_a_generator_and_raises_its_error():
    def frames():
        for level in range(40):
            yield np.full((2, 2), level, np.uint8)
        raise OSError("unplugged")

    seen = {"a": [], "b": []}
    pipeline = {"streams": {"a": ["input", "output"], "b": [{"decode": "${input}"}]}}
    with pytest.raises(OSError, match="unplugged"):
        for result in fovea.run(pipeline, input=frames()):
            seen[result.stream].append(result.image.gray()[0, 0])
    assert seen == {"a": [*range(40)], "b": [*range(40)]}


def test_leaving_a_run_ends_its_feeding():
    with fovea.run(stream("input"), input=iter(lambda: png(PIXELS), 0)) as run:
        assert next(run).width == 128
    until(lambda: not any(thread.name == "fovea" for thread in threading.enumerate()))
    with pytest.raises(fovea.InvalidError, match="decode"):
        fovea.run(stream({"counter": {"frames": "${input}"}}), input=PIXELS)


INTERRUPTED = """
import signal, numpy as np, fovea
model, array = fovea.Model("patches.card"), np.full((1500, 1500, 3), 255, np.uint8)
signal.signal(signal.SIGALRM, signal.default_int_handler)
for _ in range(10):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.003)
        while True:
            model(array.copy())
    except KeyboardInterrupt:
        print(len(model(array).boxes), end="")
"""


def test_a_model_goes_on_after_ctrl_c(tmp_path):
    patch_finder(tmp_path)
    assert python("-c", INTERRUPTED) == "3" * 10
