"""`fovea eval`, against pycocotools and against scores that can be worked out by hand."""

import json
import shutil
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from command import PROBES, fovea, write_pipeline
from toy import constant_model, patch_finder, patches

from scoring import largest_gap
from support import DATA, needs_data

NAMES = ["red", "green", "blue"]
WIDTH = HEIGHT = 128
SCENES = [
    {"red": (8, 8, 56, 40), "green": (64, 64, 120, 112)},
    {"blue": (16, 72, 48, 120), "red": (72, 8, 120, 56)},
    {"green": (8, 8, 40, 40), "blue": (80, 80, 112, 120)},
    {},
]


def draw_scenes(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for i, scene in enumerate(SCENES):
        cv2.imwrite(str(folder / f"{i}.png"), patches(WIDTH, HEIGHT, **scene))


def coco_labels(names=NAMES):
    boxes = [(i, name, box) for i, scene in enumerate(SCENES) for name, box in scene.items()]
    return {
        "images": [
            {"id": i, "file_name": f"{i}.png", "width": WIDTH, "height": HEIGHT}
            for i in range(len(SCENES))
        ],
        "categories": [{"id": 7 - i, "name": name} for i, name in enumerate(names)],
        "annotations": [
            {"image_id": i, "category_id": 7 - NAMES.index(name), "bbox": [x, y, x1 - x, y1 - y]}
            for i, name, (x, y, x1, y1) in boxes
        ],
    }


def write_yolo_labels(folder, outlines=False):
    """With the classes numbered against the model's order, and as Notepad saves them."""
    folder.mkdir(parents=True, exist_ok=True)
    for i, scene in enumerate(SCENES[:-1]):
        lines = []
        for name, box in scene.items():
            x0, y0, x1, y1 = np.array(box) / WIDTH
            centred = [(x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0]
            row = [2 - NAMES.index(name), *([x0, y0, x1, y0, x0, y1] if outlines else centred)]
            lines.append(" ".join(map(str, row)) + "\r\n\r\n")
        (folder / f"{i}.txt").write_text("".join(lines), encoding="utf-8-sig")


@pytest.fixture
def scenes(tmp_path, monkeypatch):
    """A detector that is right about every picture of set/, but whose threshold hides blue."""
    monkeypatch.chdir(tmp_path)
    draw_scenes(tmp_path / "set" / "images")
    (tmp_path / "set" / "labels.json").write_text(json.dumps(coco_labels()))
    return [
        {"decode": {"uri": "${input}"}},
        {"infer": {"model": patch_finder(tmp_path)}},
        {"boxes": {"min_score": 0.75}},
    ]


def evaluate(folder, steps, *arguments, dataset="set", **options):
    path = write_pipeline(folder, steps, params={"input": None}, plugins=[PROBES])
    return fovea("eval", path, dataset, *arguments, **options)


def by_class(line):
    return {row["name"]: round(row["ap"], 2) for row in line["classes"]}


@pytest.mark.parametrize("seed", [1, 2])
def test_every_figure_is_pycocotools_with_crowds_ties_and_too_many_boxes(tmp_path, seed):
    random = np.random.default_rng(seed)
    count = 260
    corners = random.uniform(0, 0.6, (count, 2))
    boxes = np.hstack([corners, corners + random.uniform(0.03, 0.4, (count, 2))])
    classes = random.choice(4, count, p=[0.5, 0.3, 0.1, 0.1])
    scores = np.eye(4)[classes] * random.integers(2, 60, (count, 1)) / 64
    model = constant_model(tmp_path / "m.onnx", 32, scores=[scores], boxes=[boxes])
    images, annotations = [], []
    for number in random.permutation(12).tolist():
        size = random.integers(60, 500, 2)
        name = f"{random.integers(10**9)}.png"
        cv2.imwrite(str(tmp_path / name), np.zeros(size[::-1], np.uint8))
        images.append({"id": number, "file_name": name})
        for index in random.choice(count, random.integers(0, 30)):
            x, y, x1, y1 = boxes[index] * np.tile(size, 2)
            box = np.array([x, y, x1 - x, y1 - y]) * random.uniform(0.93, 1.07, 4)
            crowd = random.random() < 0.15
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": 10 + int(classes[index]) % 3,
                    "bbox": (box * [1, 1, 1 + crowd, 1 + crowd]).tolist(),
                    "area": box[2] * box[3] * random.uniform(0.5, 1),
                    "iscrowd": int(crowd),
                }
            )
    categories = [{"id": 10 + i, "name": name} for i, name in enumerate("abcd")]
    labels = tmp_path / "labels.json"
    whole = {"info": {}, "images": images, "categories": categories, "annotations": annotations}
    labels.write_text(json.dumps(whole))
    infer = {"model": model, "output": {"decoder": "corners", "labels": list("abcd")}}
    steps = [{"decode": {"uri": "."}}, {"infer": infer}, {"boxes": {"iou": 1}}, "write_json"]
    path = write_pipeline(tmp_path, steps)

    [ours] = fovea("eval", path, labels, "--json").results
    assert 1 < ours["ap"] < 99
    results = fovea("run", path, "--set", "boxes.min_score=0.01").results
    assert largest_gap(ours, results, labels) < 1e-4


