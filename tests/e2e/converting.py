"""What the tests of `fovea convert` share."""

import os
import sys

from command import fovea, run_steps
from safetensors.numpy import load_file

# Another Python may have the heavy converters, which the tests' own does not.
PYTHON = os.environ.get("FOVEA_PYTHON", sys.executable)


def convert(folder, *arguments, python=PYTHON, env=None, **options):
    environment = {"FOVEA_PYTHON": python} | (env or {})
    return fovea("convert", *arguments, cwd=folder, env=environment, **options)


def tensors_of(folder, model, picture, **step):
    """What the model gives for a picture in a pipeline, by name."""
    steps = [{"decode": {"uri": picture}}, {"infer": {"model": model, **step}}]
    run_steps(folder, [*steps, {"write_tensors": {"path": "tensors.safetensors"}}])
    tensors = load_file(folder / "tensors.safetensors")
    (folder / "tensors.safetensors").unlink()
    return tensors
