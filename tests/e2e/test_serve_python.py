"""A served pipeline with steps in Python. tests/python has the rest on them."""

import sys

from rest import CAMERA, serve, write_file

STEPS = """
import fovea

@fovea.step
class Note:
    def __init__(self, number: int):
        self.number = number

    def __call__(self, frame):
        self.stream = frame.stream

    def close(self):
        with open(f"{self.stream}.txt", "w") as file:
            file.write(str(self.number))
"""
# Python does not free all that it has as it ends.
ENVIRONMENT = {"FOVEA_PYTHON": sys.executable, "ASAN_OPTIONS": "detect_leaks=0"}


def test_a_request_can_set_a_steps_number_but_cannot_name_a_file(tmp_path):
    (tmp_path / "steps.py").write_text(STEPS)
    (tmp_path / "other.py").write_text("open('ran', 'w')")
    params = {"code": "steps.py", "number": 1}
    steps = [CAMERA, {"note": "${number}"}]
    path = write_file(tmp_path, "noted", steps, plugins="${code}", params=params)
    with serve(tmp_path, path, env=ENVIRONMENT) as server:
        refusal = server.add("noted", "a", expect=400, code=str(tmp_path / "other.py"))
        assert "what the pipeline is made of" in str(refusal)
        server.add("noted", "b", number=2)
        server.wait_for("b", frames=1)
        server.wait_for("noted", frames=1)
    assert not (tmp_path / "ran").exists()
    assert [(tmp_path / f"{name}.txt").read_text() for name in ("noted", "b")] == ["1", "2"]
