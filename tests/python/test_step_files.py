"""Python files under `plugins`: for the command, its server, a C application and a program."""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from setups import stream

import fovea
from e2e.command import fovea as command
from e2e.command import write_pipeline
from e2e.toy import constant_model
from support import BUILD, ROOT, release_only

STEPS = '''
import atexit, sys
import fovea
from helper import GREETING

journal = open("journal.txt", "w")  # which only the interpreter's end flushes
atexit.register(print, "at exit", file=sys.stderr)

@fovea.step
def greet(frame, times: int = 1, limit: float | None = None):
    """Greet each frame.

    Args:
        times: How often to
            say it.
        limit (float): Unused
    """
    journal.write(f"{frame.frame} ")
    frame.meta["greeting"] = GREETING * times
    frame.meta["prefix"] = sys.prefix
'''
TWO_FRAMES = {"counter": {"frames": 2}}


@pytest.fixture(autouse=True)
def steps(tmp_path, monkeypatch):
    """In a folder of their own, since paths start from the pipeline file's."""
    folder = tmp_path / "it's mine"
    folder.mkdir()
    (folder / "my_steps.py").write_text(STEPS)
    (folder / "helper.py").write_text("GREETING = 'grüß'")
    monkeypatch.setenv("FOVEA_PYTHON", sys.executable)
    monkeypatch.delenv("PYTHONPATH")
    return folder


def test_the_command_runs_a_file_in_the_environment_of_its_python(steps):
    path = write_pipeline(steps, [TWO_FRAMES, {"greet": 2}, "write_json"], plugins=["my_steps.py"])
    done = command("run", path, env={"LC_ALL": "C"})
    found = [(line["greeting"], line["prefix"]) for line in done.results]
    assert found == [("grüßgrüß", sys.prefix)] * 2
    assert Path("journal.txt").read_text() == "0 1 "
    assert done.err.endswith("at exit\n")


def test_check_and_plugins_know_its_properties(steps):
    path = write_pipeline(steps, [TWO_FRAMES, {"greet": {"time": 2}}], plugins=["my_steps.py"])
    assert "did you mean 'times'?" in command("check", path, expect=2).err
    lines = command("plugins", steps / "my_steps.py", "greet").out.splitlines()
    assert lines[0] == "greet: Greet each frame"
    assert [" ".join(line.split()) for line in lines[-5:]] == [
        *("times How often to say it", "a whole number; default 1", ""),
        *("limit Unused", "a number"),
    ]


def test_without_python_only_a_pipeline_that_needs_it_is_refused(steps):
    nowhere = {"FOVEA_PYTHON": "", "PATH": steps}
    path = write_pipeline(steps, [TWO_FRAMES], plugins=["my_steps.py"])
    error = command("check", path, env=nowhere, expect=2).err
    assert "cannot load 'my_steps.py': it needs Python" in error and "FOVEA_PYTHON" in error
    bare = steps / "bare"
    bare.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    bare.chmod(0o755)
    assert (
        "pip install cffi numpy" in command("check", path, env={"FOVEA_PYTHON": bare}, expect=2).err
    )
    plain = command("run", write_pipeline(steps, [TWO_FRAMES]), env={"LD_DEBUG": "files"})
    assert "libfovea" in plain.err and "libpython" not in plain.err


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import fovea\nimport no_such\n", "wrong.py:2: ModuleNotFoundError: No module named"),
        ("x = 1\n\ndef (:\n", "wrong.py:3: SyntaxError"),
        (
            "import fovea\n@fovea.step\ndef f(frame, x): pass\n",
            "wrong.py:2: InvalidError: property",
        ),
        ("def f(frame): pass\n", "it defines no step"),
        ("import fovea\nfovea.Pipeline('plugins: wrong.py\\n')", "it names itself"),
        (None, "there is no file"),
    ],
)
def test_a_fault_in_the_file_is_told_with_its_line(source, words):
    if source:
        Path("wrong.py").write_text(source)
    with pytest.raises(fovea.InvalidError, match=f"cannot load 'wrong.py': .*{words}"):
        fovea.Pipeline(stream("counter", plugins=["wrong.py"]))


