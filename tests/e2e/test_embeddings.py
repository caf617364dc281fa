"""`embed` and `match`, on a model whose embedding is a picture's mean colour."""

import csv
import json

import cv2
import numpy as np
import pytest
from command import run_steps
from onnx import helper
from toy import constant_model, patch_finder, patches, save_model

from support import DATA, needs_data

COLOURS = {"model": "colours.onnx"}
CROPS = [
    {"decode": "scene.png"},
    {"infer": "patches.card"},
    "boxes",
    {"infer": {"name": "crops", "objects": "*", "margin": -0.2} | COLOURS},
]


def swatch(path, rgb):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.full((8, 8, 3), rgb[::-1], np.uint8))


@pytest.fixture
def folder(tmp_path):
    mean = helper.make_node("GlobalAveragePool", ["image"], ["mean"])
    save_model(
        tmp_path / "colours.onnx", [mean], {"image": ["n", 3, 8, 8]}, {"mean": ["n", 3, 1, 1]}
    )
    patch_finder(tmp_path)
    scene = patches(128, 128, red=(0, 0, 40, 40), green=(50, 0, 90, 40), blue=(0, 60, 40, 100))
    cv2.imwrite(str(tmp_path / "scene.png"), scene)
    return tmp_path


def test_a_frame_gets_its_vector_at_unit_length(folder):
    swatch(folder / "a.png", (30, 40, 120))
    [result] = run_steps(
        folder, [{"decode": "a.png"}, {"infer": COLOURS}, "embed", "write_json"]
    ).results
    assert result["embeddings"] == {"colours": pytest.approx(np.divide([3, 4, 12], 13), abs=1e-5)}


def test_each_object_gets_its_own_in_json_csv_and_coco(folder):
    [result] = run_steps(
        folder, [*CROPS, "embed", {"write_csv": "a.csv"}, {"write_coco": "a.json"}, "write_json"]
    ).results
    vectors = {"red": [1, 0, 0], "green": [0, 1, 0], "blue": [0, 0, 1]}
    assert {o["label"]: o["embeddings"]["colours"] for o in result["objects"]} == vectors
    rows = csv.DictReader((folder / "a.csv").read_text().splitlines())
    assert {
        r["label"]: json.loads(r["attributes"])["embeddings"]["colours"] for r in rows
    } == vectors
    annotations = json.loads((folder / "a.json").read_text())["annotations"]
    assert [a["embeddings"]["colours"] for a in annotations] == list(vectors.values())


@pytest.mark.parametrize("gallery", ["known [1]", "./known [1]/"])
def test_objects_are_named_after_files_and_subfolders_or_are_unknown(folder, gallery):
    swatch(folder / "known [1]/Dr. Rød.png", (200, 0, 0))
    swatch(folder / "known [1]/olive/a.png", (90, 120, 0))
    swatch(folder / "known [1]/olive/old/b.png", (120, 90, 0))
    (folder / "known [1]/notes.txt").write_text("not a picture")
    steps = [
        *CROPS,
        {"embed": {"write": False}},
        {"match": {"gallery": gallery, "min_score": 0.5} | COLOURS},
    ]
    [result] = run_steps(folder, [*steps, "write_json"]).results
    assert {o["label"]: o.get("attributes") for o in result["objects"]} == {
        "red": {"identity": {"label": "Dr. Rød", "score": 1}},
        "green": {"identity": {"label": "olive", "score": 0.8}},
        "blue": {"identity": {"label": "unknown", "score": 0}},
    }
    assert "embeddings" not in json.dumps(result)


def test_the_gallery_is_fed_as_infer_feeds_the_same_file(folder):
    swatch(folder / "known/a.png", (200, 100, 0))
    steps = [{"decode": "known/a.png"}, {"infer": COLOURS | {"input": {"mean": 128}}}, "embed"]
    steps += [{"match": {"gallery": "known", "min_score": 0.99} | COLOURS}, "write_json"]
    [result] = run_steps(folder, steps).results
    assert [(found["label"], found["score"]) for found in result["classes"]] == [("a", 1)]


@pytest.mark.parametrize(
    ("file", "message"),
    [("known", "is not a folder"), ("known/a.txt", "has no pictures"), ("known/a.jpg", "a.jpg in")],
)
def test_a_gallery_that_cannot_be_read_is_named(folder, file, message):
    (folder / file).parent.mkdir(exist_ok=True)
    (folder / file).touch()
    steps = [
        *CROPS,
        "embed",
        {"match": {"gallery": "known", "min_score": 0.5} | COLOURS},
        "write_json",
    ]
    assert message in run_steps(folder, steps, expect=1).err


@pytest.mark.parametrize(
    ("output", "message"), [(np.ones((1, 4, 2, 2)), "not one vector"), ([[1, np.nan]], "NaN")]
)
def test_what_is_no_embedding_is_refused(folder, output, message):
    constant_model(folder / "other.onnx", 8, out=output)
    steps = [{"decode": "scene.png"}, {"infer": "other.onnx"}, "embed", "write_json"]
    assert message in run_steps(folder, steps, expect=1).err


@needs_data
def test_people_are_told_apart_as_by_onnx_runtime_and_opencv(tmp_path):
    """Each crop queries the others; those two give a rank-1 of 98.3 and an mAP of 92.7."""
    model = DATA / "models" / "person-reidentification-retail-0288.onnx"
    infer = {"infer": {"model": model, "input": {"color": "bgr"}}}
    results = run_steps(tmp_path, [{"decode": DATA / "reid"}, infer, "embed", "write_json"]).results
    vectors = np.array([r["embeddings"][model.stem] for r in results])
    names = np.array([r["source"].split("/")[-1][:2] for r in results])
    hits = names[np.argsort(-vectors @ vectors.T)[:, 1:]] == names[:, None]
    precision = hits.cumsum(1) / np.arange(1, len(names))
    scores = 100 * hits[:, 0].mean(), 100 * ((precision * hits).sum(1) / hits.sum(1)).mean()
    assert scores == pytest.approx((98.3, 92.7), abs=0.5)
