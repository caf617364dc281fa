import os
import shutil
import struct

import numpy as np
import pytest
from command import run_steps
from media import (
    COLORS,
    H264,
    PASSWORD,
    UNEVEN,
    clip,
    distance,
    ffmpeg,
    http_reply,
    picture,
    probe,
    quarter_colors,
    quarters,
    quarters_clip,
    read_frames,
    read_picture,
    serving,
)

from support import DATA, needs_data

TO_JSON = {"write_json": {"path": "-"}}


def decode(folder, uri, expect=0, **properties):
    return run_steps(folder, [{"decode": {"uri": uri, **properties}}, TO_JSON], expect=expect)


def decode_pixels(folder, uri, **properties):
    """The results, and each frame's pixels."""
    saved = folder / "frames"
    shutil.rmtree(saved, ignore_errors=True)
    save = {"write_images": {"path": saved / "{frame}.png"}}
    results = run_steps(folder, [{"decode": {"uri": uri, **properties}}, save, TO_JSON]).results
    paths = sorted(saved.iterdir(), key=lambda path: int(path.stem))
    return results, [read_picture(path) for path in paths]


def column(results, key):
    return [result.get(key) for result in results]


def names(results):
    return [os.path.basename(source) for source in column(results, "source")]


def test_folder_is_sorted_and_strays_are_ignored(tmp_path):
    folder = tmp_path / "in"
    for name in ["b.JPG", "c.webp", "d.gif", "a.png", "._a.png", "inner.png/d.png"]:
        picture(folder / name)
    picture(folder / "no extension", format="PNG")
    (folder / "notes.txt").write_text("BMW at the gate, 10:30")
    clip(folder / "clip.mp4")
    os.mkfifo(folder / "pipe.jpg")
    results = decode(tmp_path, "in").results
    assert names(results) == ["a.png", "b.JPG", "c.webp", "d.gif", "no extension"]
    assert column(results, "frame") == [0, 1, 2, 3, 4]
    assert column(results, "time") == [None] * 5


def test_bad_pictures_fail_alone(tmp_path):
    whole = picture(tmp_path / "in/a.jpg").read_bytes()
    (tmp_path / "in/b.jpg").write_bytes(whole[:-60])
    (tmp_path / "in/c.jpg").symlink_to("nowhere")
    (tmp_path / "in/d.png").touch()
    (tmp_path / "in/e.HEIC").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    (tmp_path / "in/f.jpg").symlink_to("a.jpg")
    results = decode(tmp_path, "in", expect=1).results
    assert names(results) == ["a.jpg", "b.jpg", "c.jpg", "d.png", "e.HEIC", "f.jpg"]
    assert column(results, "width") == [96, None, None, None, None, 96]
    causes = ["truncated", "No such file", "empty", "HEIC"]
    for result, cause in zip(results[1:5], causes, strict=True):
        assert cause in result["error"]


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("shots [2]/*.png", ["[ab].png", "a.png", "b.png"]),
        ("shots [2]/[ab].png", ["[ab].png"]),
        ("*/?.{png,jpg}", ["a.png", "b.png", "c.jpg"]),
        ("**/*.jpg", ["c.jpg", "e.jpg", "top.jpg"]),
    ],
)
def test_globs(tmp_path, uri, expected):
    for name in ["b.png", "a.png", "[ab].png", "c.jpg", ".d.png", "x[1]/y/e.jpg", "../top.jpg"]:
        picture(tmp_path / "shots [2]" / name)
    (tmp_path / "shots [2]" / "loop").symlink_to("..")
    assert names(decode(tmp_path, uri).results) == expected


def test_content_counts_for_more_than_the_extension(tmp_path):
    picture(tmp_path / "png.mp4", format="PNG")
    results, [pixels] = decode_pixels(tmp_path, "png.mp4")
    assert "time" not in results[0]
    assert np.array_equal(pixels, quarters())
    clip(tmp_path / "video.jpg", f"{H264} -f mp4")
    assert len(decode(tmp_path, "video.jpg").results) == 10
    clip(tmp_path / "raw.avi", "-f mjpeg")
    assert len(decode(tmp_path, "raw.avi").results) == 10


def test_odd_names_are_only_names(tmp_path):
    picture(tmp_path / "a1.png", quarters(8, 8))
    picture(tmp_path / "a%d.png")
    assert column(decode(tmp_path, "a%d.png").results, "width") == [96]
    name = clip(tmp_path / "cam:1 '门' %d?.mp4").name
    assert names(decode(tmp_path, name).results) == [name] * 10