@needs_data
def test_a_bundled_pipeline_scores_as_in_pycocotools_on_real_pictures(tmp_path):
    labels = json.loads((DATA / "masks" / "labels.json").read_text())
    labels["images"] = labels["images"][:6]
    kept = {image["id"] for image in labels["images"]}
    labels["annotations"] = [box for box in labels["annotations"] if box["image_id"] in kept]
    path = tmp_path / "few.json"
    path.write_text(json.dumps(labels))
    for image in labels["images"]:
        shutil.copy(DATA / "masks" / "images" / image["file_name"], tmp_path)
    models = {"FOVEA_MODEL_PATH": DATA / "models"}
    images = DATA / "masks" / "images"
    [ours] = fovea("eval", "mask", path, "--images", images, "--json", env=models).results
    results = fovea("run", "mask", tmp_path, "--set", "min_score=0.01", env=models).results
    assert ours["ap"] > 10 and largest_gap(ours, results, path) < 1e-4


def test_swapped_colours_show_as_a_loss_beside_the_first_and_in_the_plot(tmp_path, scenes):
    arguments = ["--versus", "infer.input.color=bgr", "--versus", "--set", "boxes.name=<&>"]
    table = evaluate(tmp_path, scenes, *arguments, "--plot", "plots/pr.svg").out
    rows = [line.split() for line in table.splitlines()]
    assert ["AP", "100.00", "33.33", "-66.67", "100.00", "+0.00"] in rows
    assert ["red", "2", "100.00", "0.00", "-100.00", "100.00", "+0.00"] in rows
    svg = ElementTree.parse("plots/pr.svg").getroot()
    assert "boxes.name=<&>" in svg.itertext()
    heights = [
        {float(point.split(",")[1]) for point in curve.get("points").split()}
        for curve in svg.findall("{*}polyline")
    ]
    assert heights == [{44}, {round(44 + 400 * 2 / 3, 1)}, {44}]


def test_thresholds_are_lowered_unless_they_are_to_be_kept(tmp_path, scenes):
    [kept] = evaluate(tmp_path, scenes, "--json", "--keep-thresholds").results
    assert by_class(kept) == {"red": 100, "green": 100, "blue": 0}


def test_nothing_is_written_and_steps_for_video_are_left_out(tmp_path, scenes):
    (tmp_path / "old.jsonl").write_text("precious")
    steps = [scenes[0], {"every": 2}, *scenes[1:], "track", {"write_json": {"path": "old.jsonl"}}]
    steps += [{"infer": {"model": "./patches.card", "objects": ["red"], "once": "track"}}]
    steps += [{"gst": {"launch": "jpegenc ! filesink location=a.jpg"}}, "output"]
    outcome = evaluate(tmp_path, steps, "--json", env={"TMPDIR": tmp_path})
    assert outcome.results[0]["ap"] == 100 and "'track' is left out" in outcome.err
    assert (tmp_path / "old.jsonl").read_text() == "precious"
    assert not list(tmp_path.glob("a.jpg")) + list(tmp_path.glob("fovea-*"))


def test_a_users_own_source_and_steps_are_treated_as_built_in_ones(tmp_path, scenes):
    steps = [{"gallery": {"picture": "${input}"}}, "alternate", *scenes[1:], "scribe"]
    outcome = evaluate(tmp_path, steps, "--json")
    assert outcome.results[0]["ap"] == 100 and "'alternate' is left out" in outcome.err
    assert not (tmp_path / "scribe.txt").exists()


