"""Running the fovea command as a user would."""

import json
import os
import subprocess
from dataclasses import dataclass

from support import BUILD

FOVEA = BUILD / "bin" / "fovea"
PROBES = BUILD / "lib" / "test" / "probes.so"  # the plugins of tests/plugins


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def results(self):
        return [json.loads(line) for line in self.out.splitlines()]


def fovea(*arguments, cwd=None, env=None, expect=0, timeout=120, limits=()):
    """Runs the command and requires the exit code `expect`. `limits` are options of prlimit."""
    done = subprocess.run(
        [*(["prlimit", *limits] if limits else []), FOVEA, *arguments],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
    )
    assert done.returncode == expect, done.stderr
    return Outcome(done.returncode, done.stdout, done.stderr)


def write_pipeline(folder, steps, **top):
    """One stream, `main`, from steps such as "equalize" or {"resize": {"width": 8}}."""
    path = folder / "test.pipeline"
    document = {"version": 1, **top, "streams": {"main": steps}}
    path.write_text(json.dumps(document, default=str, ensure_ascii=False, indent=1))
    return path


def run_steps(folder, steps, **options):
    """Runs the steps in `folder`, from which their relative paths start."""
    return fovea("run", write_pipeline(folder, steps).name, cwd=folder, **options)
