"""`rtsp_out` and `show`, as a viewer sees them."""

import contextlib
import ctypes
import ctypes.util
import signal
import subprocess
import time

import numpy as np
from command import fovea, run_steps, write_pipeline
from media import (
    COLORS,
    H264,
    distance,
    ffmpeg,
    picture,
    quarter_colors,
    quarters_clip,
    serving,
    silence,
)
from PIL import ImageGrab
from servers import (
    PATIENCE,
    SECRET,
    SECRET_PART,
    USER,
    Process,
    RtspServer,
    needs,
    running,
    wait_for,
)


def long_clip(folder, seconds=600):
    short = quarters_clip(folder / "short.mp4", H264)
    ffmpeg("-stream_loop", seconds * 5 - 1, "-i", short, "-c", "copy", folder / "long.mp4")
    return {"decode": {"uri": "long.mp4"}}


def first_frame(uri):
    """As FFmpeg sees it, or None while there is nothing to see."""
    command = (
        f"ffmpeg -nostdin -v quiet -rtsp_transport tcp -analyzeduration 1 -fpsprobesize 0 -i {uri}"
    )
    command += " -frames:v 1 -f rawvideo -pix_fmt rgb24 -"
    data = subprocess.run(command.split(), capture_output=True, timeout=60).stdout
    return [np.frombuffer(data, np.uint8).reshape(64, 96, 3)] if data else None


@needs("mediamtx")
def test_rtsp_out_plays_in_real_time_and_outlives_its_server(tmp_path):
    server = RtspServer(tmp_path, guarded=True)
    out = {"rtsp_out": {"uri": server.uri(), "user": USER, "password": SECRET}}
    path = write_pipeline(tmp_path, [long_clip(tmp_path), out, "write_json"])
    began = time.monotonic()
    with server, running(path, "--verbose") as run:
        run.wait_for_message("Connection refused")
        for _ in range(2):
            server.kill()
            server.start()
            (frame,) = wait_for(lambda: first_frame(server.uri(login=True)))
            assert distance(quarter_colors(frame), COLORS).max() <= 6
        server.freeze()
        run.wait_for_results(3)
        run.process.send_signal(signal.SIGINT)
        assert run.process.wait(PATIENCE) in (1, 130)  # 1 if the outages cost a frame
    assert run.results[-1]["time"] < time.monotonic() - began
    assert SECRET_PART not in run.err


@needs("mediamtx")
def test_rtsp_out_tells_of_a_wrong_password(tmp_path):
    with RtspServer(tmp_path, guarded=True).start() as server:
        out = {"rtsp_out": {"uri": server.uri(), "user": USER, "password": "wrong"}}
        outcome = run_steps(
            tmp_path, [{"decode": {"uri": picture(tmp_path / "a.png")}}, out], expect=1
        )
    assert "refused the user or the password" in outcome.err
    assert "1 of 1 frames did not reach" in outcome.err


def test_rtsp_server_that_never_answers_stalls_nothing(tmp_path):
    with serving("rtsp", silence, freezes=True) as uri:
        steps = [long_clip(tmp_path), {"rtsp_out": {"uri": uri}}, "write_json"]
        with running(write_pipeline(tmp_path, steps)) as run:
            run.wait_for_results(5)
            run.interrupt(expect=1)
    assert "did not reach rtsp://me:***@" in run.err


class Display(Process):
    def __init__(self):
        command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
        self.process = subprocess.Popen(
            [*command, "-screen", "0", "200x100x24"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.name = f":{int(self.process.stdout.readline())}"

    def kill(self):
        """Gently, so that it removes its socket."""
        self.process.terminate()
        self.thaw()
        self.process.wait()

    def shows(self, x, y, width, height):
        seen = np.asarray(ImageGrab.grab(xdisplay=self.name))[y : y + height, x : x + width]
        corners = seen[np.ix_([0, -1], [0, -1])]
        return distance(corners, COLORS).max() <= 6

    @contextlib.contextmanager
    def window(self):
        """Xlib, its connection, and the only window."""
        xlib = ctypes.CDLL(ctypes.util.find_library("X11"))
        xlib.XOpenDisplay.restype = ctypes.c_void_p
        connection = ctypes.c_void_p(xlib.XOpenDisplay(self.name.encode()))
        children, spare = ctypes.POINTER(ctypes.c_ulong)(), ctypes.byref(ctypes.c_ulong())
        root = xlib.XDefaultRootWindow(connection)
        xlib.XQueryTree(connection, root, spare, spare, ctypes.byref(children), spare)
        yield xlib, connection, children[0]
        xlib.XCloseDisplay(connection)


@needs("Xvfb")
def test_window_shows_the_frames_follows_its_size_and_ends_the_stream(tmp_path):
    path = write_pipeline(tmp_path, [long_clip(tmp_path), "show"])
    with Display() as display, running(path, env={"DISPLAY": display.name}) as run:
        run.wait_for(lambda: display.shows(0, 0, 96, 64))
        with display.window() as (xlib, connection, window):
            xlib.XResizeWindow(connection, window, 200, 96)
        run.wait_for(lambda: display.shows(28, 0, 144, 96))
        with display.window() as (xlib, connection, window):
            xlib.XDestroyWindow(connection, window)
        run.finish()


@needs("Xvfb")
def test_frozen_display_holds_up_no_stop(tmp_path):
    steps = [long_clip(tmp_path), {"resize": {"width": 960}}, {"show": {"real_time": False}}]
    with (
        Display() as display,
        running(write_pipeline(tmp_path, steps), env={"DISPLAY": display.name}) as run,
    ):
        run.wait_for(lambda: display.shows(0, 0, 135, 90))
        display.freeze()
        run.interrupt(expect=130)


def test_without_a_display_show_says_so(tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    path = write_pipeline(tmp_path, [{"decode": {"uri": picture(tmp_path / "a.png")}}, "show"])
    assert "there is no display" in fovea("run", path, expect=1).err
    assert "can't open the display" in fovea("run", path, env={"DISPLAY": "none"}, expect=1).err
