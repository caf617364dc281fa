"""GStreamer elements at the start, in the middle and at the end of a stream."""

import subprocess

import cv2
import numpy as np
import pytest
from command import fovea, run_steps, write_pipeline
from servers import running
from toy import found, patch_finder, patches

RED = (40, 20, 120, 90)


def gst(launch, **settings):
    return {"gst": {"launch": launch, **settings}}


def pattern(frames, caps="width=64,height=48"):
    source = f"videotestsrc pattern=red num-buffers={frames}"
    return gst(f"{source} ! video/x-raw,framerate=10/1,{caps}")


@pytest.fixture
def picture(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), patches(321, 181, red=RED))
    return {"decode": {"uri": "in.png"}}


@pytest.mark.parametrize("format", ["I420", "NV12", "RGB", "BGR", "Y444"])
def test_a_source_gives_its_frames_times_and_colours(tmp_path, format):
    source = pattern(3, f"width=65,height=47,format={format}")
    steps = [source, "write_json", {"write_images": {"path": "{frame}.png"}}]
    results = run_steps(tmp_path, steps).results
    assert [(r["time"], r["width"]) for r in results] == [(0, 65), (0.1, 65), (0.2, 65)]
    written = cv2.imread(str(tmp_path / "000002.png"))
    np.testing.assert_allclose(written, np.full((47, 65, 3), (0, 0, 255)), atol=3)


@pytest.mark.parametrize("launch", ["location=${input}", 'location="${input}"'])
def test_a_param_stays_one_value_in_a_launch_line(tmp_path, launch):
    name = "a b ! fakesink name=\"x\" 'y' \\ é;(z),.png"
    (tmp_path / name).write_bytes(cv2.imencode(".png", patches(33, 17))[1].tobytes())
    path = write_pipeline(tmp_path, [gst(f"filesrc {launch} ! decodebin"), "write_json"])
    [result] = fovea("run", path, name, cwd=tmp_path).results
    assert (result["width"], result["height"]) == (33, 17)


def test_a_filters_output_is_a_new_source_with_no_objects(tmp_path, picture):
    detect = [{"infer": {"model": patch_finder(tmp_path)}}, "boxes"]
    turn = gst("videoflip video-direction=90r")
    steps = [picture, *detect, turn, "write_json", {"write_images": {"path": "out.png"}}]
    [result] = run_steps(tmp_path, steps).results
    assert (result["width"], result["height"], "objects" in result) == (181, 321, False)
    expected = cv2.rotate(patches(321, 181, red=RED), cv2.ROTATE_90_CLOCKWISE)
    np.testing.assert_array_equal(cv2.imread(str(tmp_path / "out.png")), expected)


def test_a_scaled_filter_keeps_the_way_back_to_the_source(tmp_path, picture):
    shrink = "videoscale ! queue ! video/x-raw,width=160,height=160"
    detect = [{"infer": {"model": patch_finder(tmp_path)}}, "boxes", "write_json"]
    [result] = run_steps(tmp_path, [picture, gst(shrink, geometry="scaled"), *detect]).results
    assert found(result) == {"red": pytest.approx(RED, abs=3)}
    outcome = run_steps(tmp_path, [picture, gst(shrink, geometry="same")], expect=1)
    assert "use 'geometry: scaled'" in outcome.err


def test_a_frame_that_the_elements_drop_is_skipped(tmp_path):
    steps = [pattern(4), gst("identity drop-probability=1"), "write_json"]
    assert [r.get("skipped") for r in run_steps(tmp_path, steps).results] == [True] * 4


def test_a_filter_that_answers_late_is_refused(tmp_path):
    outcome = run_steps(tmp_path, [pattern(5), gst("videorate", geometry="same")], expect=1)
    assert "gave an earlier frame" in outcome.err


def test_a_sink_that_keeps_time_does_not_wait_for_the_sources_start(tmp_path):
    late = gst("videotestsrc num-buffers=2 timestamp-offset=3600000000000")
    steps = [late, "write_json", gst("fakesink sync=true")]
    assert run_steps(tmp_path, steps).results[0]["time"] == 3600


def test_a_sink_gets_every_frame_and_finishes_its_file(tmp_path):
    sink = gst("jpegenc ! avimux ! filesink location=out.avi")
    assert len(run_steps(tmp_path, [pattern(25), sink, "write_json"]).results) == 25
    video = cv2.VideoCapture(str(tmp_path / "out.avi"))
    assert (video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)) == (25, 10)


def test_an_elements_error_fails_the_stream(tmp_path):
    outcome = run_steps(tmp_path, [gst("filesrc location=gone.mp4 ! decodebin")], expect=1)
    assert "step 'gst': filesrc" in outcome.err and "gone.mp4" in outcome.err
    outcome = run_steps(tmp_path, [pattern(5), gst("identity error-after=2")], expect=1)
    assert "step 'gst#2': identity" in outcome.err


@pytest.mark.parametrize(
    "launch",
    [
        "videotestsrc is-live=true ! identity error-after=3",
        "videotestsrc is-live=true ! identity error-after=3 ! fakesink videotestsrc is-live=true",
    ],
    ids=["itself", "beside"],
)
def test_a_live_sources_error_is_heard(tmp_path, launch):
    with running(write_pipeline(tmp_path, [gst(launch)])) as run:
        run.wait_for_message("step 'gst': identity")


def test_a_live_source_that_ends_ends_the_stream(tmp_path):
    steps = [gst("videotestsrc is-live=true num-buffers=3"), "write_json"]
    assert run_steps(tmp_path, steps).results[-1]["frame"] == 2


# Holds up the thread that starts the elements, as a busy machine might, once appsink is bound for
# PLAYING and so takes frames.
SLOW_START = """
#include <gst/app/app.h>
static GstStateChangeReturn (*change)(GstElement *, GstStateChange);
static GstStateChangeReturn change_slowly(GstElement *sink, GstStateChange step) {
    if (step == GST_STATE_CHANGE_PAUSED_TO_PLAYING) {
        g_printerr("held up\\n");
        g_usleep(500000);
    }
    return change(sink, step);
}
GstBus *gst_element_get_bus(GstElement *element) {
    GstElementClass *sink = g_type_class_ref(GST_TYPE_APP_SINK);
    if (!change) {
        change = sink->change_state;
        sink->change_state = change_slowly;
    }
    return element->bus ? gst_object_ref(element->bus) : NULL;
}
"""


def test_a_source_that_fills_its_queue_while_starting_does_not_hang(tmp_path):
    library = tmp_path / "slow.so"
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "gstreamer-app-1.0"])
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library, *flags.split()]
    subprocess.run(command, input=SLOW_START, text=True, check=True)
    env = {"LD_PRELOAD": library, "ASAN_OPTIONS": "verify_asan_link_order=0:exitcode=99"}
    steps = [gst("videotestsrc num-buffers=6 ! identity sleep-time=50000"), "write_json"]
    outcome = run_steps(tmp_path, steps, env=env)
    assert len(outcome.results) == 6 and "held up" in outcome.err
