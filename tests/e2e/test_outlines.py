"""Masks, keypoints and oriented boxes, from a model's tensors to each kind of output."""

import csv
import json

import cv2
import numpy as np
import onnx
import pytest
from command import fovea, run_steps, write_pipeline
from onnx import helper
from pycocotools import mask as rle
from pycocotools.coco import COCO
from safetensors.numpy import load_file
from toy import constant_model, save_model

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

SIDE = 64
DECODE = {"decode": "in.png"}
node = helper.make_node


def picture(folder, width=192, height=192):
    cv2.imwrite(str(folder / "in.png"), np.zeros((height, width, 3), np.uint8))


def objects_of(folder, *steps):
    [result] = run_steps(folder, [DECODE, *steps, "write_json"]).results
    return result["objects"]


def pixels_of(item):
    mask = rle.decode(item["mask"])
    assert mask.sum() == item["mask"]["area"]
    return mask > 0


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def same_corners(ours, theirs, slack=0.06):
    distances = np.abs(np.array(ours)[:, None] - np.array(theirs)[None]).max(2)
    return distances.min(0).max() <= slack and distances.min(1).max() <= slack


def export(folder, layout, task, boxes, extras, **others):
    """A model as Ultralytics exports it: `boxes` are rows of centre, size, score and class."""
    boxes, extras = np.array(boxes, float), np.array(extras, float)
    scores = np.eye(2)[boxes[:, 5].astype(int)] * boxes[:, 4:5]
    corners = np.hstack([boxes[:, :2] - boxes[:, 2:4] / 2, boxes[:, :2] + boxes[:, 2:4] / 2])
    metadata = {"names": "{0: 'cat', 1: 'dog'}", "stride": "32", "imgsz": "[64, 64]", "task": task}
    if layout == "v8":
        rows, count = np.hstack([boxes[:, :4], scores, extras]), 84
    elif layout == "v5":
        rows, count = np.hstack([boxes[:, :4], np.ones((len(boxes), 1)), scores, extras]), 252
        del metadata["task"]
    else:
        rows = np.hstack([boxes[:, :4] if task == "obb" else corners, boxes[:, 4:], extras])
        count = 300
        metadata |= {"end2end": "True"} if layout == "end2end" else {"args": "{'nms': True}"}
    if task == "pose":
        metadata["kpt_shape"] = f"[{extras.shape[1] // 3}, 3]"
    table = np.pad(rows, ((3, count - len(rows) - 3), (0, 0)))
    table = table.T if layout == "v8" else table
    path = constant_model(folder / "m.onnx", SIDE, output0=table[None], **others)
    model = onnx.load(path)
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return {"infer": "m.onnx"}


TWO = [[20.3, 24.3, 30, 40, 0.9, 0], [48.3, 40.3, 32, 48, 0.8, 1]]


@pytest.mark.parametrize(
    ("layout", "side"), [("v8", 201), ("v8", 12), ("v5", 64), ("end2end", 151), ("nms", 64)]
)
def test_masks_are_the_prototypes_scaled_and_cut_to_the_box(tmp_path, layout, side):
    rng = np.random.default_rng(1)
    weights, prototypes = rng.normal(size=(2, 32)), rng.normal(size=(1, 32, 16, 16))
    picture(tmp_path, side, side)
    infer = export(tmp_path, layout, "segment", TWO, weights, output1=prototypes)
    objects = objects_of(tmp_path, infer, "boxes")
    assert [item["label"] for item in objects] == ["cat", "dog"]
    for item, (x, y, w, h, *_), row in zip(objects, TWO, weights, strict=True):
        logits = cv2.resize(np.tensordot(row, prototypes[0], 1), (side, side))
        centres = (np.arange(side) + 0.5) * SIDE / side
        inside = (abs(centres - y) <= h / 2)[:, None] & (abs(centres - x) <= w / 2)
        clear = abs(logits) > 1e-3
        assert (pixels_of(item) == (inside & (logits > 0)))[clear].all()


def test_a_card_that_promises_masks_needs_prototypes(tmp_path):
    picture(tmp_path)
    constant_model(tmp_path / "m.onnx", SIDE, out=np.tile([[[30.0], [30], [9], [9], [1], [1]]], 84))
    infer = {"infer": {"model": "m.onnx", "output": {"decoder": "yolov8", "masks": 1}}}
    done = run_steps(tmp_path, [DECODE, infer, "boxes"], expect=1)
    assert "no output of prototypes, float32 [1, 1, height, width]" in done.err


