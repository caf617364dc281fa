"""Models on crops and on tiles, and `filter`."""

import cv2
import numpy as np
import pytest
from command import fovea, run_steps, write_pipeline
from onnx import helper
from safetensors.numpy import load_file
from toy import constant_model, found, patch_finder, patches, save_model

from support import DATA, needs_data

DECODE = {"decode": {"uri": "in.png"}}
RED, GREEN, BLUE = (32, 32, 160, 160), (64, 48, 96, 112), (200, 200, 216, 248)
MODELS = {"FOVEA_MODEL_PATH": DATA / "models"}


def colour_namer(folder, **keys):
    """A classifier whose scores are the shares of red, green and blue in what it sees."""
    nodes = [
        helper.make_node("ReduceMean", ["image"], ["means"], axes=[2, 3], keepdims=0),
        helper.make_node("LpNormalization", ["means"], ["shares"], p=1),
    ]
    model = save_model(
        folder / "colour.onnx", nodes, {"image": ["n", 3, 16, 16]}, {"shares": ["n", 3]}
    )
    return {
        "infer": {"model": model, "output": {"labels": ["reddish", "greenish", "bluish"]}, **keys}
    }


@pytest.fixture
def detect(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), patches(256, 256, red=RED, green=GREEN, blue=BLUE))
    return [DECODE, {"infer": {"model": patch_finder(tmp_path, batch="n")}}]


def test_crops_give_children_in_the_sources_pixels(tmp_path, detect):
    crops = {"infer": {"model": "./patches.card", "objects": ["red", "blue"]}}
    steps = [
        detect[0],
        {"resize": {"width": 128}},
        detect[1],
        {"boxes": {"labels": ["red", "blue"]}},
    ]
    [result] = run_steps(
        tmp_path, [*steps, crops, {"boxes": {"labels": "green"}}, "write_json"]
    ).results
    red, blue = result["objects"]
    assert [(item["label"], item["box"]) for item in red["children"]] == [("green", list(GREEN))]
    assert "children" not in blue


def test_crops_give_attributes_and_small_objects_are_left_out(tmp_path, detect):
    steps = [
        *detect,
        "boxes",
        colour_namer(tmp_path, objects="*", min_size=20),
        "classify",
        "write_json",
    ]
    red, green, blue = run_steps(tmp_path, steps).results[0]["objects"]
    assert red["attributes"] == {
        "colour": {"label": "reddish", "class": 0, "score": pytest.approx(8 / 9, abs=0.01)}
    }
    assert green["attributes"]["colour"]["score"] == 0.5
    assert "attributes" not in blue


def test_a_margin_widens_the_crop_as_far_as_the_image_goes(tmp_path, detect):
    node = helper.make_node("Identity", ["image"], ["out"])
    mirror = save_model(
        tmp_path / "mirror.onnx", [node], {"image": [1, 80, 32, 3]}, {"out": [1, 80, 32, 3]}
    )
    crops = {"infer": {"model": mirror, "objects": "blue", "margin": 0.5}}
    run_steps(tmp_path, [*detect, "boxes", crops, {"write_tensors": "crop.safetensors"}])
    expected = cv2.imread(str(tmp_path / "in.png"))[176:256, 192:224, ::-1]
    np.testing.assert_array_equal(load_file(tmp_path / "crop.safetensors")["out"][0], expected)


@pytest.mark.parametrize(
    ("keys", "kept"),
    [
        ({"labels": ["red", "blue"]}, ["red", "blue"]),
        ({"exclude": "red"}, ["green", "blue"]),
        ({"min_score": 0.8}, ["red", "green"]),
        ({"min_size": 32}, ["red", "green"]),
        ({"max_size": 64}, ["green", "blue"]),
        ({"objects": "blue", "min_size": 100}, ["red", "green"]),
        ({"attributes": {"colour": "bluish | greenish"}}, ["blue"]),
    ],
)
def test_filter(tmp_path, detect, keys, kept):
    steps = [*detect, "boxes", colour_namer(tmp_path, objects=["red", "blue"]), "classify"]
    assert (
        list(found(run_steps(tmp_path, [*steps, {"filter": keys}, "write_json"]).results[0]))
        == kept
    )


def test_filter_keeps_or_drops_children_with_their_parent(tmp_path, detect):
    steps = [
        *detect,
        {"boxes": {"labels": ["red", "blue"]}},
        {"infer": {"model": "./patches.card", "objects": "red"}},
        {"boxes": {"labels": "green"}},
    ]
    [red] = run_steps(tmp_path, [*steps, {"filter": {"labels": "red"}}, "write_json"]).results[0][
        "objects"
    ]
    assert len(red["children"]) == 1
    assert list(
        found(
            run_steps(tmp_path, [*steps, {"filter": {"exclude": "red"}}, "write_json"]).results[0]
        )
    ) == ["blue"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"objects": "red"}, "needs objects"),
        ({"margin": 0.2}, "means nothing without 'objects'"),
        ({"tiles": [2.5, 2]}, "whole numbers"),
    ],
)
def test_a_cascade_that_cannot_work_is_refused(tmp_path, keys, message):
    path = write_pipeline(tmp_path, [DECODE, {"infer": {"model": patch_finder(tmp_path), **keys}}])
    assert message in fovea("check", path, expect=2).err


