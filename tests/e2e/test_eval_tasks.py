"""`fovea eval --task`, against pycocotools, TrackEval and OpenCV."""

import contextlib
import io
import json

import cv2
import numpy as np
import pytest
from command import PROBES, fovea, run_steps, write_pipeline
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from toy import constant_model, patch_finder, patches

from scenes import Seen, replay, write_script
from scoring import FIGURES
from support import DATA, needs_data

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

SIZES = [(150, 130), (97, 260), (320, 240), (60, 50)]
DECODE = {"decode": "images"}
OF_KEYPOINTS = ["ap", "ap50", "ap75", "ap_medium", "ap_large"]
OF_KEYPOINTS += ["ar", "ar50", "ar75", "ar_medium", "ar_large"]


def evaluate(folder, dataset, task, *options, **keys):
    arguments = ["test.pipeline", dataset, "--task", task, "--json", *options]
    return fovea("eval", *arguments, cwd=folder, **keys)


def detect(folder, rng, count, extras, output, **others):
    """What a model that always gives the same objects finds in pictures of several sizes."""
    (folder / "images").mkdir()
    for number, (width, height) in enumerate(SIZES):
        cv2.imwrite(str(folder / f"images/{number}.png"), np.zeros((height, width), np.uint8))
    boxes = rng.uniform([12, 12, 8, 8], [52, 52, 40, 40], (count, 4))
    table = np.hstack([boxes, rng.uniform(0.02, 1, (count, 2)), extras(boxes)])
    out = np.pad(table, ((0, 84 - count), (0, 0))).T[None]
    model = constant_model(folder / "m.onnx", 64, out=out, **others)
    infer = {"model": model, "output": {"decoder": "yolov8", "labels": ["a", "b"], **output}}
    steps = [DECODE, {"infer": infer}, {"boxes": {"min_score": 0.01, "iou": 0.9}}, "write_json"]
    results = run_steps(folder, steps).results
    return [(result["frame"], item) for result in results for item in result["objects"]]


def entry(number, item, **fields):
    x0, y0, x1, y1 = item["box"]
    return {
        "image_id": number,
        "category_id": item["class"] + 1,
        "bbox": [x0, y0, x1 - x0, y1 - y0],
        **fields,
    }


def write_labels(folder, annotations):
    labels = {
        "info": {},
        "images": [
            {"id": i, "file_name": f"{i}.png", "width": w, "height": h}
            for i, (w, h) in enumerate(SIZES)
        ],
        "categories": [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}],
        "annotations": [{"id": i + 1, "iscrowd": 0} | item for i, item in enumerate(annotations)],
    }
    (folder / "labels.json").write_text(json.dumps(labels))
    return folder / "labels.json"


def assert_as_pycocotools(ours, labels, found, kind):
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(labels)
        evaluation = COCOeval(truth, truth.loadRes(found), kind)
        evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
    keys = OF_KEYPOINTS if kind == "keypoints" else FIGURES
    theirs = [
        pytest.approx(100 * value, abs=1e-4) if value >= 0 else None for value in evaluation.stats
    ]
    assert [ours[key] for key in keys] == theirs and 3 < ours["ap"] < 90


def masks_found(folder, rng):
    prototypes = cv2.resize(rng.normal(size=(5, 5, 4)), (16, 16)).transpose(2, 0, 1)[None]
    return detect(
        folder, rng, 20, lambda _: rng.normal(size=(20, 4)), {"masks": 4}, planes=prototypes
    )


