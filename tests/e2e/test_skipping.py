"""`every` and `motion`, and the bundled pipelines that track, on clips and a toy detector."""

import json

import numpy as np
import pytest
from command import PROBES, fovea, run_steps, write_pipeline
from media import ffmpeg
from toy import patch_finder, patches

from scenes import Frame, events, replay, write_script
from support import DATA, ROOT, needs_data, release_only

WIDTH, HEIGHT = 320, 180
WALL = (
    np.random.default_rng(1).integers(60, 120, (HEIGHT // 4, WIDTH // 4)).repeat(4, 0).repeat(4, 1)
)


def film(folder, frames, pixels="gray"):
    """Ten frames a second, with no loss to speak of."""
    data = np.clip(frames, 0, 255).astype(np.uint8).tobytes()
    source = [
        "-f",
        "rawvideo",
        "-pix_fmt",
        pixels,
        "-s",
        f"{WIDTH}x{HEIGHT}",
        "-r",
        "10",
        "-i",
        "-",
    ]
    ffmpeg(*source, "-pix_fmt", "yuv420p", folder / "clip.y4m", stdin=data)
    return {"decode": {"uri": "clip.y4m"}}


def passed(results):
    return [r["frame"] for r in results if "frame" in r and not r.get("skipped")]


def watch(folder, frames, **properties):
    return run_steps(folder, [film(folder, frames), {"motion": properties}, "write_json"]).results


def wall_with(x, width=12, level=200):
    picture = WALL.copy()
    picture[80:110, max(x, 0) : max(x + width, 0)] = level
    return picture


@pytest.mark.parametrize(
    ("every", "expected"),
    [
        (4, [0, 4, 8, 12, 13, 17]),
        ({"period": "200ms"}, [0, 5, 10, 13, 18]),
        ({"rate": 10}, [0, 3, 5, 8, 10, 13, 16, 18]),
    ],
)
def test_every_starts_again_at_a_discontinuity(tmp_path, every, expected):
    frames = [Frame(discontinuity=index == 13) for index in range(20)]
    assert passed(replay(tmp_path, frames, [{"every": every}])) == expected


@pytest.mark.parametrize(("noise", "brightening"), [(6, 0), (16, 0), (2, 0.01)])
def test_noise_and_slow_light_are_not_motion(tmp_path, noise, brightening):
    random = np.random.default_rng(2)
    frames = [WALL * (1 + brightening * i) + random.normal(0, noise, WALL.shape) for i in range(52)]
    results = watch(tmp_path, frames)
    assert passed(results) == [*range(10), 29, 49]
    assert not events(results, "motion_start")


def test_scattered_specks_are_not_motion(tmp_path):
    specks = np.random.default_rng(3).random((10, HEIGHT // 2, WIDTH // 2)) < 0.01
    assert not events(watch(tmp_path, WALL + 60 * specks.repeat(2, 1).repeat(2, 2)), "motion_start")


def test_motion_lets_frames_through_until_it_has_stopped_for_a_while(tmp_path):
    frames = [WALL] * 20 + [wall_with(20 + 5 * min(i, 5)) for i in range(20)]
    results = watch(tmp_path, frames, hold=0.5, refresh=0)
    assert passed(results) == [*range(5), *range(20, 30)]
    start, end = events(results, "motion_start", "motion_end")
    assert (start["frame"], end["frame"], end["data"]) == (20, 30, {"seconds": 0.5})


def test_a_slow_faint_entry_adds_up_to_motion(tmp_path):
    """No frame differs enough from the one before it."""
    frames = [WALL + (wall_with(0, 20, 0) == 0) * 2 * i for i in range(15)]
    (start,) = events(watch(tmp_path, frames), "motion_start")
    assert start["frame"] <= 8


def test_a_light_that_is_switched_on_is_motion(tmp_path):
    results = watch(tmp_path, [WALL / 2] * 2 + [WALL] * 2)
    assert [e["frame"] for e in events(results, "motion_start", "motion_end")] == [2, None]


def test_motion_outside_the_points_is_ignored(tmp_path):
    frames = [wall_with(20 * i, 10) for i in range(12)]
    results = watch(tmp_path, frames, points=[[0.5, 0], [1, 0], [1, 1], [0.5, 1]])
    assert [e["frame"] for e in events(results, "motion_start")] == [8]


def test_a_camera_that_shrinks_away_from_the_points_is_still_watched(tmp_path):
    write_script(tmp_path / "scene.txt", [Frame(), Frame(size=(320, 240))], 25)
    motion = {"points": [[400, 300], [600, 300], [600, 400]]}
    steps = [{"replay": {"path": "scene.txt"}}, {"motion": motion}, "write_json"]
    outcome = fovea("run", write_pipeline(tmp_path, steps, plugins=[PROBES]))
    assert passed(outcome.results) == [0, 1]
    assert "from 640x480 to 320x240, and its points are pixels" in outcome.err


def walker(heights):
    return [patches(WIDTH, HEIGHT, red=(140, y - 40, 170, y)) for y in heights]


def test_someone_who_stops_keeps_their_track_while_the_model_rests(tmp_path):
    heights = [*range(44, 100, 4), *[100] * 70, *range(100, 160, 4)]
    steps = [film(tmp_path, walker(heights), "bgr24"), "motion"]
    steps += [{"infer": {"model": patch_finder(tmp_path)}}, "boxes", "track", "write_json"]
    results = run_steps(tmp_path, steps).results[:-1]
    assert len(passed(results)) < len(heights) / 2
    assert [r["objects"][0]["track"] for r in results[1:]] == [1] * (len(heights) - 1)
    assert [r["objects"][0]["box"][3] for r in results] == pytest.approx(heights, abs=4)


def run_bundled(name, clip, folder=None, env=None, **params):
    settings = [f"--set={key}={value}" for key, value in params.items()]
    path = ROOT / "pipelines" / f"{name}.pipeline"
    return fovea("run", path, clip, *settings, cwd=folder, env=env).results


def counted(results):
    (period,) = events(results, "count")
    return {(row["label"], row["direction"]): row["count"] for row in period["data"]["counts"]}


@pytest.mark.parametrize(
    ("name", "label", "directions"),
    [("people-count", "person", ["in", "out"]), ("vehicle-count", "bus", ["towards", "away"])],
)
def test_the_counting_pipelines_on_every_third_frame(tmp_path, name, label, directions):
    film(tmp_path, walker([*range(44, 160, 3), *range(160, 44, -3)]), "bgr24")
    params = {"model": patch_finder(tmp_path, [label, "b", "c"]), "boxes.labels": label}
    results = run_bundled(name, "clip.y4m", tmp_path, every=3, **params)
    assert counted(results) == {(label, direction): 1 for direction in directions}
    params |= {"attention": "false", "json": "all.jsonl"}
    results = run_bundled(name, "clip.y4m", tmp_path, every=3, **params)
    assert counted(results) == {(label, direction): 1 for direction in directions}
    frames = [json.loads(line) for line in (tmp_path / "all.jsonl").read_text().splitlines()][3:-1]
    assert all(r["objects"][0].get("predicted", False) == bool(r["frame"] % 3) for r in frames)


def test_cars_that_cross_before_they_are_confirmed_are_counted(tmp_path):
    lefts = [x for car in range(3) for x in [*range(5 * car - 30, WIDTH, 55), *[WIDTH] * 8]]
    road = [patches(WIDTH, HEIGHT, red=(max(x, 0), 60, x + 60, 90)) for x in lefts]
    film(tmp_path, np.repeat(road, 5, axis=0), "bgr24")
    params = {"model": patch_finder(tmp_path, ["car", "b", "c"]), "boxes.labels": "car"}
    line = "[[0.15, 0], [0.15, 1]]"  # between a car's first box and its second
    results = run_bundled("vehicle-count", "clip.y4m", tmp_path, every=5, line=line, **params)
    assert counted(results) == {("car", "away"): 3}


def test_the_mask_pipeline_alerts_once_for_the_bare_face(tmp_path):
    faces = patches(WIDTH, HEIGHT, red=(40, 40, 80, 90), green=(200, 40, 240, 90))
    film(tmp_path, [faces] * 25, "bgr24")
    model = patch_finder(tmp_path, ["no_mask", "mask", "c"])
    results = run_bundled("mask-alert", "clip.y4m", tmp_path, model=model, snapshots="{frame}.png")
    assert [(e["label"], e["frame"]) for e in events(results, "alert")] == [("no_mask", 10)]
    assert len(list(tmp_path.glob("*.png"))) == 1


@needs_data
@pytest.mark.parametrize(
    ("name", "clip", "line", "total"),
    [
        ("people-count", "pedestrians", "[[0.75, 0], [0.75, 1]]", 4),
        ("vehicle-count", "vehicles", "[[0, 0.6], [1, 0.6]]", 4),
    ],
)
@release_only
def test_real_clips_give_the_counts_that_their_frames_show(name, clip, line, total):
    models = {"FOVEA_MODEL_PATH": DATA / "models"}
    results = run_bundled(name, DATA / f"video/{clip}.mp4", env=models, line=line, every=6)
    assert sum(counted(results).values()) == total
