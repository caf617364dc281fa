"""Each page's examples, run in order as its reader would, on stand-ins for the models.

A block whose first line is a comment with a file's name is saved there. One that follows
`<!-- not run: WHY -->` is only checked. Cameras are the clip, and servers are on loopback.
"""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass

import pytest
import yaml
from command import FOVEA, fovea
from mock_kafka import Cluster
from receiver import Receiver
from servers import MqttBroker, RtspServer, find_program, free_port
from stand_ins import make_workplace
from test_viewing import Display

from support import BUILD, ROOT, release_only

pytestmark = release_only

PAGES = [
    str(page.relative_to(ROOT))
    for pattern in ("README.md", "docs/*.md", "samples/*/README.md")
    for page in sorted(ROOT.glob(pattern))
    if "```" in page.read_text() and not page.name.startswith("reference")
]
# A list of steps may take the first few of these for granted.
LEAD_IN = [
    {"decode": {"uri": "clip.mp4"}},
    {"infer": {"model": "yolox-nano"}},
    "boxes",
    "track",
    {"zones": {"points": [[0, 0], [1, 0], [1, 1]]}},
]
# `fovea serve` goes on in the background, until the next one or the page's end.
SHELL = r"""
set -eo pipefail
fovea() {
    [[ $1 == serve ]] || { command fovea "$@"; return; }
    [[ ! -s server.pid ]] || { kill "$(<server.pid)"; flock server.lock true; }
    (flock 9; echo $BASHPID >server.pid; exec fovea "$@" --port "$PORT") \
        9>server.lock &>server.log &
    until command curl -s -o /dev/null "127.0.0.1:$PORT/health"; do
        kill -0 $! || { cat server.log >&2; return 1; }
        sleep 0.05
    done
}
curl() { command curl --fail-with-body --no-progress-meter "$@"; }
"""


@dataclass
class Block:
    language: str
    text: str
    runs: bool

    @property
    def file(self):
        named = re.match(r"(?:#|//) (\w+\.\w+)\n", self.text)
        return named and named[1]


def blocks_of(page):
    pattern = r"(<!-- not run: .+ -->\n)?```(\w*)\n((?s:.*?))```"
    found = re.findall(pattern, (ROOT / page).read_text())
    return [Block(language, text, not marked) for marked, language, text in found]


