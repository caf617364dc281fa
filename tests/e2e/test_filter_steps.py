"""Each filter step passes its properties on, and refuses bad ones before it runs."""

import subprocess

import cv2
import numpy as np
import pytest

from e2e.command import fovea, run_steps, write_pipeline
from support import DATA, ROOT, needs_data

RAMP = np.arange(256)


def curve(levels):
    return lambda gray: np.rint(levels).clip(0, 255)[gray]


def threshold(above, kind):
    return lambda gray: cv2.threshold(gray, above, 255, kind)[1]


STEPS = [
    ("equalize", cv2.equalizeHist),
    ("clahe", cv2.createCLAHE(2, (8, 8)).apply),
    ({"clahe": {"clip_limit": 5, "columns": 3, "rows": 2}}, cv2.createCLAHE(5, (3, 2)).apply),
    (
        {"contrast": {"points": [[40, 10], [120, 240]]}},
        curve(np.interp(RAMP, [0, 40, 120, 255], [0, 10, 240, 255])),
    ),
    ({"tone": {"gain": 2, "offset": -20}}, curve(RAMP * 2 - 20)),
    ({"tone": {"curve": "log"}}, curve(255 * np.log1p(RAMP) / np.log(256))),
    ({"tone": {"curve": "exponential", "strength": 3}}, curve(85 * (4 ** (RAMP / 255) - 1))),
    ({"tone": {"gamma": 0.5}}, curve(np.sqrt(RAMP * 255))),
    ({"tone": {"invert": True, "levels": 4}}, curve((255 - RAMP) // 64 * 85)),
    ("threshold", threshold(127, cv2.THRESH_BINARY)),
    ({"threshold": {"level": 90, "invert": True}}, threshold(89, cv2.THRESH_BINARY_INV)),
    ({"threshold": {"method": "otsu"}}, threshold(0, cv2.THRESH_OTSU)),
    ("mean_filter", lambda gray: cv2.blur(gray, (3, 3))),
    ({"mean_filter": {"size": 15}}, lambda gray: cv2.blur(gray, (15, 15))),
    ("gaussian", lambda gray: cv2.GaussianBlur(gray, (3, 3), 0)),
    ({"gaussian": {"size": 5, "sigma": 3}}, lambda gray: cv2.GaussianBlur(gray, (5, 5), 3)),
    ({"gaussian": {"sigma": 2}}, lambda gray: cv2.GaussianBlur(gray, (0, 0), 2)),
    ("median", lambda gray: cv2.medianBlur(gray, 3)),
    ({"median": {"size": 9}}, lambda gray: cv2.medianBlur(gray, 9)),
]


def filtered(folder, source, step):
    run_steps(folder, [{"decode": {"uri": source}}, step, {"write_images": {"path": "out.png"}}])
    return cv2.imread(str(folder / "out.png"), cv2.IMREAD_GRAYSCALE).astype(int)


@pytest.mark.parametrize(("step", "reference"), STEPS, ids=[str(step) for step, _ in STEPS])
def test_step_agrees_with_opencv(tmp_path, step, reference):
    noise = np.random.default_rng(0).integers(0, 80, (75, 101))
    gray = (noise + np.arange(101)).astype(np.uint8)
    cv2.imwrite(str(tmp_path / "in.png"), gray)
    assert np.abs(filtered(tmp_path, "in.png", step) - reference(gray)).max() <= 1


def test_an_equalized_video_frame_is_not_clipped_on_its_way_to_rgb(tmp_path):
    luma = np.arange(60, 124, dtype=np.uint8).repeat(32).reshape(64, 32)
    header = b"YUV4MPEG2 W32 H64 F25:1 C420jpeg XCOLORRANGE=LIMITED\nFRAME\n"
    (tmp_path / "in.y4m").write_bytes(header + luma.tobytes() + bytes([128]) * (luma.size // 2))
    assert np.abs(filtered(tmp_path, "in.y4m", "equalize") - cv2.equalizeHist(luma)).max() <= 1


@pytest.mark.parametrize(
    ("step", "fix"),
    [
        ({"mean_filter": {"size": 4}}, "use 3 or 5"),
        ({"gaussian": {"size": 8}}, "use 7 or 9"),
        ({"median": {"size": 2}}, "use 1 or 3"),
        ({"median": {"size": 257}}, "255"),
        ({"clahe": {"columns": 65}}, "64"),
        ("contrast", "points"),
        ({"contrast": {"points": [[100, 0], [50, 255]]}}, "in rising order"),
        ({"contrast": {"points": [[100, 300]]}}, "255"),
        ({"tone": {"strength": 9}}, "add `curve: log`"),
        ({"tone": {"gain": 0}}, "0.001"),
        ({"threshold": {"method": "otsu", "level": 90}}, "remove `level`"),
    ],
    ids=str,
)
def test_check_refuses_a_bad_setting(tmp_path, step, fix):
    cv2.imwrite(str(tmp_path / "in.png"), np.zeros((2, 2), np.uint8))
    pipeline = write_pipeline(tmp_path, [{"decode": {"uri": "in.png"}}, step])
    assert fix in fovea("check", pipeline.name, cwd=tmp_path, expect=2).err


@needs_data
def test_the_low_light_pipeline_finds_people_and_shows_the_lifted_frames(tmp_path):
    clip, darken = DATA / "video" / "pedestrians.mp4", "lutrgb=r=val/5:g=val/5:b=val/5"
    ffmpeg = ["ffmpeg", "-v", "error", "-i", clip, "-frames:v", "2", "-vf", darken]
    subprocess.run([*ffmpeg, "-pix_fmt", "yuv420p", tmp_path / "dark.mp4"], check=True)
    pipeline = ROOT / "pipelines" / "low-light.pipeline"
    models = {"FOVEA_MODEL_PATH": DATA / "models"}
    outcome = fovea("run", pipeline, "dark.mp4", "--set", "video=out.mp4", cwd=tmp_path, env=models)
    assert "person" in {found["label"] for found in outcome.results[0]["objects"]}
    dark, lifted = (cv2.VideoCapture(tmp_path / name).read()[1] for name in ("dark.mp4", "out.mp4"))
    assert np.median(lifted) > 1.5 * np.median(dark)
