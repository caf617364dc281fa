import subprocess

import numpy as np
import pytest
from command import FOVEA, fovea, run_steps, write_pipeline
from media import (
    COLORS,
    H264,
    UNEVEN,
    clip,
    distance,
    picture,
    probe,
    quarter_colors,
    quarters,
    quarters_clip,
    read_frames,
)


def steps(uri, path="out.mp4", start=0, **properties):
    return [{"decode": {"uri": uri, "start": start}}, {"write_video": {"path": path, **properties}}]


def rewrite(folder, uri, **properties):
    run_steps(folder, steps(uri, **properties))
    return folder / "out.mp4"


def test_video_is_one_that_browsers_play(tmp_path):
    source = clip(tmp_path / "a.mkv", "-c:v ffv1 -pix_fmt yuv444p10le", size="320x240")
    written = rewrite(tmp_path, source)
    stream = probe(written)
    assert (stream["codec_name"], stream["profile"]) == ("h264", "High")
    assert (stream["pix_fmt"], stream["codec_tag_string"]) == ("yuv420p", "avc1")
    ours, theirs = read_frames(written), read_frames(source)
    nearest = [distance(frame, theirs).mean(axis=(1, 2, 3)).argmin() for frame in ours]
    assert nearest == list(range(10))


@pytest.mark.parametrize(
    ("options", "rate"), [(H264, "30000/1001"), (f"{UNEVEN} {H264} -bf 0", "10"), (H264, "1/3")]
)
def test_timing_is_the_sources(tmp_path, options, rate):
    source = clip(tmp_path / "a.mp4", options, frames=70, rate=rate)
    ours, theirs = probe(rewrite(tmp_path, source)), probe(source)
    assert ours["times"] == pytest.approx(theirs["times"], abs=2e-5)
    assert float(ours["duration"]) == pytest.approx(float(theirs["duration"]), abs=1e-3)


def test_video_begins_at_zero_under_start(tmp_path):
    written = rewrite(tmp_path, clip(tmp_path / "a.mp4"), start=0.7)
    assert probe(written)["times"] == pytest.approx([0, 0.1, 0.2])


@pytest.mark.parametrize(
    ("matrix", "range"), [("bt709", "tv"), ("smpte170m", "tv"), ("bt709", "pc")]
)
def test_colors_are_kept_and_tagged(tmp_path, matrix, range):
    options = f"-vf scale=out_color_matrix={matrix}:out_range={range} {H264}"
    source = quarters_clip(
        tmp_path / "a.mp4", f"{options} -colorspace {matrix} -color_range {range}"
    )
    written = rewrite(tmp_path, source)
    stream = probe(written)
    assert (stream["color_space"], stream["color_range"]) == (matrix, "tv")
    assert distance(quarter_colors(read_frames(written)[0]), COLORS).max() <= 4


def test_colors_hold_when_the_matrix_changes(tmp_path):
    with open(tmp_path / "both.ts", "wb") as both:
        for matrix in "bt709", "smpte170m":
            options = f"-vf scale=out_color_matrix={matrix} {H264} -colorspace {matrix}"
            both.write(quarters_clip(tmp_path / "part.ts", options).read_bytes())
    frames = read_frames(rewrite(tmp_path, "both.ts"))
    assert len(frames) == 4
    assert distance(quarter_colors(frames[-1]), COLORS).max() <= 6


def test_pictures_are_paced_by_fps_and_fitted_to_the_first(tmp_path):
    picture(tmp_path / "in/a.png", quarters(97, 65))
    picture(tmp_path / "in/b.png", quarters(200, 400))
    picture(tmp_path / "in/c.png", np.full((1, 300), 200, np.uint8))
    written = rewrite(tmp_path, "in", fps=2, quality=95)
    stream = probe(written)
    assert (stream["times"], float(stream["duration"])) == ([0, 0.5, 1], 1.5)
    odd, tall, thin = read_frames(written)
    assert odd.shape == (64, 96, 3)
    assert distance(quarter_colors(odd), COLORS).max() <= 4
    assert distance(quarter_colors(tall[:, 32:64]), COLORS).max() <= 4
    assert max(tall[:, :28].max(), tall[:, 68:].max()) <= 8
    assert distance(thin[30:32], 200).max() <= 8


def test_one_pixel_is_enough(tmp_path):
    written = rewrite(tmp_path, picture(tmp_path / "a.png", quarters(1, 1)))
    assert distance(read_frames(written), np.broadcast_to(COLORS[0, 0], (1, 2, 2, 3))).max() <= 6


def test_quality_and_preset_take_effect(tmp_path):
    source = clip(tmp_path / "a.mp4", size="320x240")
    low, high = (rewrite(tmp_path, source, quality=q).stat().st_size for q in (30, 90))
    assert high > 2 * low
    assert probe(rewrite(tmp_path, source, preset="ultrafast"))["profile"] == "Constrained Baseline"


def test_video_goes_to_standard_output(tmp_path):
    pipeline = write_pipeline(tmp_path, steps(clip(tmp_path / "a.mp4"), path="-"))
    done = subprocess.run([FOVEA, "run", pipeline], capture_output=True, check=True)
    (tmp_path / "piped.mp4").write_bytes(done.stdout)
    assert len(probe(tmp_path / "piped.mp4")["times"]) == 10


@pytest.mark.parametrize("rate", [1, 30])
def test_video_survives_sigkill_less_two_seconds(tmp_path, rate):
    source = clip(tmp_path / "a.mp4", frames=2000, rate=rate, size="32x32")
    pipeline = write_pipeline(tmp_path, [*steps(source), {"write_json": {"path": "-"}}])
    # The pipe, once it is full, keeps the run from finishing first.
    with subprocess.Popen(
        [FOVEA, "run", pipeline], cwd=tmp_path, stdout=subprocess.PIPE
    ) as process:
        seen = [process.stdout.readline() for _ in range(100)]
        process.kill()
        seen += process.stdout.readlines()
    assert len(seen) < 2000
    assert len(probe(tmp_path / "out.mp4")["times"]) >= len(seen) - 2 * rate


@pytest.mark.parametrize(
    ("target", "cause"), [("/dev/full", "No space left"), ("gone/out.mp4", "No such file")]
)
def test_failure_to_write_is_named_once(tmp_path, target, cause):
    (tmp_path / "out.mp4").symlink_to(target)
    outcome = run_steps(tmp_path, steps(clip(tmp_path / "a.mp4", frames=30)), expect=1)
    assert outcome.err.count(f"out.mp4: {cause}") == 1


def test_other_containers_are_refused_by_check(tmp_path):
    pipeline = write_pipeline(tmp_path, steps(picture(tmp_path / "a.png"), path="out.avi"))
    assert "must end in .mp4" in fovea("check", pipeline, expect=2).err