def test_the_threshold_of_a_users_reader_of_tensors_is_lowered(tmp_path, scenes):
    steps = [*scenes[:2], "faint"]
    assert evaluate(tmp_path, steps, "--json").results[0]["found"] == len(SCENES)
    assert evaluate(tmp_path, steps, "--json", "--keep-thresholds").results[0]["found"] == 0


def test_a_source_that_takes_no_list_of_files_is_refused(tmp_path, scenes):
    outcome = evaluate(tmp_path, ["counter", *scenes[1:]], expect=2)
    assert "starts with 'counter', which cannot read a list of pictures" in outcome.err


def test_steps_that_share_a_plugin_are_edited_apart(tmp_path, scenes):
    steps = [scenes[0], {"gst": {"name": "a.b", "launch": "jpegenc ! filesink location=a.jpg"}}]
    steps += [*scenes[1:], {"gst": {"launch": "identity", "geometry": "same"}}]
    steps += [{"gst": {"launch": "tee name=t ! queue ! filesink location=b.raw t. ! queue"}}]
    assert evaluate(tmp_path, steps, "--json", "--step", "gst#1").results[0]["ap"] == 100
    assert not [*tmp_path.glob("a.jpg"), *tmp_path.glob("b.raw")]


def test_a_stream_for_an_application_with_branches_counts_each_object_once(tmp_path, scenes):
    steps = ["input", *scenes[1:], "equalize", {"gray": {"from": "boxes"}}]
    [line] = evaluate(tmp_path, steps, "--json").results
    assert (line["ap"], line["found"], line["boxes"]) == (100, 6, 6)


def test_a_pipeline_that_keeps_some_labels_is_judged_on_those(tmp_path, scenes):
    outcome = evaluate(tmp_path, scenes, "--json", "--set", "boxes.labels=[red, blue]")
    assert by_class(outcome.results[0]) == {"red": 100, "blue": 100}
    assert "only what the pipeline keeps" in outcome.err


def test_a_cascades_first_threshold_stays_as_deployed(tmp_path, scenes):
    steps = [*scenes[:2], {"boxes": {"name": "outer", "min_score": 0.75}}]
    steps += [{"infer": {"model": "./patches.card", "objects": ["red"]}}, "boxes"]
    outcome = evaluate(tmp_path, steps, "--json", "--step", "outer")
    assert by_class(outcome.results[0])["blue"] == 0 and "'outer' keeps its" in outcome.err


@pytest.mark.parametrize("fault", ["corrupt", "resized", "ended"])
def test_a_picture_that_fails_counts_as_missed_aloud(tmp_path, scenes, fault):
    picture = tmp_path / "set" / "images" / "2.png"
    if fault == "corrupt":
        picture.write_text("no picture")
    elif fault == "resized":
        cv2.imwrite(str(picture), patches(WIDTH, 2 * HEIGHT, **SCENES[2]))
    else:
        scenes.append({"act": {"action": "end", "at": 2}})
    outcome = evaluate(tmp_path, scenes, "--json", env={"FOVEA_THREADS": 1}, expect=1)
    [line] = outcome.results
    assert str(picture) in line["failed"] and f"{picture} counts as missed" in outcome.err
    if fault != "ended":
        half = round(100 * 51 / 101, 2)
        assert by_class(line) == {"red": 100, "green": half, "blue": half}


def test_a_missing_picture_is_refused_unless_it_is_to_be_skipped(tmp_path, scenes):
    (tmp_path / "set" / "images" / "1.png").unlink()
    assert "images/1.png; --skip-missing" in evaluate(tmp_path, scenes, expect=2).err
    [line] = evaluate(tmp_path, scenes, "--skip-missing", "--json").results
    assert (line["pictures"], line["boxes"], line["ap"]) == (3, 4, 100)


def test_classes_match_by_name_and_those_that_do_not_are_told(tmp_path, scenes):
    labels = tmp_path / "set" / "labels.json"
    labels.write_text(json.dumps(coco_labels(["RED", "vert", "blue"])))
    outcome = evaluate(tmp_path, scenes, "--json")
    assert by_class(outcome.results[0]) == {"RED": 100, "vert": 0, "blue": 100}
    assert "no label for 'vert'" in outcome.err and "labels: 'green'" in outcome.err
    assert evaluate(tmp_path, scenes, "--json", "--match", "green=vert").results[0]["ap"] == 100
    outcome = evaluate(tmp_path, scenes, "--classes", "vert", expect=1)
    assert "match none of the pipeline's labels" in outcome.err and not outcome.out


