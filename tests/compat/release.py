"""The fixtures in released/, and what their tests share with record_release.py, which made them.

Most fixtures are folders, each kept as a YAML map from a file's path to its content.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from abi import output_of

from e2e.command import FOVEA, PROBES, fovea
from support import BUILD

RELEASED = Path(__file__).parent / "released"
MTIME = 1_600_000_000_123_456_789  # of every input, since a journal has it to the nanosecond
WITH_PROBES = {"FOVEA_PLUGIN_PATH": PROBES}


def load(name):
    return yaml.safe_load((RELEASED / f"{name}.yaml").read_text())


def unpack(files, folder):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(path, ns=(MTIME, MTIME))
    return folder


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def like(today, released):
    """`today`, cut down to compare equal with `released` if it has only gained keys."""
    if isinstance(today, dict) and isinstance(released, dict):
        return {key: like(today[key], released[key]) for key in released if key in today}
    if isinstance(today, list) and isinstance(released, list) and len(today) == len(released):
        return list(map(like, today, released))
    if isinstance(today, float) and today == pytest.approx(released, abs=0.011):
        return released
    return today


def compile_c(folder, *arguments):
    search = os.environ | {"PKG_CONFIG_PATH": str(BUILD / "lib/pkgconfig")}
    flags = shlex.split(output_of("pkg-config", "--cflags", "--libs", "fovea", env=search))
    output_of("cc", "-Wall", "-Werror", *arguments, *flags, cwd=folder)


def build_examples(examples, folder):
    """Leaves the manual's and the samples' files in `folder`, built, with toy models and inputs."""
    unpack(examples, folder)
    module = ["-shared", "-fPIC", "-Wl,-z,defs"]
    sample = [f"samples/custom-plugin/{name}.c" for name in ("sepia", "crowd", "peaks")]
    compile_c(folder, *module, "docs/plugins-1.c", "-o", "binarize.so")
    compile_c(folder, *module, *sample, "-o", "custom.so")
    compile_c(folder, "docs/plugins-2.c", "-o", "plugin-test")
    compile_c(folder, "docs/applications-1.c", "-o", "one-picture")
    compile_c(folder, "docs/applications-2.c", "-o", "with-callback")
    compile_c(folder, "samples/c-app/detect.c", "-pthread", "-o", "detect")
    compile_c(folder, "-c", "docs/geometry-1.c", "samples/custom-plugin/solarize.c")
    return folder


def lay_out(example, built, folder):
    """Writes example.pipeline, and stands in for the files that its reader would have."""
    text, files = example["pipeline"], example.get("files", {})
    named = r"(?<=[ \[\"])[\w.][\w./-]*\.(?:so|txt|names)\b|(?<=file:)\w[^}]*"
    for name in re.findall(named, text + "".join(files.values())):
        library = built / ("binarize.so" if name.endswith("binarize.so") else "custom.so")
        files = files | {name: library.read_bytes() if name.endswith(".so") else "a\nb\n"}
    for name in re.findall(r"(?:uri|input): (\w+\.mp4)", text):
        files = files | {name: (built / "clip.mp4").read_bytes()}
    unpack(files | {"example.pipeline": text}, folder)


def check(example, built, folder):
    """What `fovea check` objects to in a pipeline, but for weights that only a reader has."""
    lay_out(example, built, folder)
    variables = re.findall(r"\$\{env:(\w+)\}", example["pipeline"])
    environment = os.environ | dict.fromkeys(variables, "value")
    command = [FOVEA, "check", "example.pipeline"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode in (0, 2), done.stderr
    excused = r"warning:|must first be built|there is no file '.*\.onnx'|weights of .* are missing"
    lines = done.stderr.splitlines() if done.returncode else []
    return [line for line in lines if not re.search(excused, line)]


def run_example(command, folder, package=""):
    """Runs a line of shell with toy models. `package` is the folder that holds the Python one."""
    environment = os.environ | {
        "PATH": f"{FOVEA.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "FOVEA_MODEL_PATH": str(folder / "models"),
        "FOVEA_BUILD": str(BUILD),
        "PYTHONPATH": str(package),
    }
    lines = output_of("sh", "-ec", command, cwd=folder, env=environment, timeout=120).splitlines()
    return [json.loads(line) if line.startswith("{") else line for line in lines]


def run_pipeline(example, inputs, built, folder):
    """Its results on the clip, and then the names of the files that it wrote."""
    lay_out(example, built, unpack(inputs, folder))
    before = set(folder.rglob("*"))
    source = "clip.mp4" if "${input}" in example["pipeline"] else ""
    printed = run_example(f"fovea run example.pipeline {source}", folder)
    written = (path.relative_to(folder) for path in set(folder.rglob("*")) - before)
    return printed + sorted(re.sub(r"\d{8}T[\w.]*Z", "UTC", str(path)) for path in written)


def step_names():
    """Each step, decoder, event and property, with each property's choices and its default."""
    names = set()
    sections = re.split(r"^### (\S+).*", fovea("plugins", "--markdown").out, flags=re.M)
    for step, text in zip(sections[1::2], sections[2::2], strict=True):
        names.add(step)
        for events in re.findall(r"Its events: (.*)", text):
            names |= {f"{step} raises {event}" for event in re.findall(r"`(\w+)`", events)}
        for key in re.findall(r"A lone value is its `(\w+)`", text):
            names.add(f"{step} alone takes {key}")
        for key, takes, default in re.findall(r"^\| `([\w.]+)` \| (.*?) \| (.*?) \|", text, re.M):
            names.add(f"{step}.{key}")
            if takes.startswith("one of "):
                names |= {f"{step}.{key}={choice}" for choice in takes[7:].split(", ")}
            if default.startswith("`"):
                names.add(f"{step}.{key} is {default.strip('`')}")
    return names


