"""One set of labels, as each labelling tool exports it."""

import json
from pathlib import Path

import pytest
from test_eval import NAMES, SCENES, WIDTH, by_class, coco_labels, draw_scenes, evaluate
from toy import patch_finder

PERFECT = dict.fromkeys(NAMES, 100)


@pytest.fixture
def score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    steps = [{"decode": {"uri": "${input}"}}, {"infer": {"model": patch_finder(tmp_path)}}, "boxes"]
    return lambda *more, **options: evaluate(tmp_path, steps, "--json", *more, **options)


def put(path, text):
    Path("set", path).parent.mkdir(parents=True, exist_ok=True)
    Path("set", path).write_text(text)


def put_rows(folder, row, head=""):
    for index, scene in enumerate(SCENES):
        rows = (" ".join(map(str, row(name, *box))) + "\n" for name, box in scene.items())
        put(f"{folder}/{index}.txt", head + "".join(rows))


def yolo(name, x0, y0, x1, y1):
    box = [(x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0]
    return [NAMES.index(name), *(number / WIDTH for number in box)]


def voc(scene, first=0, head=""):
    def element(name, x0, y0, x1, y1, more=""):
        box = f"<xmin>{x0}</xmin><ymin>{y0}</ymin><xmax>{x1}</xmax><ymax>{y1}.0</ymax>"
        return f"{more}<name>{name}</name><bndbox>{box}</bndbox>"

    part = f"<part>{element('hand', 1, 1, 3, 3)}</part>"
    objects = [element(n, x + first, y + first, *rest, part) for n, (x, y, *rest) in scene.items()]
    objects.append(element("red", 1, 120, 5, 125, "<difficult>1</difficult>"))
    body = "".join(f"\n<object>{each}</object>" for each in objects)
    return f'<?xml version="1.0"?>\n<annotation>{head}{body}</annotation>'


def cvat_ultralytics_with_tracks():
    draw_scenes(Path("set/images/train"))
    put_rows("labels/train", lambda *box: [*yolo(*box), 7])
    put("train.txt", "".join(f"data/images/train/{i}.png\n" for i in range(4)))
    put("data.yaml", f"names: {dict(enumerate(NAMES))}\npath: .\ntrain: train.txt\n")


def cvat_darknet():
    draw_scenes(Path("set/obj_train_data"))
    put_rows("obj_train_data", yolo)
    put("obj.names", "\n".join(NAMES))
    put("obj.data", "classes = 3\ntrain = data/train.txt\nnames = data/obj.names\n")
    put("train.txt", "".join(f"data/obj_train_data/{i}.png\n" for i in range(4)))


def cvat_coco_with_turned_boxes():
    draw_scenes(Path("set/images/default"))
    labels = coco_labels()
    for item in labels["annotations"]:
        x, y, width, height = item["bbox"]
        item["bbox"] = [x + (width - height) / 2, y + (height - width) / 2, height, width]
        item["attributes"] = {"occluded": False, "rotation": 90.0}
    put("annotations/instances_default.json", json.dumps(labels))


def label_studio_coco():
    draw_scenes(Path("set/images"))
    labels = coco_labels()
    for image in labels["images"]:
        image["file_name"] = f"/data/local-files/?d=shots%5C%3{image['id']}.png".replace("5C", "2F")
    put("result.json", json.dumps(labels))


def roboflow_darknet():
    for split in ("train", "valid"):
        draw_scenes(Path("set", split))
    put_rows("valid", yolo)
    put("valid/_darknet.labels", "\n".join(NAMES))


def roboflow_coco_of_one_part():
    draw_scenes(Path("set/train"))
    labels = coco_labels()
    labels["categories"].insert(0, {"id": 0, "name": "patches", "supercategory": "none"})
    put("train/_annotations.coco.json", json.dumps(labels))


def pose_rows(*visibility):
    def row(*box):
        numbers = yolo(*box)
        return numbers + [numbers[1] + 0.01, numbers[2], *visibility] * 4

    draw_scenes(Path("set/images"))
    put_rows("labels", row)
    put("classes.txt", "\n".join(NAMES))


def pose_with_visibilities():
    pose_rows(2)


def dota():
    draw_scenes(Path("set/images"))
    head = "imagesource:drawn\ngsd:null\n"
    put_rows("labelTxt", lambda n, x0, y0, x1, y1: [x0, y0, x1, y0, x1, y1, x0, y1, n, 0], head)


def voc_of_the_challenge():
    draw_scenes(Path("set/JPEGImages"))
    source = "<source><database>The VOC2012 Database</database></source>"
    for index, scene in enumerate(SCENES):
        put(f"Annotations/{index}.xml", voc(scene, 1, source))
    put("Annotations/of-training.xml", voc(SCENES[0]))
    put("ImageSets/Main/val.txt", "0\n1\n2\n3\n")


def voc_beside_renamed_pictures():
    draw_scenes(Path("set/valid"))
    for index, scene in enumerate(SCENES[:-1]):
        put(f"valid/a{index}.xml", voc(scene, head=f"<filename>C:\\a\\{index}.jpg</filename>"))


@pytest.mark.parametrize(
    "export",
    [
        cvat_ultralytics_with_tracks,
        cvat_darknet,
        cvat_coco_with_turned_boxes,
        label_studio_coco,
        roboflow_darknet,
        roboflow_coco_of_one_part,
        pose_with_visibilities,
        pose_rows,
        dota,
        voc_of_the_challenge,
        voc_beside_renamed_pictures,
    ],
)
def test_a_detector_that_is_right_scores_100(score, export):
    export()
    outcome = score()
    assert by_class(outcome.results[0]) == PERFECT
    assert ("kpt_shape: [4," in outcome.err) == ("pose" in export.__name__)


@pytest.mark.parametrize("export", [cvat_darknet, voc_beside_renamed_pictures])
def test_labels_whose_picture_is_gone_are_refused(score, export):
    export()
    next(Path("set").rglob("1.png")).unlink()
    assert "is not there, such as that of" in score(expect=2).err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<annotation>\n<object><name>a</name></object>", "a0.xml:2: error: an <object> needs"),
        ("<annotations></annotations>", "export the labels as Pascal VOC"),
    ],
    ids=range(2),
)
def test_bad_xml_is_refused_with_its_place(score, text, message):
    voc_beside_renamed_pictures()
    put("valid/a0.xml", text)
    assert message in score(expect=2).err