def test_coco_labels_as_other_tools_write_them(tmp_path, scenes):
    labels = coco_labels()
    for image in labels["images"]:
        image |= {"id": str(image["id"]), "file_name": "C:\\shots\\" + image["file_name"]}
    labels["annotations"][0]["bbox"] = list(map(str, labels["annotations"][0]["bbox"]))
    draw_scenes(tmp_path / "coco [1]" / "val2017")
    path = tmp_path / "coco [1]" / "annotations" / "instances_val2017.json"
    path.parent.mkdir()
    path.write_text(json.dumps(labels), encoding="utf-8-sig")
    path.with_name("captions_val2017.json").write_text("{}")
    assert evaluate(tmp_path, scenes, "--json", dataset="coco [1]").results[0]["ap"] == 100


BLOCK_MAP = (
    "path: /gone\nval: images/val # few\nnames: # 3\n  0: blue\n  2: red # r\n  1: 'green'\n"
)
FLOW_LIST = "names: ['blue', green,\n  \"red\"]\ntest:\nval: ../valid/images\nroboflow:\n  a: b\n"
BLOCK_LIST = "val:\n- val.txt\nnames:\n- blue\n\n- green\n- red\nnc: 3"


@pytest.mark.parametrize(
    ("pictures", "labels", "names", "text", "given"),
    [
        ("images/val", "labels/val", "data.yaml", BLOCK_MAP, "."),
        ("images/val", "labels/val", "data.yaml", BLOCK_MAP, "images/val"),
        ("images/val", "labels/val", "data.yaml", BLOCK_MAP.replace("s/val", "s\\val"), "."),
        ("valid/images", "valid/labels", "data.yaml", FLOW_LIST, "data.yaml"),
        ("images", "labels", "mine.yml", BLOCK_LIST, "mine.yml"),
        ("images", "labels", "classes.txt", "blue\ngreen\nred\n\n", "."),
        (".", ".", "obj.names", "blue\ngreen\nred", "."),
    ],
)
def test_yolos_layouts(tmp_path, scenes, pictures, labels, names, text, given):
    root = tmp_path / "yolo"
    draw_scenes(root / pictures)
    write_yolo_labels(root / labels, outlines=names == "classes.txt")
    (root / names).write_text(text, encoding="utf-8-sig", newline="\r\n")
    if names in ("classes.txt", "obj.names"):
        (tmp_path / "data.yaml").write_text("names: [of, another, set]")
    (root / "val.txt").write_text("".join(f"./images/{i}.png\n" for i in range(len(SCENES))))
    [line] = evaluate(tmp_path, scenes, "--json", dataset=root / given).results
    assert (line["pictures"], by_class(line)) == (4, dict.fromkeys(NAMES, 100))
    assert line["ap_small"] == line["ap_medium"] == 100 and line["ap_large"] is None


def test_yolo_labels_with_no_names_go_by_number(tmp_path, scenes):
    write_yolo_labels(tmp_path / "set" / "labels")
    outcome = evaluate(tmp_path, scenes, "--json")
    assert by_class(outcome.results[0]) == {"0": 0, "1": 100, "2": 0}
    assert "of the same numbers" in outcome.err
    assert f"the pictures are all those in {tmp_path / 'set'}" in outcome.err


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("labels/0.txt", "\n0 64 64 20 20", "0.txt:2: error: the box must be in fractions"),
        ("labels/0.txt", "0 0,5 0,5 0,1 0,1", "0.txt:1: error: this is not numbers"),
        ("labels/0.txt", "0 .5 .5 .1 .1 .9", "0.txt:1: error: write a class"),
        ("labels.json", '{"images": [\n}', "labels.json:2:1: error: this is not JSON"),
        ("labels.json", "[]", "has no list 'images'"),
        ("labels.json", json.dumps(coco_labels(NAMES[:2])), "annotations[2] needs a 'category_id'"),
    ],
    ids=range(6),
)
def test_bad_labels_are_refused_with_their_place(tmp_path, scenes, name, text, message):
    (tmp_path / "set" / name).parent.mkdir(exist_ok=True)
    (tmp_path / "set" / name).write_text(text)
    assert message in evaluate(tmp_path, scenes, expect=2).err


def test_the_plot_replaces_only_a_plot(tmp_path, scenes):
    (tmp_path / "logo.svg").write_text("<svg/>")
    assert "would be lost" in evaluate(tmp_path, scenes, "--plot", "logo.svg", expect=2).err