@pytest.mark.parametrize(
    ("uri", "message"),
    [
        ("empty", "has no pictures"),
        ("*.png", "no file matches"),
        ("*.txt", "has no pictures or videos"),
        ("missing.mp4", "No such file"),
        ("junk.mp4", "no video or picture"),
        ("nothing.mp4", "is empty"),
        ("notes.txt", "no video"),
        ("ftp://127.0.0.1/a.mp4", "rtsp, http or https"),
    ],
)
def test_nothing_to_read_is_an_error(tmp_path, uri, message):
    (tmp_path / "empty").mkdir()
    (tmp_path / "nothing.mp4").touch()
    (tmp_path / "junk.mp4").write_bytes(b"junk" * 100)
    (tmp_path / "notes.txt").write_text("a line of text\n" * 500)
    outcome = decode(tmp_path, uri, expect=1)
    assert message in outcome.err
    assert "@ 0x" not in outcome.err, "FFmpeg printed"


def test_audio_with_a_cover_is_not_video(tmp_path):
    cover = ["-i", picture(tmp_path / "cover.png"), "-map", "0", "-map", "1", "-c:v", "copy"]
    song = tmp_path / "song.m4a"
    ffmpeg("-f", "lavfi", "-i", "sine=d=0.2", *cover, "-disposition:v", "attached_pic", song)
    assert "no video, only audio" in decode(tmp_path, song, expect=1).err


def colored(matrix, range="tv", format="yuv420p", tag=None):
    tags = f"-colorspace {tag or matrix} -color_range {range}"
    return f"-vf scale=out_color_matrix={matrix}:out_range={range} -pix_fmt {format} {tags}"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("601.mp4", colored("smpte170m")),
        ("709.mp4", colored("bt709")),
        ("2020.mp4", colored("bt2020", format="yuv420p10le", tag="bt2020nc")),
        ("full-by-format.mp4", colored("bt709", "pc", "yuvj420p")),
        ("full-by-tag.webm", colored("bt709", "pc")),
        ("10-bit.mp4", colored("bt709", format="yuv420p10le")),
        ("10-bit-full.mp4", colored("bt709", "pc", "yuv420p10le")),
        ("422.mp4", colored("bt709", format="yuv422p")),
        ("444.mp4", colored("bt709", format="yuv444p")),
        ("nv12.nut", "-c:v rawvideo -pix_fmt nv12"),
        ("mjpeg.avi", "-c:v mjpeg -q:v 2 -pix_fmt yuvj422p"),
        ("raw.mjpeg", "-q:v 2"),
        ("planar-rgb.mp4", "-c:v libx264rgb"),
        ("bottom-up.avi", "-vf vflip -c:v rawvideo -pix_fmt bgr24 -flipped_raw_rgb 1"),
        ("palette.gif", "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse"),
    ],
)
def test_colors(tmp_path, name, options):
    _, frames = decode_pixels(tmp_path, quarters_clip(tmp_path / name, options))
    assert len(frames) == 2
    assert distance(quarter_colors(frames[0]), COLORS).max() <= 4


@pytest.mark.parametrize(("matrix", "size"), [("bt601", (720, 576)), ("bt709", (1280, 720))])
def test_untagged_color_goes_by_size(tmp_path, matrix, size):
    filters = f"scale=out_color_matrix={matrix},format=yuv420p,setparams=colorspace=unknown"
    path = quarters_clip(tmp_path / "a.mp4", f"-vf {filters} {H264}", *size)
    assert "color_space" not in probe(path)
    assert distance(quarter_colors(decode_pixels(tmp_path, path)[1][0]), COLORS).max() <= 4


def test_grey_video_of_odd_size_is_exact(tmp_path):
    path = clip(tmp_path / "a.mkv", "-c:v ffv1 -pix_fmt gray", size="33x21")
    assert np.array_equal(decode_pixels(tmp_path, path)[1], read_frames(path)[..., 0])


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("turn", [(1, 0, 0, 1), (0, 1, -1, 0), (-1, 0, 0, -1), (0, -1, 1, 0)])
def test_video_is_turned_upright(tmp_path, turn, mirror):
    def matrix(a, b, c, d):
        return struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)

    path = quarters_clip(tmp_path / "a.mp4", H264)
    before, _, after = path.read_bytes().rpartition(matrix(1, 0, 0, 1))
    path.write_bytes(before + matrix(turn[0] * mirror, turn[1] * mirror, *turn[2:]) + after)
    ours, theirs = decode_pixels(tmp_path, path)[1][0], read_frames(path)[0]
    assert ours.shape == theirs.shape
    assert distance(quarter_colors(ours), quarter_colors(theirs)).max() <= 4


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_variable_rate_keeps_its_times(tmp_path, name):
    path = clip(tmp_path / name, f"{UNEVEN} {H264}", frames=30)
    expected = [frame / 10 for frame in range(30) if frame % 3 == 0 or frame % 7 == 0]
    assert column(decode(tmp_path, path).results, "time") == pytest.approx(expected)


