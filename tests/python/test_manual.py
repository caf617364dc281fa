"""The examples of docs/python.md and samples/python/, with a toy model as the detector."""

import re
import runpy
import shutil
import sys
from pathlib import Path

import cv2
import pytest
from setups import person_finder, walker

from e2e.media import read_picture
from e2e.toy import patches
from support import ROOT

EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)


@pytest.fixture(autouse=True)
def files(tmp_path):
    person_finder(tmp_path)
    # Where it is bundled, it finds the real card beside it first.
    shutil.copy(ROOT / "pipelines" / "pedestrian.pipeline", "pedestrian")
    cv2.imwrite("photo.jpg", patches(64, 64, red=(8, 8, 40, 40)))


def test_the_manuals_examples(capsys):
    walker(Path("clip.mp4"))
    printed, scope = [], {}
    for example in EXAMPLES:
        exec(example, scope)
        printed.append(capsys.readouterr().out.splitlines())
    model, pipelines, manager, awaited = printed
    assert model[0].startswith("['person'] [[") and read_picture("seen.jpg").shape == (64, 64, 3)
    assert [line.split()[:2] for line in pipelines[:5]] == [[str(n), "person"] for n in range(5)]
    assert pipelines[5:] == ["clip 5", "photo 1"] and Path("photo.jsonl").exists()
    assert manager == ["['person']"] and awaited[0] == "['person']" and awaited[-1] == "[1]"


def sample(name, *arguments, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    runpy.run_path(str(ROOT / "samples" / "python" / name))


def test_the_samples(capsys, monkeypatch):
    sample("count_people.py", walker("clip.mp4"), monkeypatch=monkeypatch)
    assert capsys.readouterr().out == "clip.mp4: 1 at 0.0 s\n"
    sample("label_pictures.py", "photo.jpg", "clip.mp4", monkeypatch=monkeypatch)
    photo, clip = capsys.readouterr().out.splitlines()
    assert photo == "photo.jpg: person" and clip.startswith("clip.mp4: input: ")
