"""write_csv and write_coco, read back by Python's csv and by pycocotools."""

import csv
import json

import cv2
import pytest
from command import PROBES, fovea, run_steps, write_pipeline
from pycocotools.coco import COCO
from toy import patch_finder, patches

LABELS = ("=1+1", 'a "b", 犬', "blue")


@pytest.fixture
def detect(tmp_path):
    (tmp_path / "in").mkdir()
    cv2.imwrite(
        str(tmp_path / "in" / "a.png"),
        patches(128, 128, red=(8, 16, 72, 96), green=(20, 20, 30, 40)),
    )
    cv2.imwrite(str(tmp_path / "in" / "b, empty.png"), patches(64, 32))
    (tmp_path / "in" / "c.png").write_text("not a picture")
    return [
        {"decode": {"uri": "in"}},
        {"infer": {"model": patch_finder(tmp_path, LABELS)}},
        "boxes",
    ]


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, strict=True))


def test_csv_has_a_row_for_each_object_and_for_empty_and_failed_pictures(tmp_path, detect):
    run_steps(tmp_path, [*detect, {"write_csv": "out.csv"}], expect=1)
    rows = rows_of(tmp_path / "out.csv")
    assert [(row["source"], row["status"], row["label"]) for row in rows] == [
        ("in/a.png", "found", "'=1+1"),
        ("in/a.png", "found", LABELS[1]),
        ("in/b, empty.png", "empty", ""),
        ("in/c.png", "failed", ""),
    ]
    assert [float(rows[0][key]) for key in ("score", "x0", "y0", "x1", "y1")] == [
        0.9,
        8,
        16,
        72,
        96,
    ]
    assert rows[3]["error"] and all(None not in (*row, *row.values()) for row in rows)


def test_append_keeps_earlier_runs_and_a_torn_line_to_itself(tmp_path, detect):
    table, lines = tmp_path / "out.csv", tmp_path / "out.jsonl"
    steps = [*detect, {"write_csv": {"path": "out.csv", "append": True}}]
    steps += [{"write_json": {"path": "out.jsonl", "append": True}}]
    run_steps(tmp_path, steps, expect=1)
    rows, results = rows_of(table), lines.read_text().splitlines()
    assert (len(rows), len(results)) == (4, 3)

    run_steps(tmp_path, steps, expect=1)
    # As a spreadsheet saves it, and then cut within a quoted cell.
    saved = table.read_text(encoding="utf-8-sig").replace("\n", "\r\n")
    table.write_bytes(f'{saved}main,"in/b, e'.encode())
    lines.write_text(lines.read_text() + '{"str')
    run_steps(tmp_path, steps, expect=1)
    torn = dict.fromkeys(rows[0]) | {"stream": "main", "source": "in/b, e"}
    assert rows_of(table) == [*rows, *rows, torn, *rows]
    assert lines.read_text().splitlines() == [*results, *results, '{"str', *results]

    table.write_text("other,columns\n")
    assert "cannot append to" in fovea("run", write_pipeline(tmp_path, steps), expect=1).err
    assert table.read_text() == "other,columns\n"


def test_csv_of_children_and_of_events(tmp_path, detect):
    crops = [
        {"infer": {"model": "./patches.card", "objects": LABELS[0]}},
        {"boxes": {"labels": [LABELS[1]]}},
    ]
    act = {"act": {"action": "event", "label": "bell", "at": 1}}
    writers = [
        {"write_csv": "objects.csv"},
        {"write_csv": {"path": "events.csv", "rows": "events"}},
    ]
    fovea(
        "run",
        write_pipeline(tmp_path, [*detect, *crops, act, *writers], plugins=[PROBES]),
        expect=1,
    )
    assert [(row["id"], row["parent"]) for row in rows_of(tmp_path / "objects.csv")[:3]] == [
        ("1", ""),
        ("2", "1"),
        ("3", ""),
    ]
    assert [(row["frame"], row["type"]) for row in rows_of(tmp_path / "events.csv")] == [
        ("1", "bell")
    ]


def counting(tmp_path, *writers):
    """Three seconds, with crossings at 1.2 and 1.8, and a bell on every frame."""
    skips = [{"act": {"action": "skip", "at": at}} for at in (0, 6, 24)]
    crossings = {"act": {"action": "event", "label": "cross", "every": 6}}
    steps = [{"counter": {"frames": 30}}, {"act": {"action": "event", "label": "bell"}}]
    steps += [*skips, crossings, {"count": {"period": 1}}, *writers]
    fovea("run", write_pipeline(tmp_path, steps, plugins=[PROBES]))


