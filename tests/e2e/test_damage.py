"""Files that have lost a stretch, and sound ones that could be taken for such."""

import json
import subprocess

import numpy as np
import pytest
from command import run_steps
from media import H264, clip, ffmpeg, probe, read_picture
from test_decode import column, decode, decode_pixels

GOP = "-g 10 -sc_threshold 0"
X264 = f"{H264} {GOP} -bf 3 -b_strategy 0"
X265 = "-c:v libx265 -preset ultrafast -pix_fmt yuv420p -x265-params keyint=10:log-level=none"
MPEG2 = "-c:v mpeg2video -g 10 -bf 2 -q:v 2"


def film(path, options=X264, frames=60):
    source = f"testsrc2=size=160x120:rate=25,trim=end_frame={frames}"
    ffmpeg("-f", "lavfi", "-i", source, *options.split(), path)
    return path


def packets(path):
    """The video's, in the order in which they are stored."""
    options = "-v error -of json -select_streams v -show_entries packet=pos,size,pts_time"
    return json.loads(subprocess.check_output(["ffprobe", *options.split(), path]))["packets"]


def overwrite(path, begin, end, byte=0):
    data = path.read_bytes()
    path.write_bytes(data[:begin] + bytes([byte]) * (end - begin) + data[end:])


def make_hole(path):
    size = path.stat().st_size
    overwrite(path, size // 3, size // 2)


def join(path, *parts):
    """As FFmpeg does without encoding again. Each part is a file and its stated duration."""
    script = path.with_suffix(".txt")
    script.write_text("".join(f"file '{file}'\nduration {seconds}\n" for file, seconds in parts))
    ffmpeg("-f", "concat", "-safe", 0, "-i", script, "-c", "copy", path)
    return path


def good(results):
    return [result for result in results if "error" not in result]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(
            (name, X264)
            for name in ["a.mp4", "a.mkv", "a.ts", "a.m2ts", "a.flv", "a.avi", "a.h264"]
        ),
        *((name, X265) for name in ["hevc.mp4", "hevc.ts", "a.hevc"]),
        ("a.mpg", MPEG2),
        ("mpeg4.avi", f"-c:v mpeg4 {GOP} -q:v 2"),
        ("a.webm", "-c:v libvpx -g 10 -deadline realtime"),
        ("mjpeg.avi", "-c:v mjpeg"),
        ("a.mjpeg", ""),
        ("a.wmv", "-g 10 -q:v 2"),
        ("a.ogv", "-g 10 -q:v 9"),
    ],
)
def test_a_hole_in_a_video_is_marked(tmp_path, name, options):
    path = film(tmp_path / name, options)
    assert len(good(decode(tmp_path, path).results)) == 60
    make_hole(path)
    results = decode(tmp_path, path, expect=1).results
    failed = [index for index, result in enumerate(results) if "error" in result]
    assert failed and all("is damaged" in results[index]["error"] for index in failed)
    assert results[failed[-1] + 1]["discontinuity"]
    assert column(results, "frame") == list(range(len(results)))
    assert (np.diff(column(results, "time")) > 0).all()
    assert good(decode(tmp_path, path, expect=1, threads=4).results) == good(results)


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv"])
def test_frames_that_pass_as_good_are_the_sound_files(tmp_path, name, threads):
    path = film(tmp_path / name)
    sound = decode_pixels(tmp_path, path)[1]
    make_hole(path)
    steps = [{"decode": {"uri": path, "threads": threads}}, "write_json"]
    steps.append({"write_images": {"path": "{frame}.png"}})
    results = good(run_steps(tmp_path, steps, expect=1).results)
    assert len(results) >= 30
    for result in results:
        ours = read_picture(tmp_path / f"{result['frame']:06}.png")
        assert np.array_equal(ours, sound[round(result["time"] * 25)]), result