@pytest.mark.parametrize("whole", [True, False])
def test_tiles_find_what_is_too_small_and_join_what_seams_cut(tmp_path, whole):
    """The red patch spans all nine tiles, the green lies in a seam, and the blue is a speck."""
    boxes = {"red": (100, 120, 900, 880), "green": (330, 20, 360, 50), "blue": (976, 976, 979, 979)}
    cv2.imwrite(str(tmp_path / "in.png"), patches(1024, 1024, **boxes))
    infer = {"model": patch_finder(tmp_path, batch="n")}
    assert "blue" not in found(
        run_steps(tmp_path, [DECODE, {"infer": infer}, "boxes", "write_json"]).results[0]
    )
    infer |= {"tiles": 3, "whole": whole}
    [result] = run_steps(tmp_path, [DECODE, {"infer": infer}, "boxes", "write_json"]).results
    assert len(result["objects"]) == 3
    for label, box in boxes.items():
        np.testing.assert_allclose(found(result)[label], box, atol=8)


def walk(folder, greens):
    """A red square that moves, and holds so much green in each frame."""
    writer = cv2.VideoWriter(
        str(folder / "in.avi"), cv2.VideoWriter_fourcc(*"FFV1"), 10, (128, 128)
    )
    for i, green in enumerate(greens):
        frame = np.zeros((128, 128, 3), np.uint8)
        frame[40:80, 10 + i : 50 + i] = (0, green, 200)
        writer.write(frame)
    writer.release()
    return [
        {"decode": {"uri": "in.avi"}},
        {"infer": {"model": patch_finder(folder)}},
        {"boxes": {"labels": "red"}},
        "track",
    ]


def colours(outcome):
    tracked = [
        item for result in outcome.results for item in result.get("objects", []) if "track" in item
    ]
    assert len(tracked) > 12
    return [item["attributes"]["colour"]["label"] for item in tracked]


def test_votes_along_a_track_outweigh_a_stray_look(tmp_path):
    steps = [*walk(tmp_path, [0] * 10 + [255] + [0] * 9), colour_namer(tmp_path, objects="red")]
    assert (
        colours(run_steps(tmp_path, [*steps, {"classify": {"votes": 1}}, "write_json"])).count(
            "greenish"
        )
        == 1
    )
    assert set(colours(run_steps(tmp_path, [*steps, "classify", "write_json"]))) == {"reddish"}


def test_two_classifiers_of_one_track_vote_apart(tmp_path):
    size = constant_model(tmp_path / "size.onnx", 8, out=[[0.25, 0.75]])
    sizer = {"infer": {"model": size, "objects": "red", "output": {"labels": ["small", "big"]}}}
    steps = [*walk(tmp_path, [0] * 6), colour_namer(tmp_path, objects="red"), sizer, "classify"]
    [item] = run_steps(tmp_path, [*steps, "classify", "write_json"]).results[5]["objects"]
    assert item["track"] and item["attributes"] == {
        "colour": {"label": "reddish", "class": 0, "score": 1},
        "size": {"label": "big", "class": 1, "score": 0.75},
    }


def test_once_a_track_looks_only_at_first_and_the_attribute_stays(tmp_path):
    namer = colour_namer(tmp_path, objects="red", once="track", looks=2)
    steps = [
        *walk(tmp_path, [0] * 6 + [255] * 14),
        namer,
        {"write_tensors": "looks/{frame}"},
        "classify",
        "write_json",
    ]
    assert set(colours(run_steps(tmp_path, steps))) == {"reddish"}
    assert sum(bool(load_file(path)) for path in (tmp_path / "looks").iterdir()) == 2


@needs_data
def test_the_bundled_cascade_finds_faces_at_the_top_of_people():
    [result] = fovea(
        "run", "faces", DATA / "video" / "masks.mp4", "--set=duration=0.01", env=MODELS
    ).results
    pairs = [
        (person["box"], face["box"])
        for person in result["objects"]
        for face in person.get("children", [])
    ]
    assert len(pairs) >= 6
    for (_, top, _, bottom), face in pairs:
        assert face[3] < top + (bottom - top) / 3


@needs_data
def test_tiles_find_twice_the_objects_in_a_mosaic(tmp_path):
    pictures = [
        cv2.resize(cv2.imread(str(path)), (640, 480))
        for path in sorted((DATA / "coco" / "images").iterdir())[:16]
    ]
    cv2.imwrite(
        str(tmp_path / "in.jpg"),
        np.vstack([np.hstack(pictures[row : row + 4]) for row in range(0, 16, 4)]),
    )

    def count(**keys):
        steps = [
            {"decode": {"uri": "in.jpg"}},
            {"infer": {"model": "yolox-nano", **keys}},
            "boxes",
            "write_json",
        ]
        return len(run_steps(tmp_path, steps, env=MODELS).results[0]["objects"])

    assert count(tiles=4) >= 2 * count() > 0