def polygons_near(mask, rng):
    contours = cv2.findContours(mask.copy(), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    rough = [cv2.approxPolyDP(contour, 1, True).ravel() for contour in contours]
    return [
        (points + rng.normal(0.5, 1.5, len(points))).round(2).tolist()
        for points in rough
        if len(points) > 4
    ]


def test_masks_score_as_in_pycocotools(tmp_path):
    rng = np.random.default_rng(0)
    found, truths = masks_found(tmp_path, rng), []
    for index, (number, item) in enumerate(found):
        mask = np.asfortranarray(np.roll(rle.decode(item["mask"]), rng.integers(3), 1))
        changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=0, append=2))
        forms = [
            polygons_near(mask, rng),
            polygons_near(mask, rng),
            {"size": mask.shape, "counts": rle.encode(mask)["counts"].decode()},
            {"size": mask.shape, "counts": np.diff(changes, prepend=0).tolist()},
        ]
        if forms[0] and forms[1] and index % 5:
            fields = {
                "segmentation": forms[index % 4],
                "area": int(mask.sum()),
                "iscrowd": int(index % 12 == 3),
            }
            truths.append(entry(number, item, **fields))
    labels = write_labels(tmp_path, truths)
    [ours] = evaluate(tmp_path, labels, "masks").results
    results = [entry(n, item, score=item["score"], segmentation=item["mask"]) for n, item in found]
    assert_as_pycocotools(ours, labels, results, "segm")

    truths[-1]["segmentation"] = {"size": SIZES[-1][::-1], "counts": "12"}
    errors = evaluate(tmp_path, write_labels(tmp_path, truths), "masks", expect=2).err
    assert f"annotations[{len(truths) - 1}] needs a 'segmentation' whose 'counts' add up" in errors
    del truths[-1]["segmentation"]
    errors = evaluate(tmp_path, write_labels(tmp_path, truths), "masks", expect=2).err
    assert "have no polygon or mask, such as one in" in errors and "3.png" in errors


def poses_found(folder, rng):
    def keypoints(boxes):
        places = boxes[:, None, :2] + boxes[:, None, 2:] * rng.uniform(
            -0.5, 0.5, (len(boxes), 17, 2)
        )
        return np.dstack([places, np.ones((len(boxes), 17))]).reshape(len(boxes), -1)

    return detect(folder, rng, 50, keypoints, {"keypoints": 17})


def test_keypoints_score_as_in_pycocotools(tmp_path):
    rng = np.random.default_rng(1)
    found, truths = poses_found(tmp_path, rng), []
    for index, (number, item) in enumerate(found[::3]):
        area = np.prod(entry(number, item)["bbox"][2:]) / 2
        points = np.array(item["keypoints"]) + rng.normal(
            0, area**0.5 * rng.uniform(0, 0.1), (17, 3)
        )
        points[:, 2] = rng.integers(0, 3, 17) * (index % 9 != 0)
        fields = {
            "area": area,
            "num_keypoints": int((points[:, 2] > 0).sum()),
            "iscrowd": int(index % 18 == 0),
        }
        truths.append(entry(number, item, keypoints=points.ravel().tolist(), **fields))
    labels = write_labels(tmp_path, truths)
    [ours] = evaluate(tmp_path, labels, "keypoints").results
    results = [
        entry(n, item, score=item["score"], keypoints=np.ravel(item["keypoints"]).tolist())
        for n, item in found
    ]
    assert_as_pycocotools(ours, labels, results, "keypoints")
    assert (
        evaluate(tmp_path, labels, "keypoints", "--sigmas=0.01").results[0]["ap"] < ours["ap"] / 2
    )
    assert "has its polygon or mask" in evaluate(tmp_path, labels, "masks", expect=2).err
    for truth in truths:
        truth["keypoints"] = truth["keypoints"][:15]
    errors = evaluate(tmp_path, write_labels(tmp_path, truths), "keypoints", expect=1).err
    assert "has 5 keypoints, but one that was found" in errors


def write_yolo(folder, rows, more=""):
    (folder / "labels").mkdir()
    for number in range(len(SIZES)):
        lines = [" ".join(map(str, row)) + "\n" for picture, *row in rows if picture == number]
        (folder / f"labels/{number}.txt").write_text("".join(lines))
    (folder / "data.yaml").write_text("val: images\nnames: [a, b]\n" + more)
    return "data.yaml"


def test_yolo_pose_rows_are_read(tmp_path):
    rows = []
    for number, item in poses_found(tmp_path, np.random.default_rng(2)):
        points = np.array(item["keypoints"]) / [*SIZES[number], 1]
        points[3] = 0
        if item["score"] > 0.8:
            rows.append([number, item["class"], 0.5, 0.5, 0.3, 0.3, *points.ravel()])
    [ours] = evaluate(
        tmp_path, write_yolo(tmp_path, rows, "kpt_shape: [17, 3]"), "keypoints"
    ).results
    assert (ours["boxes"], ours["ap"]) == (len(rows), 100)


