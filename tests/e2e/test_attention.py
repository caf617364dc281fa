"""`infer` with `attention`, on scenes whose objects a test has placed itself."""

import itertools
import json
import subprocess
import time

import cv2
import numpy as np
import pytest
from command import FOVEA, fovea, run_steps, write_pipeline
from media import ffmpeg, picture, read_request, reply, serving
from onnx import TensorProto
from onnx.helper import make_node
from toy import save_model

from support import ROOT

WIDTH, HEIGHT, RATE, SIDE = 640, 352, 30, 128
LABELS = ["red", "green"]


def square_finder(folder, side=SIDE, **card_input):
    """A convolutional detector of red and green squares, blind to any under 8 of its pixels.

    Each pixel that has a square's top left corner gives the box, whose side is that of the run of
    bright pixels from there to the right, and likewise down.
    """
    node, reach = make_node, 64
    nodes = [
        node("Slice", ["image", "zero", "two", "one"], ["planes"]),
        node("Greater", ["planes", "half"], ["bright"]),
        node("Cast", ["bright"], ["mask"], to=TensorProto.FLOAT),
        node("Conv", ["mask", "corner"], ["fit"], group=2, pads=[1, 1, 7, 7]),
        node("Greater", ["fit", "nearly"], ["is_corner"]),
        node("Cast", ["is_corner"], ["corners"], to=TensorProto.FLOAT),
        node("Mul", ["corners", "sure"], ["score_map"]),
        node("ReduceMax", ["mask"], ["any"], axes=[1]),
        node("Mul", ["any", "nothing"], ["blank"]),
        node("Add", ["blank", "unit"], ["ones"]),
    ]
    for name, axis, kernel in (("x", "three", [1, reach]), ("y", "two", [reach, 1])):
        pads = [0, 0, kernel[0] - 1, kernel[1] - 1]
        nodes += [
            node("CumSum", ["ones", f"{axis}_alone"], [f"{name}0"], exclusive=1),
            node("Mul", ["any", "far"], [f"{name}_penalty"]),
            node("Add", [f"{name}0", f"{name}_penalty"], [f"{name}_dark"]),
            node("Neg", [f"{name}_dark"], [f"{name}_back"]),
            node("MaxPool", [f"{name}_back"], [f"{name}_next"], kernel_shape=kernel, pads=pads),
            node("Neg", [f"{name}_next"], [f"{name}1"]),
        ]
    nodes.append(node("Concat", ["x0", "y0", "x1", "y1"], ["box_map"], axis=1))
    for name, output in (("box", "boxes"), ("score", "scores")):
        nodes += [
            node("Reshape", [f"{name}_map", "flat"], [f"{name}_rows"]),
            node("Transpose", [f"{name}_rows"], [output], perm=[0, 2, 1]),
        ]
    corner = np.ones((2, 1, 9, 9), np.float32)
    corner[:, :, 0, :] = corner[:, :, :, 0] = 0
    corner[:, :, 0, 4] = corner[:, :, 4, 0] = -2
    numbers = {"zero": 0, "one": 1, "two": 2}
    floats = {"half": 127.5, "nearly": 62.5, "sure": 0.9, "nothing": 0, "unit": 1, "far": 1e4}
    save_model(
        folder / "squares.onnx",
        nodes,
        {"image": [1, 3, side, side]},
        {"scores": [1, None, 2], "boxes": [1, None, 4]},
        corner=corner,
        flat=np.int64([0, 0, -1]),
        two_alone=np.int64(2),
        three_alone=np.int64(3),
        **{name: np.int64([value]) for name, value in numbers.items()},
        **{name: np.float32(value) for name, value in floats.items()},
    )
    size = {"width": side, "height": side, "multiple_of": 8, "align": "top-left"} if side else {}
    card = {
        "input": {"color": "rgb", "fit": "letterbox"} | size | card_input,
        "output": {"decoder": "corners", "units": "pixels", "labels": LABELS},
    }
    (folder / "squares.card").write_text(json.dumps(card))
    return folder / "squares.card"


def scene(squares):
    """RGB. A square is its label, left, top and side."""
    pixels = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    for label, x, y, side in squares:
        pixels[y : y + side, x : x + side, LABELS.index(label)] = 255
    return pixels


def film(folder, frames, rate=RATE):
    source = f"-f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r {rate} -i -"
    pixels = b"".join(scene(squares).tobytes() for squares in frames)
    ffmpeg(*source.split(), "-c:v", "utvideo", folder / "clip.avi", stdin=pixels)


def steps_for(card, source="clip.avi", labels=("red",), track=None, **infer):
    return [
        {"decode": source},
        {"infer": {"model": card, "attention": True} | infer},
        {"boxes": {"labels": list(labels)}},
        {"track": {"events": False} | (track or {})},
        "write_json",
    ]


def assert_finds(result, squares, within=5):
    expected = sorted([x, y, x + side, y + side] for _, x, y, side in squares)
    np.testing.assert_allclose(sorted(o["box"] for o in result["objects"]), expected, atol=within)