class Reader:
    def __init__(self, folder):
        self.folder, self.port, self.groups, self.printed = folder, free_port(), [], ""
        self.services = contextlib.ExitStack()
        self.environment = os.environ | {
            "PATH": f"{FOVEA.parent}:{os.path.dirname(sys.executable)}:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": str(BUILD / "lib/pkgconfig"),
            "CMAKE_PREFIX_PATH": str(BUILD),
            "PYTHONPATH": str(ROOT / "python"),
            "FOVEA_PYTHON": sys.executable,
            "FOVEA_MODEL_PATH": str(folder / "stand-ins"),
            "PORT": str(self.port),
        }

    def started(self, kind, program):
        if not find_program(program):
            pytest.skip(f"{program} is not installed")
        return self.services.enter_context(kind())

    def localised(self, text):
        def rtsp():
            return self.started(lambda: RtspServer(self.folder).start(), "mediamtx").port

        def mqtt():
            return self.started(lambda: MqttBroker(self.folder).start(), "mosquitto").port

        keep = self.services.enter_context
        stand_ins = {
            "https://hooks.example/shop": lambda: keep(Receiver()).start().url,
            "host: broker": lambda: f"host: 127.0.0.1, port: {mqtt()}",
            '"one:9092", "two:9092"': lambda: f'"{keep(Cluster("detections")).address}"',
            "localhost:8554": lambda: f"127.0.0.1:{rtsp()}",
            "10.0.0.8": lambda: f"127.0.0.1:{rtsp()}",
            "10.0.0.0/24": lambda: "127.0.0.1",
        }
        for written, stand_in in stand_ins.items():
            text = text.replace(written, stand_in()) if written in text else text
        if "- show" in text:
            self.environment["DISPLAY"] = self.started(Display, "Xvfb").name
        text = re.sub(r"""rtsp://(?:[^\s"'@]*@)?camera/[\w/]*""", "clip.mp4", text)
        for name in re.findall(r"\$\{env:(\w+)\}", text):
            self.environment.setdefault(name, "value")
        return text.replace(":8080", f":{self.port}")

    def attempt(self, *command):
        pipe = subprocess.PIPE
        options = {"cwd": self.folder, "env": self.environment, "text": True}
        with subprocess.Popen(
            command, stdout=pipe, stderr=pipe, start_new_session=True, **options
        ) as process:
            self.groups.append(process.pid)
            try:
                out, err = process.communicate(timeout=120)
            finally:
                process.kill()
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def run(self, *command):
        done = self.attempt(*command)
        assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"
        self.printed += done.stdout

    def close(self):
        for group in self.groups:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
        self.services.close()

    def yaml(self, text, runs):
        example, candidates = yaml.load(text, yaml.BaseLoader), [text]
        if isinstance(example, dict) and "streams" not in example:
            (self.folder / "example.card").write_text(text)
            example, runs = [LEAD_IN[0], {"infer": {"model": "example.card"}}], False
        if isinstance(example, list):
            streams = [LEAD_IN[:count] + example for count in range(len(LEAD_IN) + 1)]
            candidates = [json.dumps({"streams": {"main": steps}}) for steps in streams]
        errors = []
        for candidate in candidates:
            (self.folder / "example.pipeline").write_text(candidate)
            done = self.attempt(FOVEA, "check", "--no-models", "example.pipeline")
            if done.returncode == 0:
                return runs and self.run(FOVEA, "run", "example.pipeline")
            errors.append(done.stderr)
        pytest.fail(text + min(errors, key=len))

    def check_commands(self, text):
        self.run("bash", "-n", "-c", text)
        for command, rest in re.findall(r"^fovea ([\w-]+)([^#\n]*)", text, re.M):
            known = re.findall(r"--[\w-]+", fovea(command, "--help").out)
            assert set(re.findall(r" (--[\w-]+)", rest)) <= set(known)

    def follow(self, page):
        blocks, script = blocks_of(page), ""
        commands = "".join(block.text for block in blocks if block.language == "sh")
        for block in blocks:
            text = self.localised(block.text)
            if block.runs:
                hosts = set(re.findall(r"""(?:\w+://|host: |brokers: \[?"?)([\w.-]+)""", text))
                assert hosts <= {"localhost", "127.0.0.1"}, f"mark it as not run:\n{text}"
            if block.file:
                (self.folder / block.file).write_text(text)
            if block.language == "yaml" and not (block.file and block.file in commands):
                self.yaml(text, block.runs)
            elif block.language == "sh" and block.runs:
                self.run("bash", "-c", SHELL + text)
            elif block.language == "sh":
                self.check_commands(text)
            elif block.language == "python":
                compile(text, page, "exec")
                script += text if block.runs else ""
            elif block.language == "json":
                json.loads(text if text.startswith("{") else f"{{{text}}}")
            else:
                assert block.language in ("yaml", "c", "cpp", "text"), text
        if script:
            self.run(sys.executable, "-c", script)


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    make_workplace(folder := tmp_path_factory.mktemp("workplace"))
    return folder


@pytest.fixture
def reader(workplace, tmp_path):
    with contextlib.closing(Reader(shutil.copytree(workplace, tmp_path / "reader"))) as reader:
        yield reader


def the_plugin_raises_the_event_shown(reader):
    [shown] = (b.text for b in blocks_of("docs/first-plugin.md") if b.language == "json")
    assert shown.strip() in reader.printed and list(reader.folder.glob("glow/out/*.jpg"))


def the_pipeline_leaves_its_files(reader):
    first = json.loads(reader.printed.splitlines()[0])
    assert [item["label"] for item in first["objects"]] == ["person"]
    assert (reader.folder / "people.mp4").exists() and "counted,count" in reader.printed


def both_applications_find_two_objects(reader):
    assert reader.printed == "person 0.96\ncar 0.96\n"
    (reader.folder / "two.pipeline").write_text(
        'params: {input: }\nstreams: {main: [decode: "${input}", infer: yolox-nano, boxes, output]}'
    )
    build = "cc -Wall -Werror counts.c $(pkg-config --cflags --libs fovea) -o counts"
    reader.run("bash", "-c", f"{build} && ./counts two.pipeline photo.jpg photos/a.jpg")
    assert sorted(reader.printed.splitlines()[2:]) == ["a 0: 2", "photo 0: 2"]


def the_plugin_gives_ages_and_an_event_for_each_track(reader):
    last = [line for line in map(json.loads, reader.printed.splitlines()) if "frame" in line][-1]
    assert [item["attributes"] for item in last["objects"]] == [{"age": 10}] * 2
    assert [event["data"] for event in last["events"]] == [{"frames": 10}] * 2


OUTCOMES = {
    "docs/plugins.md": the_plugin_gives_ages_and_an_event_for_each_track,
    "docs/first-plugin.md": the_plugin_raises_the_event_shown,
    "docs/first-pipeline.md": the_pipeline_leaves_its_files,
    "docs/applications.md": both_applications_find_two_objects,
}


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, reader):
    if page.startswith("samples/"):
        leftovers = shutil.ignore_patterns("build")
        shutil.copytree((ROOT / page).parent, reader.folder, dirs_exist_ok=True, ignore=leftovers)
    reader.follow(page)
    if page in OUTCOMES:
        OUTCOMES[page](reader)