@pytest.mark.parametrize("name", ["raw.h264", "b-frames.avi"])
def test_missing_timestamps_follow_the_rate(tmp_path, name):
    results = decode(tmp_path, clip(tmp_path / name)).results
    assert column(results, "time") == pytest.approx(np.arange(10) / 10, abs=1e-4)


def test_size_changes_and_timestamps_restart(tmp_path):
    parts = [clip(tmp_path / f"{size}.ts", size=size).read_bytes() for size in ["96x64", "48x80"]]
    (tmp_path / "both.ts").write_bytes(b"".join(parts))
    results = decode(tmp_path, "both.ts").results
    assert column(results, "width") == [96] * 10 + [48] * 10
    assert column(results, "time") == pytest.approx(np.arange(20) / 10)
    assert [result["frame"] for result in results if result.get("discontinuity")] == [10]
    assert decode(tmp_path, "both.ts", start=1.5).results == results[15:]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("uneven.mp4", f"{UNEVEN} {H264} -g 4"),
        ("open-gop.mkv", f"{H264} -x264-params keyint=8:open-gop=1:b-adapt=0:scenecut=0"),
        ("one-key-frame.ts", H264),
        ("raw.h264", f"{H264} -g 8"),
        ("mpeg4.avi", "-c:v mpeg4 -g 8"),
    ],
)
def test_start_and_duration_give_a_slice_of_the_whole(tmp_path, name, options):
    path = clip(tmp_path / name, options, frames=40)
    results, frames = decode_pixels(tmp_path, path)
    wanted = [i for i, result in enumerate(results) if 2.399 < result["time"] < 3.299]
    part, part_frames = decode_pixels(tmp_path, path, start=2.4, duration="900ms", threads=2)
    assert part == [results[i] for i in wanted]
    assert np.array_equal(part_frames, [frames[i] for i in wanted])


@pytest.mark.parametrize(
    ("name", "keys", "spares"),
    [("a.mp4", {}, True), ("a.mkv", {"threads": 3, "start": 1.25}, True), ("a.ts", {}, False)],
)
def test_every_gives_the_chosen_frames_exactly_and_spares_others(tmp_path, name, keys, spares):
    path = clip(tmp_path / name, f"{H264} -g 10 -bf 3 -b_strategy 0", frames=41)
    whole, pixels = decode_pixels(tmp_path, path, **keys)
    thinned, thinned_pixels = decode_pixels(tmp_path, path, every=3, **keys)
    assert thinned == [row | {"skipped": True} if row["frame"] % 3 else row for row in whole]
    chosen = [image for row, image in zip(whole, pixels, strict=True) if row["frame"] % 3 == 0]
    assert np.array_equal(thinned_pixels, chosen)
    save = {"write_video": {"path": "out.mp4", "quality": 100}}
    run_steps(tmp_path, [{"decode": {"uri": path, "every": 3, **keys}}, save])
    video = read_frames(tmp_path / "out.mp4")
    least_change = distance(video[1:], video[:-1]).mean((1, 2, 3)).min()
    assert (least_change < 0.2) == spares, least_change


def test_every_is_exact_where_the_times_do_not_show_the_order_of_frames(tmp_path):
    raw = clip(tmp_path / "a.h264", f"{H264} -g 10 -bf 3 -b_strategy 0", frames=41)
    ffmpeg("-r", 10, "-i", raw, "-c", "copy", tmp_path / "wrapped.mp4")
    whole, pixels = decode_pixels(tmp_path, "wrapped.mp4")
    thinned, thinned_pixels = decode_pixels(tmp_path, "wrapped.mp4", every=3)
    assert len(thinned) == len(whole) and np.array_equal(thinned_pixels, pixels[::3])


def test_start_does_not_count_frames_that_an_edit_list_hides(tmp_path):
    whole = clip(tmp_path / "whole.mp4", f"{H264} -g 8", frames=40)
    ffmpeg("-ss", "0.5", "-i", whole, "-c", "copy", tmp_path / "cut.mp4")
    assert column(decode(tmp_path, "cut.mp4", start=3).results, "frame") == [30, 31, 32, 33, 34]