def bright_finder(folder):
    """One object that fills the input, whose mask is the pixels that are bright red."""
    rows = np.zeros((1, 8, 84), np.float32)
    rows[0, :, 0] = [32, 32, 64, 64, 0.9, 1, 0, 0]
    nodes = [node("Identity", ["rows"], ["out"]), node("Sub", ["image", "half"], ["prototypes"])]
    outputs = {"out": [1, 8, 84], "prototypes": [1, 3, SIDE, SIDE]}
    inputs = {"image": [1, 3, SIDE, SIDE]}
    save_model(folder / "bright.onnx", nodes, inputs, outputs, rows=rows, half=np.float32(127.5))
    return {"model": "bright.onnx", "output": {"decoder": "yolov8", "masks": 3}}


def label_file(folder, *boxes, name="person", **fields):
    labels = {
        "images": [{"id": 5, "file_name": "in.png"}],
        "categories": [{"id": 2, "name": name}],
        "annotations": [{"image_id": 5, "category_id": 2, "bbox": b, **fields} for b in boxes],
    }
    (folder / "labels.json").write_text(json.dumps(labels))
    return {"read_coco": "labels.json"}


def triangle(folder):
    image = np.zeros((150, 210, 3), np.uint8)
    cv2.fillPoly(image, [np.array([[30, 30], [180, 55], [70, 125]])], (0, 0, 255))
    cv2.imwrite(str(folder / "in.png"), image)
    return image[..., 2] > 0


@pytest.mark.parametrize(
    ("before", "keys"),
    [
        ([], {"input": {"fit": "letterbox"}}),
        ([{"rotate": {"angle": 90}}], {}),
        ([{"rotate": {"angle": 180}}], {}),
        ([{"warp": {"corners": [[20, 0], [209, 30], [190, 149], [0, 130]]}}], {}),
        ([], {"tiles": [3, 2], "whole": False}),
        (None, {"objects": "person"}),
    ],
    ids=["letterbox", "turned", "upside down", "warped", "tiles", "crop"],
)
def test_a_mask_lands_on_its_object_whatever_the_model_was_shown(tmp_path, before, keys):
    truth = triangle(tmp_path)
    steps = [label_file(tmp_path, [25, 20, 160, 110])] if before is None else before
    [item] = objects_of(tmp_path, *steps, {"infer": bright_finder(tmp_path) | keys}, "boxes")
    [item] = item.get("children", [item])
    assert iou(pixels_of(item), truth) > 0.96


@pytest.mark.parametrize("classes", [1, 2])
def test_a_class_map_of_a_crop_is_its_objects_mask(tmp_path, classes):
    truth = triangle(tmp_path)
    weights = np.float32([[-1, 0, 0], [1, 0, 0]])[-classes:, :, None, None]
    nodes = [node("Conv", ["image", "weights", "bias"], ["map"])]
    shapes = {"image": [1, 3, SIDE, SIDE]}, {"map": [1, classes, SIDE, SIDE]}
    bias = np.float32([1, 0][-classes:])
    model = save_model(tmp_path / "m.onnx", nodes, *shapes, weights=weights, bias=bias)
    infer = {"model": model, "objects": "person", "input": {"fit": "letterbox", "std": 255}}
    [item] = objects_of(
        tmp_path, label_file(tmp_path, [25, 20, 100, 110]), {"infer": infer}, "segment"
    )
    truth[:, 125:] = False
    assert iou(pixels_of(item), truth) > 0.97


def test_draw_tints_just_the_mask(tmp_path):
    triangle(tmp_path)
    steps = [{"infer": bright_finder(tmp_path)}, "boxes", "draw", {"write_images": "out.png"}]
    [item] = objects_of(tmp_path, *steps)
    changed = (cv2.imread(str(tmp_path / "out.png")) != cv2.imread(str(tmp_path / "in.png"))).any(2)
    inner = np.s_[24:-8, 8:-8]
    assert (changed[inner] == pixels_of(item)[inner]).all() and changed[inner].any()


def body():
    """Seventeen keypoints, of which the last is unsure."""
    points = np.column_stack([np.random.default_rng(2).uniform(8, 56, (17, 2)), np.full(17, 0.9)])
    points[[11, 13, 14, 16]] = [[4, 40, 0.9], [4, 60, 0.9], [61, 40, 0.9], [61, 60, 0.1]]
    return points


