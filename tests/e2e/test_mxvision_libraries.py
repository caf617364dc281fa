"""mxVision's postprocessing libraries, on tensors whose reading is worked out here."""

import base64
import json

import cv2
import numpy as np
import pytest
from command import fovea
from toy import constant_model

from dialect import chain, library, write

WIDTH, HEIGHT, SIDE = 256, 128, 128
SCALE = np.float32([WIDTH, HEIGHT]) / SIDE


@pytest.fixture
def read(tmp_path):
    """The records that a library makes of those outputs, for a picture stretched to a square."""

    def read(name, config, element="objectpostprocessor", **outputs):
        constant_model(tmp_path / "net.onnx", SIDE, **outputs)
        cv2.imwrite(str(tmp_path / "in.png"), np.zeros((HEIGHT, WIDTH, 3), np.uint8))
        steps = [("tensorinfer", {"modelPath": "net.om"}), (element, library(name, **config))]
        keys = ("dataserialize", {"outputDataKeys": f"{element}0"})
        stream = chain("appsrc", "imagedecoder", "imageresize", *steps, keys, "appsink")
        done = fovea("run", write(tmp_path, stream), "in.png", "--aipp=none", cwd=tmp_path)
        [records] = json.loads(done.out).values() or [[]]
        return records

    return read


def boxes(records):
    return np.float32([[found[key] for key in ("x0", "y0", "x1", "y1")] for found in records])


def classes(records):
    return [
        (r["classVec"][0]["classId"], round(r["classVec"][0]["confidence"], 4)) for r in records
    ]


def corners(record):
    return np.float32([[record[f"x{i}"], record[f"y{i}"]] for i in range(4)])


def rcnn(rows):
    count = len(rows)
    return dict(a=[rows], b=np.zeros((1, count, 1), np.int32), c=np.ones((1, count, 1), bool))


@pytest.mark.parametrize(
    ("name", "config"),
    [("fasterrcnn_mindspore_post", {}), ("fasterrcnnpostprocess", {"FRAMEWORK": "MindSpore"})],
)
def test_mindspores_faster_rcnn_has_undone_the_scale_itself(read, name, config):
    # The second shares 0.56 of the larger box with the first, and only 0.39 of their union.
    rows = [[100, 10, 200, 110, 0.9], [125, 35, 225, 135, 0.8], [0, 0, 20, 20, 0.78]]
    rows.append([30, 0, 50, 20, 0.75])  # past MAX_PER_IMG, which counts before suppression
    found = read(name, config | {"MAX_PER_IMG": 3, "IOU_THRESH": 0.5}, **rcnn(rows))
    np.testing.assert_allclose(boxes(found), [[100, 10, 200, 110], [0, 0, 20, 20]], atol=1e-3)


def test_faster_rcnn_without_its_nms_and_with_a_pyramid(read):
    proposals = np.zeros((1, 2, 3, 4), np.float32)
    proposals[0, :, 1] = [16, 8, 48, 32]
    scores = [[[0.1, 0.75, 0], [0, 0, 0.9]]]
    cut = read("fasterrcnnpostprocess", {"MODEL_TYPE": 1}, a=[1.0], b=proposals, c=scores)
    rows = dict(a=[[[8, 16, 32, 48, 0.75]]], b=np.int64([[2]]))
    assert cut == read("fasterrcnnpostprocess", {"MODEL_TYPE": 2}, **rows)
    assert boxes(cut).tolist() == [[16, 16, 64, 48]] and classes(cut) == [(2, 0.75)]


