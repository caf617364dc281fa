"""Video that has to be filtered, stretched or timed before a model may see it."""

import re

import numpy as np
import pytest
from command import run_steps
from media import (
    COLORS,
    H264,
    clip,
    distance,
    ffmpeg,
    probe,
    quarter_colors,
    quarters,
    quarters_clip,
)
from test_decode import column, decode, decode_pixels


@pytest.mark.parametrize(("aspect", "size"), [("2", (192, 64)), ("2/3", (96, 96))])
def test_pixels_are_made_square_and_outputs_keep_the_shape(tmp_path, aspect, size):
    path = quarters_clip(tmp_path / "a.mkv", f"{H264} -vf setsar={aspect}")
    steps = [{"decode": path}, {"write_video": "out.mp4"}, "write_json"]
    outcome = run_steps(tmp_path, steps)
    assert [(result["width"], result["height"]) for result in outcome.results] == [size] * 2
    assert outcome.err.count("`pixel_aspect: 1` keeps the stored 96x64") == 1
    written = probe(tmp_path / "out.mp4")
    assert (written["width"], written["height"], written["sample_aspect_ratio"]) == (*size, "1:1")
    assert column(decode(tmp_path, path, pixel_aspect=1).results, "height") == [64, 64]


@pytest.mark.parametrize("transfer", ["arib-std-b67", "smpte2084"])
def test_hdr_comes_back_near_the_colours_that_it_was_made_from(tmp_path, transfer):
    into = f"tin=bt709:pin=bt709:min=gbr:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203"
    tags = f"-color_trc {transfer} -color_primaries bt2020 -colorspace bt2020nc"
    options = f"-vf format=gbrp,zscale={into},format=yuv420p10le {tags} -c:v ffv1"
    path = quarters_clip(tmp_path / "a.mkv", options)
    mapped, flat = (decode_pixels(tmp_path, path, tone_map=on)[1][1] for on in (True, False))
    assert distance(quarter_colors(mapped), COLORS).max() <= 25
    assert distance(quarter_colors(flat), COLORS).max() > 50


def combing(frame):
    """How many pixels differ widely from those above and below, which are alike."""
    rows = frame[..., 0].astype(int)
    above, below = rows[1:-1] - rows[:-2], rows[1:-1] - rows[2:]
    return np.count_nonzero(above * below > 100**2)


def test_interlaced_frames_are_deinterlaced_each_in_its_turn(tmp_path):
    fields = np.zeros((12, 64, 128), np.uint8)
    for index, field in enumerate(fields):
        field[16:48, 8 * index : 8 * index + 24] = 255
    source = "-f rawvideo -pix_fmt gray -s 128x64 -r 50 -i -"
    options = f"-vf interlace=lowpass=0 {H264} -flags +ildct+ilme -crf 5"
    path = tmp_path / "a.ts"
    ffmpeg(*source.split(), *options.split(), path, stdin=fields.tobytes())
    results, frames = decode_pixels(tmp_path, path)
    assert column(results, "time") == pytest.approx(np.arange(6) / 25)
    for frame, first_field in zip(frames[1:], fields[2::2], strict=True):
        assert distance(frame[..., 0], first_field).mean() < 2
    woven = decode_pixels(tmp_path, path, deinterlace=False)[1]
    assert max(map(combing, frames)) < 20 and min(map(combing, woven)) > 400


def test_transparent_video_lies_on_white(tmp_path):
    pixels = np.dstack([quarters(), np.repeat(np.uint8([255, 0]), 32 * 96).reshape(64, 96)])
    source = "-f rawvideo -pix_fmt rgba -s 96x64 -i - -c:v png"
    ffmpeg(*source.split(), tmp_path / "a.mov", stdin=pixels.tobytes())
    [frame] = decode_pixels(tmp_path, "a.mov")[1]
    assert distance(frame[:32], quarters()[:32]).max() <= 2 and frame[32:].min() == 255


def test_grey_video_that_uses_12_of_its_16_bits(tmp_path):
    ramp = np.tile(np.arange(256, dtype=np.uint16), (16, 1))
    source = "-f rawvideo -pix_fmt gray16le -s 256x16 -i - -c:v ffv1"
    ffmpeg(*source.split(), tmp_path / "a.mkv", stdin=np.array([ramp * 16, ramp]).tobytes())
    bright, dark = decode_pixels(tmp_path, "a.mkv")[1]
    assert distance(bright, ramp).max() <= 1 and distance(dark, ramp / 16).max() <= 1


def without_timing(h264):
    """Ends the sequence parameter set of a baseline stream before its optional part."""
    old = re.search(b"\0\0\1\x67(.*?)\0\0\0?\1\x68", h264, re.S)[1]
    bits, at = "".join(f"{byte:08b}" for byte in old.replace(b"\0\0\3", b"\0\0")), 24
    for is_flag in [0, 0, 0, 0, 1, 0, 0, 1, 1, 1]:
        at += 1 if is_flag else 2 * (bits.index("1", at) - at) + 1
    bits = (bits[:at] + "01").ljust((at + 9) // 8 * 8, "0")
    return h264.replace(old, int(bits, 2).to_bytes(len(bits) // 8))


def test_a_guessed_rate_is_told_and_can_be_set(tmp_path):
    stated = clip(tmp_path / "stated.h264", f"{H264} -profile:v baseline")
    (tmp_path / "a.h264").write_bytes(without_timing(stated.read_bytes()))
    assert "`fps`" not in decode(tmp_path, stated).err
    assert "assume 25 frames a second; set `fps`" in decode(tmp_path, "a.h264").err
    assert "`fps`" in decode(tmp_path, clip(tmp_path / "a.mjpeg", "-q:v 9")).err
    outcome = decode(tmp_path, "a.h264", fps=4, start=1)
    assert column(outcome.results, "time") == [1, 1.25, 1.5, 1.75, 2, 2.25]
    assert "`fps`" not in outcome.err


def test_a_second_video_track_is_told_and_can_be_chosen(tmp_path):
    path = clip(tmp_path / "a.mkv", f"-map 0 -map 0 -s:v:1 48x32 {H264}", frames=1)
    outcome = decode(tmp_path, path)
    assert outcome.results[0]["width"] == 96
    assert "2 video tracks, and only number 1 is read; `video_track`" in outcome.err
    assert decode(tmp_path, path, video_track=2).results[0]["width"] == 48
    assert "has only 2" in decode(tmp_path, path, video_track=3, expect=1).err