@pytest.mark.parametrize("layout", ["v8", "end2end"])
def test_pose_exports_are_drawn_with_their_skeleton(tmp_path, layout):
    picture(tmp_path)
    infer = export(tmp_path, layout, "pose", TWO[:1], [body().ravel()])
    [item] = objects_of(tmp_path, infer, "boxes", "draw", {"write_images": "out.png"})
    np.testing.assert_allclose(item["keypoints"], body() * [3, 3, 1], atol=0.051)
    drawn = cv2.imread(str(tmp_path / "out.png")).any(2)
    left_thigh, right_shin = drawn[150, 10:15], drawn[150, 181:186]
    assert left_thigh.any() and not right_shin.any()


def rectangle(x, y, w, h, angle):
    return cv2.boxPoints(((x, y), (w, h), np.degrees(angle)))


@pytest.mark.parametrize("layout", ["v8", "end2end", "nms"])
def test_oriented_exports_give_corners_clockwise_from_the_top_left(tmp_path, layout):
    picture(tmp_path)
    angles = [0.4, 2.0]
    objects = objects_of(tmp_path, export(tmp_path, layout, "obb", TWO, np.c_[angles]), "boxes")
    assert len(objects) == 2
    for item, row, angle in zip(objects, TWO, angles, strict=True):
        corners = np.array(item["corners"])
        assert same_corners(corners, rectangle(*row[:4], angle) * 3)
        top, side = corners[1] - corners[0], corners[3] - corners[0]
        assert top[0] > abs(top[1]) and side[1] > abs(side[0])
        bounds = np.clip([*corners.min(0), *corners.max(0)], 0, 192)
        np.testing.assert_allclose(item["box"], bounds, atol=0.11)


@pytest.mark.parametrize("agnostic", [False, True])
def test_oriented_boxes_are_suppressed_by_their_polygons(tmp_path, agnostic):
    picture(tmp_path, SIDE, SIDE)
    rng = np.random.default_rng(4)
    low, high = [24, 24, 20, 4, 0.4, 0], [40, 40, 40, 12, 1, 2]
    rows, angles = rng.uniform(low, high, (80, 6)), rng.uniform(-0.8, 2.3, 80)
    rows[:, 5] //= 1
    infer = export(tmp_path, "v8", "obb", rows, np.c_[angles])
    objects = objects_of(tmp_path, infer, {"boxes": {"iou": 0.3, "agnostic": agnostic}})
    polygons = [rectangle(*row[:4], angle) for row, angle in zip(rows, angles, strict=True)]

    def suppresses(better, other):
        shared = cv2.intersectConvexConvex(polygons[better], polygons[other])[0]
        both = rows[[better, other], 2:4].prod(1).sum()
        return (agnostic or rows[better, 5] == rows[other, 5]) and shared / (both - shared) > 0.3

    kept = []
    for index in np.argsort(-rows[:, 4]):
        kept += [] if any(suppresses(better, index) for better in kept) else [index]
    assert 10 < len(kept) < 70
    np.testing.assert_allclose([item["score"] for item in objects], rows[kept, 4], atol=1e-4)


@pytest.mark.parametrize("layout", ["v8", "end2end"])
def test_class_agnostic_nms_keeps_one_class_for_a_thing(tmp_path, layout):
    picture(tmp_path)
    rows = [[30, 30, 20, 20, 0.7, 0], [31, 30, 20, 20, 0.9, 1]]
    infer = export(tmp_path, layout, "detect", rows, [[], []])
    assert len(objects_of(tmp_path, infer, "boxes")) == 2
    [item] = objects_of(tmp_path, infer, {"boxes": {"agnostic": True}})
    assert item["label"] == "dog"


def oriented_model(folder, *rows):
    table = np.pad(np.array(rows, float), ((0, 84 - len(rows)), (0, 0))).T[None]
    output = {"decoder": "yolov8", "oriented": True}
    return {"model": constant_model(folder / "m.onnx", SIDE, out=table), "output": output}


