"""Other frameworks' models, by their usual converters, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

from .messages import Failure, say
from .request import Kind

OPSET = "17"
LAST_LINES = 6
TF2ONNX_FLAGS = {Kind.TFLITE: "--tflite", Kind.SAVED_MODEL: "--saved-model", Kind.KERAS: "--keras"}


def run_converter(module: str, arguments: list[str], made: Path, scratch: Path) -> Path:
    """They print pages of warnings, so only the end is shown, and only if they fail."""
    say(f"Converting with {module}")
    done = subprocess.run(
        [sys.executable, "-m", module, *arguments],
        cwd=scratch,  # `-m` imports from the working folder
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode or not made.is_file():
        last = done.stdout.strip().splitlines()[-LAST_LINES:]
        raise Failure("\n  ".join([f"{module} cannot convert the model:", *last]))
    return made


def from_tensorflow(model: Path, kind: Kind, scratch: Path) -> Path:
    made = scratch / "tf2onnx" / "model.onnx"
    arguments = [TF2ONNX_FLAGS[kind], str(model.absolute()), "--opset", OPSET]
    return run_converter("tf2onnx.convert", [*arguments, "--output", str(made)], made, scratch)
