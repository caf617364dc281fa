"""The processor time of installing the last commit with pip, with no GPU and no compiler cache.

usage: ./dev bench install [git|wheel]

`git` is `pip install git+file://...`; `wheel` builds one, and installs that. Outside the checkout,
the installed package then runs the sample notebook and `pedestrian`.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.common import MODEL_PATH, require_data
from places import DATA, ROOT

TARGET_SECONDS = 120
FOR_THE_NOTEBOOK = ["ipykernel", "matplotlib", "nbclient", "pandas"]


def processor_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main(folder, route="git"):
    require_data()
    unwanted = ("FOVEA_", "PYTHON", "CMAKE_", "CCACHE_")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(unwanted)}
    environment |= {"CCACHE_DISABLE": "1", "FOVEA_MODEL_PATH": MODEL_PATH}
    environment |= {"XDG_CACHE_HOME": str(folder / "cache"), "IPYTHONDIR": str(folder / "ipython")}
    environment["PATH"] = f"{folder}/venv/bin:{environment['PATH']}"

    def run(*command):
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stdout + done.stderr)
        return done.stdout

    run(sys.executable, "-m", "venv", "venv")
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    source = ["--config-settings", "cmake.define.FOVEA_CUDA=OFF", f"git+{ROOT.as_uri()}@{commit}"]
    before = processor_seconds()
    if route == "wheel":
        run("pip", "wheel", "--no-deps", *source)
        source = list(folder.glob("fovea-*.whl"))
    run("pip", "install", *source)
    seconds = processor_seconds() - before
    print(f"Installing by {route} took {seconds:.0f} s of processor time.")

    people = json.loads(run("fovea", "run", "pedestrian", min((DATA / "coco/images").iterdir())))
    print(f"`pedestrian` found {len(people['objects'])} people.")
    run("pip", "install", "--no-compile", *FOR_THE_NOTEBOOK)
    run("jupyter", "execute", shutil.copy(ROOT / "samples/python/tour.ipynb", folder))
    print("The notebook ran.")
    if not people["objects"] or seconds > TARGET_SECONDS:
        sys.exit(f"That is no people, or over {TARGET_SECONDS} s.")


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["git"], ["wheel"]):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