def test_tiles_join_an_oriented_box_and_keep_its_neighbours_apart(tmp_path):
    picture(tmp_path, 96, SIDE)
    tiles = {"tiles": [2, 1], "overlap": 0.5, "whole": False}
    bar = oriented_model(tmp_path, [32, 20, 64, 8, 0.9, 0])
    [item] = objects_of(tmp_path, {"infer": bar | tiles}, "boxes")
    assert same_corners(item["corners"], rectangle(48, 20, 96, 8, 0))
    # Each tile's second lies beside the other tile's first, in nearly the same upright box.
    ships = oriented_model(tmp_path, [18, 32, 36, 2, 0.9, 0.8], [45, 32, 36, 2, 0.8, 0.8])
    assert len(objects_of(tmp_path, {"infer": ships | tiles}, "boxes")) == 4


DOTS = np.array([[34, 20], [70, 75], [16, 100]])  # red, green and blue; the last is outside the box


def dot_finder(folder, kind):
    """A top-down pose model whose keypoints are the brightest places of each channel."""
    image = np.zeros((160, 200, 3), np.float32)
    for channel, (x, y) in enumerate(DOTS):
        image[y - 1 : y + 1, x - 1 : x + 1, 2 - channel] = 1
    image = cv2.GaussianBlur(image, (0, 0), 5)
    cv2.imwrite(str(folder / "in.png"), (image * 255 / image.max()).astype(np.uint8))
    if kind == "simcc":
        nodes = [
            node("ReduceMax", ["image"], ["simcc_y"], axes=[3], keepdims=0),
            node("ReduceMax", ["image"], ["simcc_x"], axes=[2], keepdims=0),
        ]
        outputs = {"simcc_y": [1, 3, 128], "simcc_x": [1, 3, 96]}
    else:
        order = [0, 2, 3, 1] if kind == "nhwc" else [0, 1, 2, 3]
        nodes = [
            node(
                "AveragePool",
                ["image"],
                ["near"],
                kernel_shape=[2, 2],
                strides=[4, 4],
                pads=[1, 1, 0, 0],
            ),
            node("Transpose", ["near"], ["maps"], perm=order),
        ]
        outputs = {"maps": [[1, 3, 32, 24][axis] for axis in order]}
    model = save_model(folder / "dots.onnx", nodes, {"image": [1, 3, 128, 96]}, outputs)
    return {"model": model, "input": {"fit": "surround", "std": 255}, "output": {}}


@pytest.mark.parametrize("kind", ["nchw", "nhwc", "simcc"])
def test_top_down_keypoints_go_on_the_object_that_was_cropped(tmp_path, kind):
    infer = {"infer": dot_finder(tmp_path, kind) | {"objects": "person"}}
    labels = label_file(tmp_path, [25, 5, 50, 110], [150, 100, 30, 40])
    person, nobody = objects_of(tmp_path, labels, infer, {"keypoints": {"rescore": True}})
    points = np.array(person["keypoints"])
    np.testing.assert_allclose(points[:, :2], DOTS, atol=1.3)
    assert person["score"] == pytest.approx(points[:, 2].mean(), abs=2e-4) and person["score"] > 0.8
    assert nobody["score"] == 0
    fovea("check", tmp_path / "test.pipeline")


def test_a_top_down_model_reads_a_whole_frame_through_a_decoder(tmp_path):
    infer = dot_finder(tmp_path, "simcc") | {"input": {"fit": "letterbox", "std": 255}}
    done = run_steps(
        tmp_path, [DECODE, label_file(tmp_path), {"infer": infer}, "keypoints"], expect=1
    )
    assert "decoder: single-pose" in done.err
    infer["output"] = {"decoder": "single-pose", "labels": ["hand"], "skeleton": [[0, 2]]}
    [item] = objects_of(tmp_path, {"infer": infer}, "boxes")
    np.testing.assert_allclose(np.array(item["keypoints"])[:, :2], DOTS, atol=2.1)
    np.testing.assert_allclose(item["box"], [*DOTS.min(0), *DOTS.max(0)], atol=4.2)
    infer["output"]["skeleton"] = [[1, 3]]
    done = run_steps(tmp_path, [DECODE, {"infer": infer}, "boxes"], expect=1)
    assert "joins [1, 3], but there are 3 keypoints" in done.err


