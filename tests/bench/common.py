"""What the benchmarks that run the command share."""

import json
import os
import subprocess
import sys

from places import BUILD, DATA

FOVEA = BUILD / "bin" / "fovea"
FOLDER = BUILD / "bench"
MIN_SCORE = 0.01
MODEL_PATH = f"{os.environ.get('FOVEA_MODEL_PATH', '')}:{DATA / 'models'}"
ENVIRONMENT = os.environ | {"FOVEA_MODEL_PATH": MODEL_PATH, "XDG_STATE_HOME": str(FOLDER / "state")}


def output_of(*command):
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def write_pipeline(name, steps):
    FOLDER.mkdir(exist_ok=True)
    path = FOLDER / f"{name}.pipeline"
    path.write_text(json.dumps({"streams": {name: steps}}, default=str))
    return path


def results_of(*arguments):
    return [json.loads(line) for line in output_of(FOVEA, "run", *arguments).splitlines()]


def detect_in(pictures, model, before=()):
    """With the low threshold that mAP is measured at."""
    steps = [{"decode": {"uri": pictures}}, *before, {"infer": {"model": model}}]
    steps += [{"boxes": {"min_score": MIN_SCORE}}, "write_json"]
    return results_of(write_pipeline("detect", steps))


def require_data():
    if not DATA.is_dir():
        sys.exit("This benchmark needs the labelled pictures: set FOVEA_TEST_DATA.")
