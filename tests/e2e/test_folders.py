"""The order of a folder, its pages and its videos, what it leaves out, and resuming over it."""

import json
import signal
from pathlib import Path

import pytest
from command import PROBES, fovea, write_pipeline
from media import clip, picture, probe, quarters, read_picture
from PIL import Image
from test_decode import column, decode, names


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def pages(name, levels, **settings):
    first, *others = (Image.new("RGB", (16, 16), (level,) * 3) for level in levels)
    first.save(f"in/{name}", save_all=True, append_images=others, **settings)


def test_numbers_sort_by_value_and_fps_gives_pictures_times(tmp_path):
    ordered = ["1", "02", "2", "10", "9" * 30, "a9-b", "a10", "a10-2", "a10-11", "b"]
    for name in ordered:
        picture(Path(f"in/{name}_.png"), quarters(8, 8))
    results = decode(tmp_path, "in", fps=4).results
    expected = [*ordered[:6], *ordered[7:9], "a10", "b"]  # "-" sorts before "_"
    assert names(results) == [f"{name}_.png" for name in expected]
    assert column(results, "time") == [index / 4 for index in range(10)]


def test_what_is_left_out_is_told_with_the_way_to_include_it(tmp_path):
    picture(Path("in/a.png"))
    picture(Path("in/trip/b.png"))
    clip(tmp_path / "in/c.MOV")
    Path("in/d.CR3").write_text("raw")
    Path("in/.DS_Store").touch()
    told = decode(tmp_path, "in").err
    assert '1 video (give "in/*.MOV"' in told and '1 subfolder (give "in/**/*"' in told
    assert "such as in/d.CR3" in told and "3 left out" in told.splitlines()[-1]
    assert names(decode(tmp_path, "in/**/*").results) == ["a.png", "b.png"]
    assert names(decode(tmp_path, "in/*.MOV").results) == ["c.MOV"] * 10


def test_every_page_is_a_frame_with_a_name_of_its_own(tmp_path):
    levels = [10, 90, 170]
    for name in ["a.tif", "b.webp", "c.gif"]:
        pages(name, levels, lossless=True)
    picture(Path("in/d.tif"))
    steps = [{"decode": "in"}, {"write_images": "{stem}.png"}, "write_json"]
    results = fovea("run", write_pipeline(tmp_path, steps)).results
    assert column(results, "page") == [1, 2, 3] * 3 + [None]
    assert column(results, "frame") == list(range(10))
    for stem in "abc":
        saved = (read_picture(f"{stem}{ending}.png") for ending in ["", "-page2", "-page3"])
        assert [pixels[0, 0, 0] for pixels in saved] == levels


def test_a_folder_of_videos_is_one_stream_that_outlives_a_bad_one(tmp_path):
    clip(tmp_path / "in/9.mp4", frames=2)
    Path("in/10.mp4").write_text("junk" * 100)
    clip(tmp_path / "in/11.mkv", frames=3, rate=5)
    results = decode(tmp_path, "in", expect=1).results
    assert names(results) == ["9.mp4"] * 2 + ["10.mp4"] + ["11.mkv"] * 3
    assert column(results, "frame") == list(range(6))
    assert column(results, "time") == pytest.approx([0, 0.1, None, 0.2, 0.4, 0.6])
    assert "can't open" in results[2]["error"] and results[3]["discontinuity"]
    assert results[4]["in_source"] == {"frame": 1, "time": 0.2}


def test_each_video_of_a_folder_is_written_under_its_own_stem(tmp_path):
    clip(tmp_path / "in/a.mkv", frames=2)
    clip(tmp_path / "in/a.mp4", frames=1)
    clip(tmp_path / "in/b.mp4", frames=3, size="32x48")
    steps = [{"decode": "in"}, {"write_video": "out/{stem}.mp4"}]
    outcome = fovea("run", write_pipeline(tmp_path, steps), expect=1)
    assert "out/a.mp4 was already written for " in outcome.err
    videos = [probe(f"out/{stem}.mp4") for stem in "ab"]
    assert [(video["width"], video["times"]) for video in videos] == [
        (96, [0, 0.1]),
        (32, [0, 0.1, 0.2]),
    ]


def job(tmp_path, *more):
    steps = [{"decode": "in"}, *more, {"write_json": "out.jsonl"}, "trip"]
    return write_pipeline(tmp_path, steps, plugins=[PROBES]).name


def crash(tmp_path, frame, *more):
    Path(f"trip-main-{frame}").touch()
    fovea(
        "run", job(tmp_path, *more), "--resume", "--checkpoint", "0.000001", expect=-signal.SIGKILL
    )


def written():
    return [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("kind", ["pages", "videos"])
def test_a_job_carries_on_in_the_middle_of_a_file(tmp_path, kind):
    for name in "ab":
        if kind == "pages":
            pages(f"{name}.tif", [1, 2, 3])
        else:
            clip(tmp_path / f"in/{name}.mp4", frames=3)
    crash(tmp_path, 5)
    assert "5 done earlier" in fovea("run", job(tmp_path), "--resume").err
    assert column(written(), "frame") == list(range(6))
    assert [r.get("page") or r["in_source"]["frame"] + 1 for r in written()] == [1, 2, 3] * 2


@pytest.mark.parametrize("remembers", [[], [{"every": {"frames": 1}}]], ids=["skips", "replays"])
def test_a_job_that_was_begun_in_byte_order_goes_on_in_it(tmp_path, remembers):
    """The first three are in both orders, so their journal is an old one but for its mark."""
    for number in (1, 10, 11, 12):
        picture(Path(f"in/{number}.png"), quarters(8, 8))
    crash(tmp_path, 3, *remembers)
    journal = Path(".out.jsonl.fovea-journal")
    old = journal.read_text().replace(',"pages":true', "")
    for number in (2, 3):
        picture(Path(f"in/{number}.png"), quarters(8, 8))
    pages("20.tif", [1, 2])
    assert "2.png is new" in fovea("run", job(tmp_path, *remembers), "--resume", expect=2).err
    journal.write_text(old)
    crash(tmp_path, 6, *remembers)
    fovea("run", job(tmp_path, *remembers), "--resume")
    assert [int(Path(name).stem) for name in names(written())] == [1, 10, 11, 12, 2, 20, 20, 3]
    assert column(written(), "page")[5:7] == [1, 2]
