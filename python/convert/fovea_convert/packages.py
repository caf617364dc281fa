"""The Python packages that each job needs, and the command that installs them."""

import os
import shlex
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from .messages import Failure
from .request import Kind, Request

# From a module's name to its package's. The extras of Fovea's own package have the same.
BASIC = {
    "numpy": "numpy",
    "onnx": "onnx",
    "onnxruntime": "onnxruntime",
    "yaml": "pyyaml",
    "safetensors": "safetensors",
}
TENSORFLOW = {"tensorflow": "tensorflow", "tf2onnx": "tf2onnx"}
HUGGING_FACE = {
    "optimum.exporters.onnx": "optimum-onnx",
    "timm": "timm",
    "PIL": "pillow",
}
BY_KIND = {
    Kind.TFLITE: TENSORFLOW,
    Kind.SAVED_MODEL: TENSORFLOW,
    Kind.KERAS: TENSORFLOW,
}


def is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # its parent is missing
        return False


def belongs_to_the_system() -> bool:
    """pip refuses to add to a Python that a distribution manages."""
    marker = Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED")
    return sys.prefix == sys.base_prefix and (marker.exists() or not is_installed("pip"))


def require_packages(request: Request, more: dict[str, str] | None = None, why: str = "") -> None:
    needed = BASIC | BY_KIND.get(request.kind, {}) | (more or {})
    missing = [package for module, package in needed.items() if not is_installed(module)]
    if not missing:
        return
    commands = [[sys.executable, "-m", "pip", "install", *missing]]
    note = ""
    if belongs_to_the_system():
        python = str(request.environment / "bin" / "python")
        commands = [
            [sys.executable, "-m", "venv", str(request.environment)],
            [python, "-m", "pip", "install", *needed.values()],
        ]
        if os.environ.get("FOVEA_PYTHON"):
            note = f"\nThen set FOVEA_PYTHON to {python}"
    raise Failure(
        f"{why}this needs Python packages that {sys.executable} lacks: {', '.join(missing)}. "
        "Run:\n  " + " && ".join(map(shlex.join, commands)) + note
    )