def test_a_surround_is_the_affine_crop_of_top_down_training(tmp_path):
    noise = np.random.default_rng(5).uniform(0, 255, (6, 8, 3)).astype(np.uint8)
    image = cv2.resize(noise, (160, 120), interpolation=cv2.INTER_CUBIC)
    cv2.imwrite(str(tmp_path / "in.png"), image)
    shape = [1, 64, 48, 3]
    model = save_model(
        tmp_path / "m.onnx", [node("Identity", ["x"], ["y"])], {"x": shape}, {"y": shape}
    )
    card = {"fit": "surround", "context": 2, "color": "bgr"}
    infer = {"infer": {"model": model, "objects": "person", "input": card}}
    labels = label_file(tmp_path, [10, 20, 20, 64])
    run_steps(tmp_path, [DECODE, labels, infer, {"write_tensors": "out.safetensors"}])
    [fed] = load_file(tmp_path / "out.safetensors").values()
    # 96 by 128 around (20, 52), in OpenCV's coordinates, where a pixel's centre is whole.
    to_image = np.float32([[2, 0, -28 + 0.5], [0, 2, -12 + 0.5]])
    expected = cv2.warpAffine(
        image, to_image, (48, 64), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    np.testing.assert_allclose(fed[0], expected, atol=1.01)


@pytest.mark.parametrize("task", ["segment", "pose", "obb"])
def test_coco_and_csv_files_hold_what_the_json_line_does(tmp_path, task):
    picture(tmp_path)
    rng = np.random.default_rng(6)
    extras = {"segment": rng.normal(size=(1, 32)), "pose": [body().ravel()], "obb": [[0.3]]}[task]
    others = {"output1": rng.normal(size=(1, 32, 16, 16))} if task == "segment" else {}
    infer = export(tmp_path, "v8", task, TWO[:1], extras, **others)
    label_file(tmp_path, name="cat")
    writers = [
        {"write_coco": "set.json"},
        {"write_coco": {"path": "results.json", "ids": "labels.json"}},
        {"write_csv": "out.csv"},
    ]
    [item] = objects_of(tmp_path, infer, "boxes", *writers)
    key = {"segment": "mask", "pose": "keypoints", "obb": "corners"}[task]
    [row] = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert json.loads(row["attributes"]) == {key: item[key]}
    coco = COCO(tmp_path / "set.json")
    [annotation], [result] = coco.anns.values(), json.loads((tmp_path / "results.json").read_text())
    if task == "segment":
        assert (coco.annToMask(annotation) == pixels_of(item)).all()
        assert annotation["area"] == pixels_of(item).sum()
        assert result["segmentation"] == annotation["segmentation"]
    elif task == "pose":
        sure = [[x, y, 2] if score > 0.3 else [0, 0, 0] for x, y, score in item[key]]
        assert (
            annotation["keypoints"] == np.ravel(sure).tolist() and annotation["num_keypoints"] == 16
        )
        assert result["keypoints"] == np.ravel(item[key]).tolist()
        assert len(coco.cats[1]["keypoints"]) == 17 and [12, 14] in coco.cats[1]["skeleton"]
    else:
        assert annotation["segmentation"] == [np.ravel(item[key]).tolist()]
        assert annotation["area"] == pytest.approx(30 * 40 * 9)
        [again] = objects_of(tmp_path, {"read_coco": {"path": "set.json", "oriented": True}})
        assert again["corners"] == item["corners"] and again["box"] == item["box"]


def test_read_coco_names_what_it_cannot_use(tmp_path):
    picture(tmp_path)
    assert objects_of(tmp_path, label_file(tmp_path, [1, 2, 3, 4], iscrowd=1)) == []
    done = run_steps(tmp_path, [DECODE, label_file(tmp_path, [1, 2, 3])], expect=1)
    assert "annotations[0] needs a 'bbox'" in done.err
    (tmp_path / "in.png").rename(tmp_path / "other.png")
    steps = [{"decode": "other.png"}, label_file(tmp_path), "write_json"]
    assert "has no image" in run_steps(tmp_path, steps, expect=1).results[0]["error"]


def test_compare_sees_masks_that_differ(tmp_path):
    triangle(tmp_path)
    write_pipeline(tmp_path, [DECODE, {"infer": bright_finder(tmp_path)}, "boxes"])
    arguments = ["compare", "test.pipeline", "--json", "--versus", "infer.input.color=bgr"]
    [report] = fovea(*arguments, cwd=tmp_path, expect=1).results
    [step] = [line for line in report["steps"] if line["step"] == "boxes"]
    assert (step["class_map"], step["boxes"]) == (100, 0)
