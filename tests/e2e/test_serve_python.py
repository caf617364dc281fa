"""A served pipeline with steps in Python. tests/python has the rest on them."""

import base64
import sys

import cv2
import numpy as np
from rest import CAMERA, serve, write_file

STEPS = """
import fovea, numpy as np

@fovea.step
class Note:
    def __init__(self, number: int):
        self.number = number

    def __call__(self, frame):
        self.stream = frame.stream

    def close(self):
        with open(f"{self.stream}.txt", "w") as file:
            file.write(str(self.number))

@fovea.step(hides=True)
def cover(frame):
    frame.image = np.full((frame.height, frame.width, 3), (0, 0, 255), np.uint8)
"""
# Python does not free all that it has as it ends.
ENVIRONMENT = {"FOVEA_PYTHON": sys.executable, "ASAN_OPTIONS": "detect_leaks=0"}


def test_the_page_shows_a_hidden_frame_and_a_request_cannot_name_a_file(tmp_path):
    (tmp_path / "steps.py").write_text(STEPS)
    (tmp_path / "other.py").write_text("open('ran', 'w')")
    params = {"code": "steps.py", "number": 1}
    steps = [CAMERA, {"note": "${number}"}, "cover"]
    path = write_file(tmp_path, "noted", steps, plugins="${code}", params=params)
    with serve(tmp_path, path, env=ENVIRONMENT) as server:
        refusal = server.add("noted", "a", expect=400, code=str(tmp_path / "other.py"))
        assert "what the pipeline is made of" in str(refusal)
        server.add("noted", "b", number=2)
        server.wait_for("b", frames=1)
        shown = np.frombuffer(base64.b64decode(server.view("noted")["jpeg"]), np.uint8)
        assert np.abs(cv2.imdecode(shown, cv2.IMREAD_COLOR) - [0, 0, 255]).max() < 8
    assert not (tmp_path / "ran").exists()
    assert [(tmp_path / f"{name}.txt").read_text() for name in ("noted", "b")] == ["1", "2"]