def spent(results):
    """Inputs of the card's size a second."""
    windows = [window for result in results for window in result.get("windows", [])]
    areas = [(w["box"][2] - w["box"][0]) * (w["box"][3] - w["box"][1]) for w in windows]
    pixels = sum(area * window["scale"] ** 2 for area, window in zip(areas, windows, strict=True))
    return pixels / SIDE**2 / (len(results) / RATE)


def walkers(frame):
    """The whole frame at the model's size shows the first at 16 pixels, and the others at 4."""
    return [
        ("red", 30 + frame, 200, 80),
        ("red", 300 + frame, 30, 20),
        ("red", 590, 250 - frame, 20),
    ]


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    folder = tmp_path_factory.mktemp("street")
    film(folder, map(walkers, range(45)))
    return folder


@pytest.mark.parametrize("fixed_size", [False, True])
def test_it_finds_what_is_too_small_in_the_whole_frame(street, tmp_path, fixed_size):
    card = square_finder(tmp_path, **({"multiple_of": 0} if fixed_size else {}))
    clip = street / "clip.avi"
    for result in run_steps(tmp_path, steps_for(card, clip, attention=False)).results:
        assert_finds(result, walkers(result["frame"])[:1])

    results = run_steps(tmp_path, steps_for(card, clip)).results
    assert [result["frame"] for result in results] == list(range(45))
    for result in results[25:]:
        assert_finds(result, walkers(result["frame"]))
    assert len({item["track"] for result in results[25:] for item in result["objects"]}) == 3
    assert max(len(result.get("windows", [])) for result in results) > 1


def test_it_keeps_to_its_budget_and_says_which_boxes_it_predicted(street, tmp_path):
    steps = steps_for(square_finder(tmp_path), street / "clip.avi", budget=6)
    results = run_steps(tmp_path, steps).results
    assert 3 < spent(results) < 6.7
    assert not any(result.get("skipped") for result in results)
    unseen = [result for result in results[25:] if "windows" not in result]
    assert len(unseen) > 10
    for result in unseen:
        assert_finds(result, walkers(result["frame"]), within=8)
        assert all(item["predicted"] for item in result["objects"])
    assert any("predicted" not in item for result in results[25:] for item in result["objects"])


def test_a_file_s_results_do_not_depend_on_the_cores(street, tmp_path):
    steps = steps_for(square_finder(tmp_path), street / "clip.avi")
    one, many = (run_steps(tmp_path, steps, env={"FOVEA_THREADS": n}).out for n in (1, 6))
    assert one == many


def test_a_sweep_finds_what_is_small_and_still_and_then_it_rests(tmp_path):
    parked = [("red", 100, 60, 28)]
    film(tmp_path, [parked] * 120)
    results = run_steps(tmp_path, steps_for(square_finder(tmp_path), budget=5)).results
    assert results[0]["objects"] == []
    for result in results[60:]:
        assert_finds(result, parked)
    assert spent(results[60:]) < 2.5


def test_what_leaves_while_nothing_else_happens_is_gone_at_once(tmp_path):
    parked = [("red", 100, 60, 80)]
    film(tmp_path, [parked] * 30 + [[]] * 20)
    results = run_steps(tmp_path, steps_for(square_finder(tmp_path))).results
    assert_finds(results[29], parked)
    assert all(result["objects"] == [] for result in results[39:])


def test_it_follows_only_the_labels_that_are_kept(tmp_path):
    film(tmp_path, [[("green", 200 + frame, 100, 80)] for frame in range(45)])
    card = square_finder(tmp_path)
    ignoring, following = (
        sum("windows" in r for r in run_steps(tmp_path, steps_for(card, labels=[label])).results)
        for label in LABELS
    )
    assert ignoring < following / 2


@pytest.mark.parametrize("green_attends", [False, True])
def test_a_track_answers_only_to_its_own_detector(tmp_path, green_attends):
    parked = ("red", 100, 100, 80)
    film(
        tmp_path,
        [[parked, ("green", 200 + frame, 100, 80)] for frame in range(40)] + [[parked]] * 15,
    )
    card = square_finder(tmp_path)
    steps = [{"decode": "clip.avi"}]
    for label, attention in (("red", True), ("green", green_attends)):
        steps.append({"infer": {"name": label, "model": card, "attention": attention}})
        steps.append({"boxes": {"of": label, "labels": [label]}})
    results = run_steps(tmp_path, [*steps, {"track": {"events": False}}, "write_json"]).results
    for result in results[:40]:
        assert sorted(item["label"] for item in result["objects"]) == ["green", "red"]
    for result in results[44:]:
        assert_finds(result, [parked])


def test_a_model_with_no_size_of_its_own_gets_whole_frames(tmp_path):
    parked = [("red", 100, 100, 12)]
    film(tmp_path, [parked])
    (result,) = run_steps(tmp_path, steps_for(square_finder(tmp_path, None, fit="native"))).results
    assert_finds(result, parked)