def test_start_past_the_end_is_an_error(tmp_path):
    outcome = decode(tmp_path, clip(tmp_path / "a.mp4"), start="1:30", expect=1)
    assert "`start` is 90 seconds" in outcome.err
    assert "at 0.9" in outcome.err


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_truncated_video_gives_its_frames_and_then_fails(tmp_path, name):
    path = clip(tmp_path / name, "-c:v mjpeg -movflags faststart", frames=20)
    data = path.read_bytes()
    starts = [at for at in range(len(data)) if data.startswith(b"\xff\xd8\xff", at)]
    for cut in starts[12] - 8 * (name == "a.avi"), starts[12] + 300:
        path.write_bytes(data[:cut])
        outcome = decode(tmp_path, path, expect=1)
        assert column(outcome.results, "frame") == list(range(12))
        assert "is truncated" in outcome.err


@pytest.mark.parametrize("name", ["a.ts", "a.m2ts"])
def test_transport_stream_is_truncated_only_if_it_ends_within_a_packet(tmp_path, name):
    path = clip(tmp_path / name, f"{H264} -bf 0")
    whole = path.read_bytes()
    path.write_bytes(whole + bytes(1000))
    assert len(decode(tmp_path, path).results) == 10
    path.write_bytes(whole + whole[:100])
    outcome = decode(tmp_path, path, expect=1)
    assert len(outcome.results) == 10 and "is truncated" in outcome.err


def test_raw_stream_that_ends_within_a_frame_is_truncated(tmp_path):
    path = clip(tmp_path / "a.h264", f"{H264} -g 1")
    path.write_bytes(path.read_bytes()[:-300])
    outcome = decode(tmp_path, path, expect=1)
    assert len(outcome.results) == len(probe(path)["times"]) and "is truncated" in outcome.err


def test_frame_that_cannot_be_decoded_keeps_its_number_and_fails(tmp_path):
    path = clip(tmp_path / "a.avi", "-c:v png")
    parts = path.read_bytes().split(b"IHDR")
    path.write_bytes(b"IHDR".join(parts[:5]) + b"junk" + b"IHDR".join(parts[5:]))
    results = decode(tmp_path, path, expect=1).results
    assert column(results, "time") == pytest.approx(np.arange(10) / 10)
    assert [result["frame"] for result in results if "error" in result] == [4]
    assert "the frame at 0.40 seconds is lost" in results[4]["error"]


def test_hevc_joined_between_key_frames_waits_for_one(tmp_path):
    settings = "keyint=10:bframes=0:scenecut=0:log-level=none"
    whole = clip(tmp_path / "whole.mkv", f"-c:v libx265 -x265-params {settings}", frames=20)
    ffmpeg("-i", whole, "-ss", "0.4", "-c", "copy", "-copyinkf", tmp_path / "late.mkv")
    assert len(decode(tmp_path, "late.mkv").results) == 10


@needs_data
def test_real_video_has_ffprobes_frames(tmp_path):
    path = DATA / "video/pedestrians.mp4"
    times = np.array(probe(path)["times"])
    assert column(decode(tmp_path, path).results, "time") == pytest.approx(
        times - times[0], abs=2e-6
    )


def test_file_over_http_is_read_whole(tmp_path):
    body = clip(tmp_path / "a.mp4", f"{H264} -movflags faststart", frames=50).read_bytes()
    with serving("http", http_reply(body, {"Content-Length": len(body)})) as uri:
        outcome = decode(tmp_path, uri)
    assert column(outcome.results, "frame") == list(range(50))
    assert column(outcome.results, "utc") == [None] * 50
    assert PASSWORD not in outcome.out + outcome.err


def test_a_file_that_cannot_be_streamed_is_named(tmp_path):
    body = clip(tmp_path / "a.mp4", "-c:v mjpeg -q:v 1 -s 1280x720", frames=50).read_bytes()
    with serving("http", http_reply(body, {"Content-Length": len(body)})) as uri:
        assert "whose index is at its end" in decode(tmp_path, uri, expect=1).err


def test_http_refusal_is_named(tmp_path):
    with serving("http", http_reply(b"", {}, "401 Unauthorized")) as uri:
        outcome = decode(tmp_path, uri, expect=1)
    assert "401" in outcome.err
    assert PASSWORD not in outcome.err


def test_server_that_never_answers_times_out(tmp_path):
    with serving("rtsp", lambda reader, writer: None, freezes=True) as uri:
        outcome = decode(tmp_path, uri, timeout="200ms", reconnect=False, expect=1)
    assert "sent no video for 0.2 seconds" in outcome.err