@pytest.mark.parametrize(
    ("name", "scale"), [("maskrcnnmindsporepost", [1, 1]), ("msmaskrcnnpostprocessor", SCALE)]
)
def test_a_mask_is_its_map_stretched_over_its_box(read, name, scale):
    box = np.float32([40, 20, 220, 120])
    y, x = np.mgrid[:28, :28]
    chances = np.float32(1 - np.hypot(x - 10, (y - 16) * 1.5) / 24)
    row = [*(box / np.tile(scale, 2)), 0.9]
    outputs = rcnn([[0, 0, 9, 9, 0.1], row]) | {"d": np.stack([0 * chances, chances])[None]}
    [found] = read(name, {"MASK_THREAD_BINARY": 0.6}, **outputs)
    np.testing.assert_allclose(boxes([found]), [box], atol=1e-3)
    mask = found["imageMask"]
    assert mask["shape"] == [101, 181]
    pixels = np.frombuffer(base64.b64decode(mask["dataStr"]), np.uint8).reshape(mask["shape"])
    expected = cv2.resize(chances, (181, 101)) > 0.6
    assert (pixels & expected).sum() > 0.995 * (pixels | expected).sum()


def test_pytorchs_mask_rcnn_has_no_threshold_by_default(read):
    outputs = dict(a=[[[8.0, 16, 32, 48]]], b=[[0.25]], c=np.int64([[2]]))
    found = read("maskrcnnmindsporepost", {"MODEL_TYPE": 1}, **outputs)
    assert boxes(found).tolist() == [[16, 16, 64, 48]] and classes(found) == [(2, 0.25)]


def test_yolox_holds_every_classes_score_to_the_objectness_threshold(read):
    rows = np.zeros((1, 4, 7), np.float32)
    rows[0, 0], rows[0, 3] = [0.5, 0.5, 0, 0, 0.5, 0.25, 0.75], [0.5, 0.5, 0, 0, 0.3, 0.3, 0.3]
    config = dict(STRIDES=64, SCORE_THRESH=0.9, OBJECTNESS_THRESH=0.1)
    assert classes(read("YoloxPostProcess", config, rows=rows)) == [(1, 0.375), (0, 0.125)]


def test_an_ssd_has_no_threshold_by_default_and_reads_no_positions(read):
    outputs = dict(a=[[[0, 0, 1, 1]]], b=[[[0.9, 0.0625]]])
    found = read("SsdMobilenetFpn_MindsporePost", {"OBJECT_BBOX_TENSOR": 1}, **outputs)
    assert classes(found) == [(1, 0.0625)]


def test_ssd_ghostnets_offsets_from_its_priors(read):
    offsets, scores = np.zeros((1, 1917, 4), np.float32), np.zeros((1, 1917, 2), np.float32)
    finest, next_level = (9 * 19 + 4) * 3 + 1, 19 * 19 * 3 + (2 * 10 + 5) * 6 + 4
    offsets[0, finest] = [1, -2, 0.5, 0]
    scores[0, [finest, next_level, -1], 1] = [0.9, 0.8, 0.7]
    wide, tall = np.array([0.2 * 2**0.5, 0.2 / 2**0.5]), np.array([0.35 / 3**0.5, 0.35 * 3**0.5])
    priors = [
        (np.array([4.5, 9.5]) / 18.75 + [-0.2, 0.1] * wide, wide * [1, np.exp(0.1)]),
        (np.array([5.5, 2.5]) / 9.375, tall),
        (np.array([0.5, 0.5]), np.full(2, 0.95**0.5)),
    ]
    expected = [np.r_[at - size / 2, at + size / 2].clip(0, 1) for at, size in priors]
    found = read("ssdghostprocessor", {"SCORE_THRESH": 0.5}, a=offsets, b=scores)
    np.testing.assert_allclose(boxes(found), np.multiply(expected, [WIDTH, HEIGHT] * 2), atol=0.01)


def test_the_old_classifier_gives_one_class_of_the_output_that_it_is_told(read):
    config = {"TOP_K": 2, "CLASSIFIER_TENSOR": 1}
    found = read("resnet50postprocessor", config, "classpostprocessor", a=[[9.0, 1]], b=[[1.0, 3]])
    assert found == [{"classId": 1, "className": "1", "confidence": 3}]


