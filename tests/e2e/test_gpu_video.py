"""NVDEC and NVENC through the real FFmpeg, against the mock driver of tests/video_driver and the
emulator. None of this runs on a GPU."""

import ctypes.util
import functools
import re
from pathlib import Path

import numpy as np
import pytest
from command import fovea, write_pipeline
from media import distance, ffmpeg, http_reply, probe, read_frames, read_picture, serving
from toy import patch_finder, patches

from gpu import counts, emulator, pretended, transfers
from support import BUILD

__all__ = ["emulator", "pretended"]

DRIVER = BUILD / "lib" / "test" / "video_driver.so"
LIBRARIES = ["libcuda.so.1", "libnvcuvid.so.1", "libnvidia-encode.so.1"]
FRAMES, WIDTH, HEIGHT = 6, 192, 128
FRAME_BYTES = WIDTH * HEIGHT * 3 // 2
H264 = "-c:v libx264 -bf 0 -pix_fmt yuv420p -colorspace bt709"
AV1 = "-c:v libaom-av1 -usage realtime -cpu-used 8 -lag-in-frames 0 -pix_fmt yuv420p"
PREPROCESS = [{"resize": {"width": 120}}, "equalize", "mean_filter"]
SAVE = {"write_images": "${to}/{frame}.png"}

pytestmark = pytest.mark.skipif(not DRIVER.exists(), reason="needs libffmpeg-nvenc-dev to build")


@pytest.fixture(autouse=True)
def driver(emulator, tmp_path, monkeypatch):
    (tmp_path / "driver").mkdir()
    for name in LIBRARIES:
        (tmp_path / "driver" / name).symlink_to(DRIVER)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path / "driver"), prepend=":")
    monkeypatch.setenv("DRIVER_LOG", str(tmp_path / "driver.log"))
    monkeypatch.setenv("DRIVER_FRAMES", str(tmp_path / "in.nv12"))
    Path("driver.log").touch()


def asked_of_driver(kind):
    lines = [line.split() for line in Path("driver.log").read_text().splitlines()]
    return [dict(word.split("=") for word in words) for first, *words in lines if first == kind]