def test_oriented_boxes_are_matched_by_their_polygons(tmp_path):
    rng = np.random.default_rng(3)
    found = detect(tmp_path, rng, 2, lambda _: [[0.6], [0.9]], {"oriented": True})
    rows = []
    for number, item in found:
        corners = np.array(item["corners"])
        moved = corners + (corners[1] - corners[0]) * 0.16  # so they overlap by 0.84 / 1.16 = 0.72
        rows.append([number, item["class"], *(moved / SIZES[number]).ravel()])
    [ours] = evaluate(tmp_path, write_yolo(tmp_path, rows), "oriented-boxes").results
    assert (ours["ap50"], ours["ap75"], ours["ap"]) == (100, 0, 50)
    assert "has a mask" in evaluate(tmp_path, "data.yaml", "masks", expect=1).err


def test_a_class_map_scores_by_its_pixels(tmp_path):
    rng = np.random.default_rng(4)
    found = masks_found(tmp_path, rng)
    shapes = [(n, item, polygons_near(rle.decode(item["mask"]), rng)) for n, item in found[::2]]
    truths = [
        entry(n, item, segmentation=shape, area=item["mask"]["area"])
        for n, item, shape in shapes
        if shape
    ]
    coco = COCO(write_labels(tmp_path, truths))
    scores = rng.random((1, 3, 7, 7))
    infer = {
        "model": constant_model(tmp_path / "map.onnx", 64, out=scores),
        "output": {"labels": ["void", "A", "bee"]},
    }
    steps = [{"decode": "${input}"}, {"infer": infer}, "segment"]
    write_pipeline(tmp_path, steps, params={"input": None})
    assert "'input' has no value" in fovea("run", "test.pipeline", cwd=tmp_path, expect=2).err
    table = np.zeros((3, 3))
    for number, (width, height) in enumerate(SIZES):
        truth = np.zeros((height, width), int)
        for item in sorted(coco.imgToAnns[number], key=lambda item: -item["area"]):
            truth[coco.annToMask(item) > 0] = item["category_id"]
        rows, columns = (((np.arange(side) + 0.5) * 7 / side).astype(int) for side in truth.shape)
        np.add.at(table, (truth, scores[0].argmax(0)[rows][:, columns]), 1)
    ious = 100 * table.diagonal() / (table.sum(0) + table.sum(1) - table.diagonal())
    [ours] = evaluate(tmp_path, "labels.json", "segments", "--match=bee=b").results
    expected = dict(zip(["background", "a", "b"], ious, strict=True))
    assert {row["name"]: row["iou"] for row in ours["classes"]} == pytest.approx(expected, abs=1e-4)
    assert ours["miou"] == pytest.approx(ious.mean(), abs=1e-4)
    assert "no class 'bee'" in evaluate(tmp_path, "labels.json", "segments").err


def walk(folder, rng, frames):
    """People who cross, come and go, a detector that errs, and MOT17's labels of them."""
    starts, speeds = rng.uniform(100, 300, (9, 2)), rng.normal(0, 4, (9, 2))
    rows, seen = [], [[] for _ in range(frames)]
    for number, (start, speed) in enumerate(zip(starts, speeds, strict=True)):
        kind, counts = {0: (7, 0), 1: (3, 0), 2: (1, 0)}.get(number, (1, 1))
        for frame in range(rng.integers(2, 12), frames - rng.integers(2, 12)):
            x, y = start + speed * frame
            rows.append(f"{frame + 1},{number * 3},{x:.1f},{y:.1f},40,90,{counts},{kind},1\r\n")
            if rng.random() < 0.8 and frame % 25 > 1:
                seen[frame].append(
                    Seen(tuple(np.array([x, y, x + 40, y + 90]) + rng.normal(0, 5, 4)))
                )
    for objects in seen:
        objects.append(Seen((500, 400, 600, 450), "car"))
    (folder / "gt").mkdir(parents=True)
    (folder / "gt/gt.txt").write_text("".join(rows))
    write_script(folder / "video.mp4", seen, 25)
    return seen