@pytest.mark.parametrize("rows", [{}, {"rows": "events"}])
def test_csv_with_when_has_those_events_and_counts_in_plain_columns(tmp_path, rows):
    writers = [{"write_csv": {"path": f"{k}.csv", "when": k, **rows}} for k in ("cross", "count")]
    counting(tmp_path, *writers)
    crossings = [(row["type"], row["frame"]) for row in rows_of(tmp_path / "cross.csv")]
    assert crossings == [("cross", "12"), ("cross", "18")]
    keys = ("start", "end", "frames", "counted", "count", "partial", "data")
    assert [[row[key] for key in keys] for row in rows_of(tmp_path / "count.csv")] == [
        ["0.0", "1.0", "10", "", "0", "false", ""],
        ["1.0", "2.0", "10", "cross", "2", "false", ""],
        ["2.0", "3.0", "10", "cross", "0", "false", ""],
    ]


def test_csv_that_version_0_1_began_keeps_its_columns(tmp_path):
    lead = "\ufeffstream,source,frame,time,utc,"
    events = f'{lead}type,step,name,track,label,data\nmain,,5,0.5,,count,c,c,,,"{{""total"":7}}"\n'
    objects = "width,height,status,error,id,parent,label,class,score,x0,y0,x1,y1,track,attributes"
    (tmp_path / "events.csv").write_text(events)
    (tmp_path / "objects.csv").write_text(f"{lead}{objects}\n")
    counting(
        tmp_path,
        {"write_csv": {"path": "events.csv", "when": "count", "rows": "events", "append": True}},
        {"write_csv": {"path": "objects.csv", "when": "cross", "append": True}},
    )
    rows = rows_of(tmp_path / "events.csv")
    assert [json.loads(row["data"])["total"] for row in rows] == [7, 0, 2, 0]
    assert all(None not in row for row in rows)
    assert [row["status"] for row in rows_of(tmp_path / "objects.csv")] == ["empty"] * 2


def test_coco_as_a_data_set_and_then_as_results_with_its_ids(tmp_path, detect):
    run_steps(tmp_path, [*detect, {"write_coco": "set.json"}], expect=1)
    made = COCO(tmp_path / "set.json")
    assert [(image["file_name"], image["width"]) for image in made.imgs.values()] == [
        ("a.png", 128),
        ("b, empty.png", 64),
    ]
    assert [
        (made.cats[item["category_id"]]["name"], item["bbox"]) for item in made.imgToAnns[1]
    ] == [
        (LABELS[0], [8, 16, 64, 80]),
        (LABELS[1], [20, 20, 10, 20]),
    ]

    images = [{"id": 70, "file_name": "x/a.png"}, {"id": 5, "file_name": "b, empty.png"}]
    labels = {
        "info": {},
        "images": images,
        "categories": [{"id": 9, "name": LABELS[1]}],
        "annotations": [],
    }
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    outcome = run_steps(
        tmp_path,
        [*detect, {"write_coco": {"path": "results.json", "ids": "labels.json"}}],
        expect=1,
    )
    assert f"no category '{LABELS[0]}'" in outcome.err
    [item] = COCO(tmp_path / "labels.json").loadRes(str(tmp_path / "results.json")).anns.values()
    assert (item["image_id"], item["category_id"], item["bbox"]) == (70, 9, [20, 20, 10, 20])


def test_coco_tells_apart_pictures_of_one_name_in_several_folders(tmp_path, detect):
    for camera in ("east", "west"):
        (tmp_path / "in" / camera).mkdir()
        cv2.imwrite(str(tmp_path / "in" / camera / "1.png"), patches(32, 32, blue=(4, 4, 20, 20)))
    steps = [{"decode": {"uri": "in/*/1.png"}}, *detect[1:]]
    assert "have one name" in run_steps(tmp_path, [*steps, {"write_coco": "set.json"}]).err
    assert len({image["file_name"] for image in COCO(tmp_path / "set.json").imgs.values()}) == 2

    def run(*names, **options):
        images = [{"id": i, "file_name": name} for i, name in enumerate(names)]
        labels = {"images": images, "categories": [{"id": 1, "name": "blue"}]}
        (tmp_path / "labels.json").write_text(json.dumps(labels))
        writer = {"write_coco": {"path": "results.json", "ids": "labels.json"}}
        return run_steps(tmp_path, [*steps, writer], **options)

    run("all/west/1.png", "all\\east\\1.png")
    results = json.loads((tmp_path / "results.json").read_text())
    assert [item["image_id"] for item in results] == [1, 0]
    assert "several images" in run("north/1.png", "south/1.png", expect=1).err