def test_crnn_takes_four_axes_and_the_old_one_gives_an_attribute(read):
    steps, element = [0, 0, 2, 0, 1, 1, 2], "textgenerationpostprocessor"
    scores = np.eye(3)[steps][None, :, None]
    [new] = read("crnnpostprocess", {"BLANK_INDEX": 2}, element, a=scores)
    [old] = read("crnnpostprocessor", {"CLASS_NUM": 2}, element, a=np.int64([steps]))
    assert new["text"] == [old["attrValue"]] and old["attrName"] == "label"
    assert old["attrValue"].replace(" ", "") == "001"


def test_psenet_grows_lines_that_touch_from_their_kernels(read):
    kernels = np.zeros((3, SIDE, SIDE), np.uint8)
    slanted = ((70, 90), (80, 24), 15)
    for level, kernel in enumerate(kernels):
        kernel[10 + 3 * level : 30 - 3 * level, 10:100] = 1
        kernel[30 + 3 * level : 50 - 3 * level, 10:100] = 1
        smaller = (slanted[0], np.subtract(slanted[1], 6 * level).tolist(), slanted[2])
        cv2.fillPoly(kernel, [cv2.boxPoints(smaller).round().astype(np.int32)], 1)
        kernel[120:, :8] = 1  # under MIN_AREA
    kernels[2, 29, 50] = 1  # under MIN_KERNEL_AREA
    logits = np.where(kernels, 4.0, -4.0)[None]
    upper, lower, third = read("psenetpostprocess", {}, "textobjectpostprocessor", a=logits)
    for found, top in ((upper, 10), (lower, 30)):
        expected = [[10, top], [99, top], [99, top + 19], [10, top + 19]]
        np.testing.assert_allclose(corners(found), expected * SCALE, atol=1e-3)
    rectangle = cv2.minAreaRect(cv2.findNonZero(kernels[0, 55:118]) + np.int32([0, 55]))
    np.testing.assert_allclose(
        np.sort(corners(third), axis=0), np.sort(cv2.boxPoints(rectangle) * SCALE, axis=0), atol=0.1
    )


def slices(xs, top, slope=0.0, score=0.95):
    return [[x, top + slope * x, x + 15, top + slope * x + 20, score] for x in xs]


@pytest.mark.parametrize("oriented", [False, True])
def test_ctpn_chains_mindspores_slices(read, oriented):
    rows = slices(range(16, 96, 16), 10, slope=0.125) + slices([17], 12, score=0.8)
    rows += slices([0, 16, 32], 60, score=0.8) + slices([0, 16, 96], 100)  # weak, and short
    rows += slices([96], 22)  # not in use
    outputs = dict(a=[rows], b=np.arange(len(rows))[None] < len(rows) - 1)
    config = {"IS_ORIENTED": oriented}
    [line] = read("ctpnpostprocess", config, "textobjectpostprocessor", **outputs)
    found = corners(line) / SCALE
    assert line["confidence"] == pytest.approx(0.95)
    if oriented:
        along, down = found[1] - found[0], found[3] - found[0]
        assert along[1] / along[0] == pytest.approx(0.125) and abs(along @ down) < 1e-2
        np.testing.assert_allclose(found[[0, 2]], [[16, 9.8125], [95, 42.1875]], atol=1e-3)
    else:
        top, bottom = 10 + 0.125 * 23.5, 30 + 0.125 * 87.5
        np.testing.assert_allclose(found, [[16, top], [95, top], [95, bottom], [16, bottom]])


def test_ctpn_chains_tensorflows_anchors(read):
    offsets, scores = np.zeros((1, 8, 8, 10, 4)), np.zeros((1, 8, 8, 10, 2))
    scores[0, 3, 2:6, 3, 1] = 0.95  # the anchor of 33 rows, which is from -9 to 24 in its cell
    offsets[0, 3, 2:6, 3] = [9, 0.25, 9, np.log(0.5)]
    outputs = dict(a=offsets.reshape(1, 8, 8, 40), b=scores.reshape(1, 8, 8, 20))
    [line] = read("ctpnpostprocess", {}, "textobjectpostprocessor", **outputs)
    expected = [[32, 56], [96, 56], [96, 73], [32, 73]] * SCALE
    np.testing.assert_allclose(corners(line), expected, atol=1e-3)