def test_tracks_score_as_in_trackeval(tmp_path):
    import trackeval

    rng, lengths, tracker = np.random.default_rng(5), {"one": 70, "two": 50}, "track"
    (tmp_path / "ours/data").mkdir(parents=True)
    for name, frames in lengths.items():
        lines = [
            f"{result['frame'] + 1},{item['track']},{x0},{y0},{x1 - x0},{y1 - y0},1,-1,-1,-1\n"
            for result in replay(tmp_path, walk(tmp_path / "set" / name, rng, frames), [tracker])
            for item in result.get("objects", [])
            if "track" in item and item["label"] == "person"
            for x0, y0, x1, y1 in [item["box"]]
        ]
        (tmp_path / f"ours/data/{name}.txt").write_text("".join(lines))
    write_pipeline(tmp_path, [{"replay": {"path": "scene.txt"}}, tracker], plugins=[PROBES])
    [ours] = evaluate(tmp_path, "set", "tracks").results

    settings = {
        "GT_FOLDER": tmp_path / "set",
        "TRACKERS_FOLDER": tmp_path,
        "TRACKERS_TO_EVAL": ["ours"],
    }
    settings |= {"BENCHMARK": "MOT17", "SEQ_INFO": lengths, "SKIP_SPLIT_FOL": True}
    dataset = trackeval.datasets.MotChallenge2DBox(settings)
    data = [
        dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("ours", name), "pedestrian")
        for name in lengths
    ]
    theirs = [{}, {}, {}]
    for metric in (
        trackeval.metrics.HOTA(),
        trackeval.metrics.CLEAR(),
        trackeval.metrics.Identity(),
    ):
        each = [metric.eval_sequence(sequence) for sequence in data]
        for figures, more in zip(
            theirs, [*each, metric.combine_sequences(dict(enumerate(each)))], strict=True
        ):
            figures |= more
    for line, figures in zip([*ours["sequences"], ours], theirs, strict=True):
        for key in ("HOTA", "DetA", "AssA", "LocA", "MOTA", "MOTP", "IDF1"):
            assert line[key.lower()] == pytest.approx(100 * np.mean(figures[key]), abs=1e-4), key
        assert line["switches"] == figures["IDSW"]
    assert ours["switches"] > 0 and 10 < ours["hota"] < 90

    table = fovea("eval", "test.pipeline", "set/one", "--task=tracks", cwd=tmp_path).out
    assert f"{ours['sequences'][0]['hota']:.2f}" in table
    with (tmp_path / "set/two/gt/gt.txt").open("a") as file:
        file.write("60,1,5,5,9,9,1,1,1\n")
    assert (
        "10 failed or never came" in evaluate(tmp_path, "set/two/gt/gt.txt", "tracks", expect=1).err
    )
    (tmp_path / "set/two/gt/gt.txt").write_text("1,1,5,5,9,9\n1,-1,5,5,9,9\n")
    assert "gt.txt:2: error: a track's id" in evaluate(tmp_path, "set", "tracks", expect=2).err


def test_a_sequences_pictures_come_at_its_frame_rate(tmp_path):
    (tmp_path / "walk/img1").mkdir(parents=True)
    for n in range(1, 13):
        image = patches(128, 128, red=(4 * n, 8, 4 * n + 32, 70))
        cv2.imwrite(str(tmp_path / f"walk/img1/{n:06}.png"), image)
    (tmp_path / "walk/gt.txt").write_text("".join(f"{n},1,{4 * n},8,32,62\n" for n in range(1, 13)))
    (tmp_path / "walk/seqinfo.ini").write_text("[Sequence]\r\nname=walk\r\nframeRate=2\r\n")
    # At 2 a second, this period leaves out no frame.
    steps = [DECODE, {"every": {"period": 0.4}}, {"infer": patch_finder(tmp_path)}, "boxes"]
    write_pipeline(tmp_path, [*steps, "track"])
    [slow] = evaluate(tmp_path, "walk", "tracks").results
    (tmp_path / "walk/seqinfo.ini").write_text("[Sequence]\nframeRate=100\n")
    [fast] = evaluate(tmp_path, "walk", "tracks").results
    assert slow["hota"] > 80 and fast["hota"] < 60


@needs_data
def test_a_real_top_down_model_gives_its_reference_figure(tmp_path):
    """That of the same weights under ONNX Runtime, OpenCV and pycocotools; here with no card."""
    labels = DATA / "keypoints/labels.json"
    infer = {"model": DATA / "models/ultralight_simplepose.onnx", "objects": "person"}
    steps = [{"read_coco": labels}, {"infer": infer}, {"keypoints": {"rescore": True}}]
    write_pipeline(tmp_path, [DECODE, *steps])
    [ours] = evaluate(tmp_path, labels, "keypoints").results
    assert ours["ap"] == pytest.approx(42.67, abs=0.5)