def command_names():
    names = set(re.findall(r"^  (\S+)", fovea("--help").out, re.M))
    for command in sorted(names):
        options = re.findall(r"^ +(?:(-\w), )?(--[\w-]+)", fovea(command, "--help").out, re.M)
        names |= {f"{command} {flag}" for flags in options for flag in flags if flag}
    return names


def bundled_names():
    """The bundled pipelines with their params, and the cards."""
    share = BUILD / "share/fovea/pipelines"
    names = {path.name for path in share.glob("models/*.card")}
    for path in share.glob("*.pipeline"):
        names |= {f"{path.stem} {key}" for key in yaml.safe_load(path.read_text())["params"]}
    return names


LIST_PYTHON_NAMES = """
import inspect, numpy, fovea, fovea.mxvision
def show(name, value):
    print(name)
    if inspect.isfunction(value):
        for parameter in inspect.signature(value).parameters.values():
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                print(f"{name}:{parameter.name}")
with fovea.Manager() as manager:
    manager.load("streams: {main: [input, output]}")
    manager.start()
    result = manager.submit("main", numpy.zeros((2, 2), "uint8")).result()
    for value in (result, result.image):
        print(*(f"fovea.{type(value).__name__}.{m}" for m in dir(value) if m[0] != "_"))
for module in (fovea, fovea.mxvision):
    for name, value in vars(module).items():
        imported = module is not fovea and name in vars(fovea)
        if name[0] != "_" and not imported and getattr(value, "__module__", "").startswith("fovea"):
            name = f"{module.__name__}.{name}"
            show(name, value)
            if inspect.isclass(value):
                fields = [f for base in value.__mro__ for f in inspect.get_annotations(base)]
                for member in {*dir(value), *fields}:
                    if member[0] != "_":
                        show(f"{name}.{member}", getattr(value, member, None))
"""


def python_names(package):
    environment = os.environ | {"PYTHONPATH": str(package), "FOVEA_BUILD": str(BUILD)}
    return set(output_of(sys.executable, "-c", LIST_PYTHON_NAMES, env=environment).split())
