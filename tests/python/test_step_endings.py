"""Ctrl-C and exit, while a step in Python is in the middle of a call."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from setups import ENDLESS, PATIENCE, until

from e2e.command import FOVEA, write_pipeline

STEPS = """
import threading, time
from pathlib import Path
from typing import Literal
import fovea

written = threading.Event()
journal = open("journal", "w")
journal.write("unflushed")

@fovea.step
def note(frame):
    if frame.frame == 4:
        written.set()

@fovea.step
class Stall:
    def __init__(self, how: Literal["sleep", "spin", "raise", "start"]):
        self.how, self.frames = how, 0
        if how == "start":
            Path("stalled").touch()
            time.sleep(1000)

    def __call__(self, frame):
        self.frames += 1
        if self.frames <= 5:
            return
        written.wait()
        Path("stalled").touch()
        if self.how == "sleep":
            time.sleep(1000)
        while self.how == "spin":
            try:
                sum(range(1000))
            except Exception:
                pass
        time.sleep(0.01)
        raise ValueError("again")

    def close(self):
        with open("closed", "a") as file:
            file.write("once")
"""
LOOP = "import fovea\nfor result in fovea.run('test.pipeline'): pass"
LEAVE = """
import fovea, os, time
manager = fovea.Manager()
manager.load("test.pipeline")
manager.start()
while not os.path.exists("stalled"):
    time.sleep(0.01)
"""
# Each with the signal that it gets, and its exit code.
PROGRAMS = {
    "command": ([FOVEA, "run", "test.pipeline"], signal.SIGINT, 128 + signal.SIGINT),
    "loop": ([sys.executable, "-c", LOOP], signal.SIGINT, -signal.SIGINT),
    "exit": ([sys.executable, "-c", LEAVE], None, 0),
}


def end(tmp_path, monkeypatch, program, how):
    monkeypatch.setenv("FOVEA_PYTHON", sys.executable)
    Path("steps.py").write_text(STEPS)
    writers = [{"write_json": "out.jsonl"}, {"write_video": "out.mp4"}]
    write_pipeline(tmp_path, [ENDLESS, {"stall": how}, *writers, "note"], plugins=["steps.py"])
    arguments, number, _ = PROGRAMS[program]
    with open("log", "w") as log, subprocess.Popen(arguments, stderr=log) as process:
        try:
            until(lambda: Path("stalled").exists() or process.poll() is not None)
            if number:
                process.send_signal(number)
            return process.wait(PATIENCE), Path("log").read_text()
        finally:
            process.kill()


@pytest.mark.parametrize("how", ["sleep", "spin", "raise"])
@pytest.mark.parametrize("program", PROGRAMS)
def test_outputs_are_finished_and_the_step_is_closed(tmp_path, monkeypatch, program, how):
    code, log = end(tmp_path, monkeypatch, program, how)
    has_failed_frames = (program, how) == ("command", "raise")
    assert code == (1 if has_failed_frames else PROGRAMS[program][2]), log
    assert not [word for word in ("stuck", "Cancelled", "ignored", "Fatal") if word in log], log
    assert (Path("closed").read_text(), Path("journal").read_text()) == ("once", "unflushed")
    lines = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [line["frame"] for line in lines if "error" not in line] == [0, 1, 2, 3, 4]
    assert cv2.VideoCapture("out.mp4").get(cv2.CAP_PROP_FRAME_COUNT) >= 5


def test_a_step_that_is_still_starting_is_left(tmp_path, monkeypatch):
    code, log = end(tmp_path, monkeypatch, "command", "start")
    assert (code, "stuck" in log, Path("closed").exists()) == (130, False, False)