@pytest.mark.parametrize("threads", [1, 2, 4])
def test_concealed_frame_fails_with_all_that_follow_it_to_the_key_frame(tmp_path, threads):
    path = film(tmp_path / "a.mp4")
    packet = packets(path)[21]  # shown as frame 24, after three that refer to it
    begin, size = int(packet["pos"]), int(packet["size"])
    overwrite(path, begin + size // 4, begin + size, 0xFF)
    results = decode(tmp_path, path, expect=1, threads=threads).results
    assert [r["frame"] for r in results if "error" in r] == list(range(21, 30))


def test_b_frames_of_mpeg2_fail_with_the_concealed_frame_that_they_refer_to(tmp_path):
    path = film(tmp_path / "a.mp4", MPEG2)
    packet = packets(path)[1]  # shown as frame 3
    begin, size = int(packet["pos"]), int(packet["size"])
    overwrite(path, begin + size // 4, begin + size, 0xFF)
    results = decode(tmp_path, path, expect=1).results
    assert ["error" in result for result in results[:4]] == [False, True, True, True]


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.avi", "a.flv"])
def test_the_lost_stretch_is_named_though_all_that_is_left_decodes(tmp_path, name):
    path = film(tmp_path / name, f"{H264} -g 1")
    stored = packets(path)
    header = {"a.mkv": 4, "a.avi": 8}.get(name, 0)
    overwrite(path, int(stored[20]["pos"]) - header, int(stored[30]["pos"]) - 600)
    for start in 0, 1:
        results = decode(tmp_path, path, expect=1, start=start).results
        [at] = [index for index, result in enumerate(results) if "error" in result]
        after = results[at + 1]
        assert f"from 0.80 to {after['time']:.2f} seconds are lost" in results[at]["error"]
        assert after["discontinuity"] and 1.19 < after["time"] < 1.5
        assert results[-1]["time"] == pytest.approx(59 / 25)


@pytest.mark.parametrize("segment", [2, 5])
def test_missing_segment_of_a_playlist_fails(tmp_path, segment):
    path = film(tmp_path / "a.m3u8", f"{X264} -hls_time 0.4 -hls_list_size 0")
    assert len(decode(tmp_path, path).results) == 60
    (tmp_path / f"a{segment}.ts").unlink()
    outcome = decode(tmp_path, path, expect=1)
    assert len(good(outcome.results)) == 50 and "lost" in outcome.err


@pytest.mark.parametrize(
    ("name", "options"), [("a.mkv", ""), ("a.mp4", "-movflags frag_keyframe+empty_moov")]
)
def test_lost_end_fails(tmp_path, name, options):
    path = film(tmp_path / name, f"{X264} {options}")
    last = packets(path)[39]
    overwrite(
        path, int(last["pos"]) + int(last["size"]) + 4 * (name == "a.mkv"), path.stat().st_size
    )
    outcome = decode(tmp_path, path, expect=1)
    assert len(outcome.results) == 40 and "its end is lost" in outcome.err


@pytest.mark.parametrize("name", ["a.mjpeg", "a.y4m", "a.flv"])
def test_cut_is_noticed_without_an_index(tmp_path, name):
    path = film(tmp_path / name, "", frames=10)
    cut = sum(int(packet["size"]) for packet in packets(path)[:7]) + 1500
    if name == "a.flv":
        cut = int(packets(path)[7]["pos"])
    path.write_bytes(path.read_bytes()[:cut])
    outcome = decode(tmp_path, path, expect=1)
    assert len(outcome.results) == 7 and "is truncated" in outcome.err


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv", "a.avi", "a.mpg", "a.wmv"])
def test_pause_is_no_hole(tmp_path, name):
    source = ["-f", "lavfi", "-i", "testsrc2=s=160x120:d=4", "-f", "lavfi", "-i", "sine=d=5"]
    pause = ["-vf", r"select=not(between(n\,23\,71))", "-fps_mode", "passthrough"]
    ffmpeg(*source, *pause, tmp_path / name)
    results = decode(tmp_path, name).results
    assert len(results) == 51 and not any(column(results, "discontinuity"))


@pytest.mark.parametrize("options", [X264, X265, MPEG2])
@pytest.mark.parametrize("offset", [0, 1, 60])
def test_joined_transport_streams_are_sound(tmp_path, options, offset):
    first = film(tmp_path / "1.ts", options, frames=25)
    second = film(tmp_path / "2.ts", f"{options} -output_ts_offset {offset}", frames=25)
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    assert len(decode(tmp_path, "both.ts").results) == 50


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("options", [X264, f"{X264} -x264-params open-gop=1", X265, MPEG2])
def test_transport_stream_that_starts_between_key_frames_is_sound(tmp_path, options, threads):
    path = film(tmp_path / "a.ts", options)
    path.write_bytes(path.read_bytes()[int(packets(path)[3]["pos"]) + 188 :])
    assert 45 <= len(decode(tmp_path, path, threads=threads).results) <= 52


@pytest.mark.parametrize("threads", [1, 4])
def test_packet_that_holds_no_picture_is_no_damage(tmp_path, threads):
    """The last frame of a group becomes filler data."""
    path = film(tmp_path / "a.mp4", f"{H264} {GOP} -bf 0 -qp 51")
    packet, data = packets(path)[19], bytearray(path.read_bytes())
    begin, size = int(packet["pos"]), int(packet["size"])
    data[begin + 4 : begin + size] = bytes([12, *[0xFF] * (size - 6), 0x80])
    path.write_bytes(data)
    assert len(decode(tmp_path, path, threads=threads).results) == 59


def numbers(results):
    return [(r["frame"], r["time"], r.get("discontinuity")) for r in results]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("second", ["overlapping", "wrapped", "no B-frames"])
def test_every_is_exact_on_joined_clips(tmp_path, name, second):
    """The first is long enough for frames to be spared before the join comes into sight."""
    first = clip(tmp_path / f"1{name}", X264, frames=100)
    later = tmp_path / f"2{name}"
    if second == "wrapped":
        ffmpeg(
            "-r", 10, "-i", clip(tmp_path / "a.h264", X264, 40), "-c", "copy", tmp_path / "w.mp4"
        )
        ffmpeg("-i", tmp_path / "w.mp4", "-c", "copy", later)
    else:
        clip(later, X264 + " -bf 0" * (second == "no B-frames"), frames=40)
    path = join(tmp_path / name, (first, 9.5 if second == "overlapping" else 10), (later, 4))
    whole, pixels = decode_pixels(tmp_path, path)
    assert len(whole) == len(probe(path)["times"])
    for threads in 1, 3:
        thinned, thinned_pixels = decode_pixels(tmp_path, path, every=3, threads=threads)
        assert numbers(thinned) == numbers(whole)
        assert np.array_equal(thinned_pixels, pixels[::3])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_every_and_start_keep_their_numbers_past_damage(tmp_path, name):
    path = film(tmp_path / name, frames=300)
    make_hole(path)
    whole = numbers(decode(tmp_path, path, expect=1).results)
    assert numbers(decode(tmp_path, path, expect=1, every=3).results) == whole
    assert numbers(decode(tmp_path, path, start=10).results) == whole[-50:]