@functools.cache
def encoded(coding):
    """A red patch that moves over noise, once a second, and its frames for the mock."""
    noise = np.random.default_rng(2).integers(0, 90, (HEIGHT, WIDTH, 3), np.uint8)
    frames = [
        noise | patches(WIDTH, HEIGHT, red=(20 + 6 * i, 40, 80 + 6 * i, 100)) for i in range(FRAMES)
    ]
    raw = f"-f rawvideo -pix_fmt bgr24 -s {WIDTH}x{HEIGHT} -r 1 -i -"
    ffmpeg(*raw.split(), *coding.split(), "in.mkv", stdin=np.stack(frames).tobytes())
    # Interleaved here, since FFmpeg's conversion to NV12 may squeeze a full range of levels.
    planar = np.frombuffer(ffmpeg("-i", "in.mkv", "-f", "rawvideo", "-"), np.uint8)
    y, u, v = np.hsplit(planar.reshape(FRAMES, -1), [WIDTH * HEIGHT, WIDTH * HEIGHT * 5 // 4])
    nv12 = np.hstack([y, np.dstack([u, v]).reshape(FRAMES, -1)])
    return {"in.mkv": Path("in.mkv").read_bytes(), "in.nv12": nv12.tobytes()}


def clip(coding=H264):
    for name, content in encoded(coding).items():
        Path(name).write_bytes(content)
    return {"decode": "in.mkv"}


def run(folder, steps, device="cuda", **options):
    path = write_pipeline(folder, steps, params={"to": device.replace(":", "")})
    return fovea("run", path, "--device", device, "--profile", **options)


def saved(device):
    pictures = [read_picture(path) for path in sorted(Path(device).glob("*.png"))]
    assert len(pictures) == FRAMES
    return np.stack(pictures)


def analysis(folder):
    steps = [{"infer": {"model": patch_finder(folder)}}, {"boxes": {"labels": "red"}}, "track"]
    return [*steps, {"lines": {"points": [[0.5, 0.1], [0.6, 0.9]]}}]


def test_no_frame_comes_back_from_the_decoder_to_the_encoder(tmp_path, pretended):
    steps = [clip(), "motion", *PREPROCESS, *analysis(tmp_path), "blur", "draw"]
    outcome = run(tmp_path, [*steps, {"write_video": "out.mp4"}])
    assert "the CPU" not in outcome.err
    assert len(asked_of_driver("decoded")) == len(asked_of_driver("encoded")) == FRAMES
    moved = transfers(outcome)
    for step in ("decode", "resize", "equalize", "mean_filter", "blur", "write_video"):
        assert moved[step] == ("cuda:0", 0, 0)
    assert moved["draw"] == ("cuda:0", FRAMES, 0)  # its strokes
    assert moved["motion"] == moved["track"] == ("cuda:0", 0, FRAMES)  # their thumbnails


def test_a_copy_neither_encodes_nor_fetches_a_frame(tmp_path, pretended):
    record = {"write_video": {"path": "{frame}.mp4", "segment": 60, "copy": True}}
    outcome = run(tmp_path, [clip(), *analysis(tmp_path), record])
    assert (len(asked_of_driver("decoded")), len(asked_of_driver("encoded"))) == (FRAMES, 0)
    assert transfers(outcome)["write_video"][1:] == (0, 0)
    assert (read_frames("000000.mp4") == read_frames("in.mkv")).all()


def test_a_privacy_mask_is_painted_on_the_gpu_as_on_the_cpu(tmp_path):
    steps = [clip(), {"privacy_mask": [[9, 9], [181, 9], [91, 121]]}, SAVE]
    run(tmp_path, steps, "cpu")
    device, _, downloads = transfers(run(tmp_path, steps))["privacy_mask"]
    assert (device, downloads) == ("cuda:0", 0)
    assert (saved("cuda") == saved("cpu")).all()
    assert saved("cuda")[:, 20:60, 70:110].max() == 0


def test_track_fetches_only_its_thumbnail_of_a_large_frame(tmp_path, pretended):
    ffmpeg(*f"-f lavfi -i color=red:s=960x64:r=1:d=1 {H264} in.mkv".split())
    ffmpeg("-i", "in.mkv", "-f", "rawvideo", "-pix_fmt", "nv12", "in.nv12")
    *detect, track, _ = analysis(tmp_path)
    run(tmp_path, [{"decode": "in.mkv"}, *detect])
    without = counts()["download_bytes"]
    run(tmp_path, [{"decode": "in.mkv"}, *detect, track])
    assert counts()["download_bytes"] - without == 480 * 32 * 3 // 2


def test_the_emulator_counts_no_download_but_the_mock_encoders(tmp_path):
    zone = {"motion": {"width": 16, "points": [[9, 9], [180, 9], [90, 120]]}}
    run(tmp_path, [clip(), zone, *PREPROCESS, "draw", {"write_video": "out.mp4"}])
    assert counts()["download_bytes"] == FRAMES * (FRAME_BYTES + 16 * 11)
    assert counts()["allocations"] == counts()["releases"]
    assert len(asked_of_driver("registered")) <= 2


@pytest.mark.parametrize("format", ["nv12", "bgr"])
def test_motion_blur_and_draw_give_the_cpus_pixels(tmp_path, format):
    crop = {"crop": {"x": 0, "y": 0, "width": 150, "height": 120}}
    steps = [clip(), "motion", crop, *analysis(tmp_path), "blur", {"convert": {"format": format}}]
    steps += [{"draw": {"image": "convert"}}, "write_json", SAVE]
    on_gpu, on_cpu = (run(tmp_path, steps, device) for device in ("cuda", "cpu"))
    assert on_gpu.results == on_cpu.results and on_cpu.results[-2]["objects"]
    assert transfers(on_gpu)["blur"] == ("cuda:0", FRAMES, 0)  # where no detector looked
    np.testing.assert_array_equal(saved("cuda"), saved("cpu"))


@pytest.mark.parametrize("coding", [H264, AV1], ids=["h264", "av1"])
def test_nvdec_decodes_and_the_cpu_takes_over_what_it_refuses(tmp_path, coding):
    steps = [clip(coding), SAVE]
    run(tmp_path, steps, "cpu")
    assert "the CPU" not in run(tmp_path, steps, "cuda:1").err
    assert asked_of_driver("decoder") == [{"device": "1"}]
    refused = run(tmp_path, steps, env={"DRIVER_LACKS": "this codec"})
    assert len(re.findall("NVDEC refused .* 192x128 yuv420p, so the CPU decodes", refused.err)) == 1
    assert len(asked_of_driver("decoded")) == FRAMES
    np.testing.assert_array_equal(saved("cuda1"), saved("cpu"))
    np.testing.assert_array_equal(saved("cuda"), saved("cpu"))


def test_a_cameras_own_thread_can_use_nvdec_while_a_graph_is_captured(tmp_path):
    body = Path(clip()["decode"]).read_bytes()
    with serving("http", http_reply(body, {"Content-Length": len(body)})) as uri:
        run(tmp_path, [{"decode": uri}])
    assert len(asked_of_driver("decoded")) == FRAMES


@pytest.mark.skipif(
    bool(ctypes.util.find_library("nvcuvid")), reason="this machine has the real one"
)
def test_a_container_without_the_video_libraries_is_told_so(tmp_path):
    for name in LIBRARIES[1:]:
        (tmp_path / "driver" / name).unlink()
    errors = run(tmp_path, [clip(), {"write_video": "out.mp4"}]).err
    assert re.search("CPU decodes: .*libnvcuvid.so.1 .*NVIDIA_DRIVER_CAPABILITIES", errors)
    assert re.search("CPU encodes: .*libnvidia-encode.so.1", errors)
    assert len(read_frames("out.mp4")) == FRAMES


def test_nvenc_keeps_the_pixels_the_times_and_the_key_frames(tmp_path):
    run(tmp_path, [clip(), {"write_video": "out.mp4"}], "cuda:1")
    assert asked_of_driver("encoder") == [
        {"device": "1", "quality": "23", "bitrate": "0", "b_frames": "0"}
    ]
    np.testing.assert_array_equal(read_frames("out.mp4"), read_frames("in.mkv"))
    assert probe("out.mp4")["times"] == list(range(FRAMES))
    only_keys = "-skip_frame nokey -i out.mp4 -fps_mode passthrough -f rawvideo -"
    keys = ffmpeg(*only_keys.split())
    assert len(keys) == 2 * FRAME_BYTES  # at 0 and 4 seconds


def test_nvenc_takes_full_range_odd_sizes_and_frames_from_the_host(tmp_path):
    source = clip("-c:v libx264 -bf 0 -pix_fmt yuvj420p -colorspace bt709")
    crop = {"crop": {"x": 0, "y": 0, "width": 161, "height": 101}}
    on_host = {"gray": {"device": "cpu", "from": "decode"}}
    steps = [source, crop, {"write_video": "odd.mp4"}, on_host]
    moved = transfers(
        run(tmp_path, [*steps, {"write_video": {"path": "grey.mp4", "name": "grey"}}])
    )
    assert (moved["write_video"], moved["grey"]) == (("cuda:0", 0, 0), ("cuda:0", FRAMES, 0))
    assert len(asked_of_driver("encoded")) == 2 * FRAMES
    assert distance(read_frames("odd.mp4"), read_frames("in.mkv")[:, :100, :160]).mean() < 1.5


def test_the_cpu_encodes_where_the_card_has_no_session_to_give(tmp_path):
    writers = [
        {"write_video": {"path": f"{name}.mp4", "name": name, "quality": 100}} for name in "ab"
    ]
    outcome = run(tmp_path, [clip(), *writers], env={"DRIVER_SESSIONS": 1})
    assert outcome.err.count("so the CPU encodes") == 1
    assert len(asked_of_driver("encoded")) == FRAMES
    assert distance(read_frames("a.mp4"), read_frames("b.mp4")).mean() < 2


def test_clips_use_nvenc_unless_the_step_is_kept_on_the_cpu(tmp_path):
    clips = {"write_clips": {"path": "clip-{frame}.mp4", "events": "motion_start"}}
    run(tmp_path, [clip(), "motion", clips, {"write_video": {"path": "a.mp4", "device": "cpu"}}])
    assert len(asked_of_driver("encoder")) == 1
    [path] = Path().glob("clip-*.mp4")
    np.testing.assert_array_equal(read_frames(path), read_frames("in.mkv"))


def test_a_fault_of_nvenc_fails_the_stream(tmp_path):
    steps = [clip(), {"write_video": "out.mp4"}]
    outcome = run(tmp_path, steps, env={"DRIVER_LACKS": "a third frame"}, expect=1)
    assert "can't encode a frame" in outcome.err