def test_ctrl_c_while_a_file_runs_is_no_fault_of_the_files():
    Path("slow.py").write_text("raise KeyboardInterrupt")
    with pytest.raises(KeyboardInterrupt):
        fovea.Pipeline(stream("counter", plugins=["slow.py"]))


def test_a_files_steps_are_its_pipelines_alone_and_follow_its_changes():
    source = "import fovea\n@fovea.step\ndef private(frame):\n    frame.meta['n'] = {}\n"
    for number in (1, 22):
        Path("changing.py").write_text(source.format(number))
        run = fovea.run(stream(TWO_FRAMES, "private", plugins=["changing.py"]))
        assert [result.meta["n"] for result in run] == [number] * 2
    with pytest.raises(fovea.InvalidError, match="'private'"):
        fovea.Pipeline(stream(TWO_FRAMES, "private"))


DECODER = """
import fovea, itertools, os, signal, time
calls = itertools.count()

@fovea.decoder
def fixed(inference):
    if {stops}:
        time.sleep(0.03)
        if next(calls) == 5:
            os.kill(os.getpid(), signal.SIGTERM)
    return [[0, 0, 9, 9, {score}]]
"""


def test_an_interrupted_job_begins_again_once_its_decoder_is_edited(steps):
    model = constant_model(steps / "any.onnx", 32, rows=[[1.0]])
    for number in range(30):
        cv2.imwrite(str(steps / f"{number:02}.png"), np.zeros((32, 32, 3), np.uint8))
    infer = {"infer": {"model": str(model), "output": {"decoder": "fixed"}}}
    job = [{"decode": "*.png"}, infer, "boxes", {"write_json": "out.jsonl"}]
    path = write_pipeline(steps, job, plugins=["head.py"])
    for stops, score, code in [(True, 0.75, 143), (False, 0.5, 0)]:
        (steps / "head.py").write_text(DECODER.format(stops=stops, score=score))
        command("run", path, expect=code)
        (written,) = steps.parent.rglob("out.jsonl")
        lines = written.read_text().splitlines()
        assert {json.loads(line)["objects"][0]["score"] for line in lines} == {score}


APPLICATION = r"""
#include <fovea/fovea.h>
#include <signal.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    fv_manager *manager = fv_manager_new();
    fv_packet *result;
    if (fv_manager_load_file(manager, argv[1], NULL) || fv_manager_start(manager, NULL) ||
        fv_manager_receive(manager, "main", 60, &result))
        return 1;
    puts(fv_packet_to_json(result));
    /* It exits with the stream still running. */
    return signal(SIGINT, SIG_DFL) != SIG_DFL;
}
"""


@release_only  # a program that has ASan only by LD_PRELOAD hangs in setlocale()
def test_a_c_application_takes_it(steps):
    flags = [f"-I{ROOT}/core/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lfovea"]
    subprocess.run(["cc", "-xc", "-", *flags], input=APPLICATION, text=True, check=True)
    endless = [{"counter": {"frames": 10**9}}, "greet", "output"]
    path = write_pipeline(steps, endless, plugins="my_steps.py")
    assert json.loads(subprocess.check_output(["./a.out", path], timeout=60))["greeting"] == "grüß"
    assert Path("journal.txt").read_text().startswith("0 ")


def test_the_sample_reports_a_close_pair_once(manager):
    sample = str(ROOT / "samples/python/keep_apart.py")
    body = [{"input": {"objects": True}}, "track", {"keep_apart": {"seconds": 1}}, "output"]
    manager.load(stream(*body, plugins=sample))
    manager.start()
    boxes = [[10, 10, 40, 110], [45, 10, 75, 110], [200, 10, 230, 110]]
    picture, events = np.zeros((120, 240, 3), np.uint8), []
    for n in range(20):
        result = manager.submit("main", picture, time=n / 8, detections=boxes).result()
        events += [event for event in result.events if event.type == "too_close"]
    assert [{event.track, event.data["other"]} for event in events] == [{*result.track_ids[:2]}]