# OpenPose's limbs, in the order of their fields.
LIMBS = [(1, 8), (8, 9), (9, 10), (1, 11), (11, 12), (12, 13), (1, 2), (2, 3), (3, 4), (2, 16)]
LIMBS += [(1, 5), (5, 6), (6, 7), (5, 17), (1, 0), (0, 14), (0, 15), (14, 16), (15, 17)]
BODY = [(0, 4), (0, 8), (-3, 8), (-5, 12), (-5, 16), (3, 8), (5, 12), (5, 16), (-2, 17), (-2, 22)]
BODY += [(-2, 27), (2, 17), (2, 22), (2, 27), (-2, 2), (2, 2), (-4, 3), (4, 3)]


def test_openpose_gives_each_person_the_joints_that_their_limbs_join(read):
    people = [dict(enumerate(np.add(BODY, at))) for at in ([8.3, 1.2], [22.6, 0.9])]
    del people[1][4]
    cells = np.dstack(np.mgrid[:32, :32][::-1])
    maps = np.zeros((32, 32, 57))
    for person in people:
        for joint, at in person.items():
            maps[..., joint] += np.exp(-((cells - at) ** 2).sum(2) / 4)
        for field, (start, end) in enumerate(LIMBS):
            if end in person:
                line = np.zeros((32, 32), np.uint8)
                cv2.line(
                    line, *(person[i].round().astype(int).tolist() for i in (start, end)), 1, 2
                )
                along = person[end] - person[start]
                maps[line > 0, 19 + 2 * field : 21 + 2 * field] = along / np.hypot(*along)
    maps[30, 30, 7] = 1  # nobody's
    found = read("openposepostprocess", {}, "keypointpostprocessor", a=maps[None])
    found.sort(key=lambda pose: pose["keyPointVec"][0]["x"])
    for pose, person in zip(found, people, strict=True):
        assert [point["name"] for point in pose["keyPointVec"]] == list(person)
        points = [(point["x"], point["y"]) for point in pose["keyPointVec"]]
        np.testing.assert_allclose(points / SCALE / 4 - 0.5, list(person.values()), atol=0.1)


def test_higherhrnet_groups_joints_by_their_tags(read):
    rng = np.random.default_rng(1)
    people = [rng.uniform([left, 4], [left + 40, 124], (17, 2)) for left in (8, 80)]
    heights = np.float32([[0.9] * 17, [0.5] * 15 + [0.05, 0]])  # one is faint, and one unseen

    def heat(side):
        centers = (np.dstack(np.mgrid[:side, :side][::-1]) + 0.5) * SIDE / side
        gaps = ((centers - np.array(people)[:, :, None, None]) ** 2).sum(-1)
        return (heights[..., None, None] * np.exp(-gaps / 64)).max(0)

    tags = np.broadcast_to(np.where(np.arange(32) < 16, 2.0, -3.0), (17, 32, 32))
    outputs = dict(
        a=np.r_[heat(32), tags + rng.normal(0, 0.05, tags.shape)][None], b=heat(64)[None]
    )
    found = read("higherhrnetpostprocess", {}, "keypointpostprocessor", **outputs)
    for pose, person, count in zip(found, people, (17, 16), strict=True):
        assert [point["name"] for point in pose["keyPointVec"]] == list(range(count))
        points = [(point["x"], point["y"]) for point in pose["keyPointVec"]]
        np.testing.assert_allclose(points / SCALE, person[:count], atol=1)
    assert [pose["score"] for pose in found] == pytest.approx([0.9, 0.5 * 15 / 17], rel=0.1)