def test_a_time_lapse_shows_nothing_that_has_gone(tmp_path):
    film(tmp_path, [[("red", 100, 100, 80)]] * 3 + [[]], rate=1)
    results = run_steps(tmp_path, steps_for(square_finder(tmp_path))).results
    assert [len(result["objects"]) for result in results] == [1, 1, 1, 0]


def test_boxes_are_in_the_source_s_pixels_after_a_crop(street, tmp_path):
    steps = steps_for(square_finder(tmp_path), street / "clip.avi")
    steps.insert(1, {"crop": {"x": 250, "y": 10, "width": 390, "height": 300}})
    for result in run_steps(tmp_path, steps).results[25:]:
        assert_finds(result, walkers(result["frame"])[1:])
        assert all(window["box"][0] >= 250 for window in result.get("windows", []))


def test_unrelated_pictures_are_never_carried_over(tmp_path):
    scenes = [[("red", 100 + 5 * index, 60, 80)] if index % 4 < 3 else [] for index in range(8)]
    for index, squares in enumerate(scenes):
        picture(tmp_path / f"photos/{index}.png", scene(squares))
    settings = f"--set=model={square_finder(tmp_path)}", "--set=boxes.labels=red"
    arguments = "run", ROOT / "pipelines/pedestrian.pipeline", "photos", *settings
    results = fovea(*arguments, cwd=tmp_path).results
    assert results == fovea(*arguments, "--set=attention=false", cwd=tmp_path).results
    assert [len(result["objects"]) for result in results] == list(map(len, scenes))

    fovea(*arguments, "--set=json=all.jsonl", "--resume", cwd=tmp_path)
    picture(tmp_path / "photos/9.png", scene([]))
    again = fovea(*arguments, "--set=json=all.jsonl", "--resume", cwd=tmp_path).err
    assert "after 8 of 9" in again and "see those again" not in again


def test_the_threshold_of_boxes_still_rules_the_bundled_pipeline(tmp_path):
    film(tmp_path, [[("red", 100, 100, 80)]] * 2)
    settings = f"--set=model={square_finder(tmp_path)}", "--set=boxes.labels=red"
    arguments = "run", ROOT / "pipelines/pedestrian.pipeline", "clip.avi", *settings
    for min_score, count in ((0.85, 1), (0.95, 0)):  # the model says 0.9
        results = fovea(*arguments, f"--set=boxes.min_score={min_score}", cwd=tmp_path).results
        assert [len(result["objects"]) for result in results] == [count] * 2


def test_draw_and_the_profile_show_where_it_looked(street, tmp_path):
    steps = steps_for(square_finder(tmp_path), street / "clip.avi")
    steps += [{"draw": {"attention": True}}, {"write_images": "{frame}.png"}]
    run = fovea("run", write_pipeline(tmp_path, steps), "--profile", cwd=tmp_path)
    looks = [result for result in run.results if "windows" in result]
    assert f"looked at {len(looks)} of 45 frames" in run.err
    rows = [line.strip()[1:-1] for line in run.err.splitlines() if line.strip().startswith("|")]
    assert rows[1][24] in "*#@" and rows[11][24] in " ."

    result = next(r for r in looks[10:] if spent([r]) and r["windows"][0]["scale"] > 0.4)
    drawn = cv2.imread(str(sorted(tmp_path.glob("*.png"))[result["frame"]]))
    x0, y0, _, _ = map(round, result["windows"][0]["box"])
    assert drawn[y0 + 3, x0 + 3].min() > 20 and drawn[HEIGHT - 2, WIDTH // 2].max() == 0


@pytest.mark.parametrize(
    ("infer", "last", "message"),
    [
        ({}, 3, "'attention' needs a later step that makes tracks; add 'track'"),
        ({"tiles": 2}, 4, "'attention' chooses by itself what to look at; remove 'tiles'"),
        ({"attention": "", "budget": 3}, 4, "'budget' means nothing without 'attention'"),
    ],
)
def test_mistakes_are_named(tmp_path, infer, last, message):
    steps = steps_for(square_finder(tmp_path), **infer)[:last]
    assert message in fovea("check", write_pipeline(tmp_path, steps), expect=2).err


def test_a_camera_is_followed_too(tmp_path):
    def talk(reader, writer):
        read_request(reader)
        writer.write(
            reply("HTTP/1.0 200 OK", {"Content-Type": "multipart/x-mixed-replace; boundary=b"})
        )
        for frame in itertools.count():
            jpeg = cv2.imencode(".jpg", scene(walkers(frame % 40))[..., ::-1])[1].tobytes()
            head = b"--b\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            writer.write(head + jpeg + b"\r\n")
            time.sleep(1 / RATE)

    with serving("http", talk) as uri:
        steps = steps_for(square_finder(tmp_path), {"uri": uri})
        command = [FOVEA, "run", write_pipeline(tmp_path, steps)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
            results = map(json.loads, itertools.islice(run.stdout, 900))
            found = any(len(result.get("objects", [])) == 3 for result in results)
            run.kill()
    assert found
