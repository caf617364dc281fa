"""Records released/ from a release's own checkout and build. Never give it a later one.

FOVEA_BUILD=CHECKOUT/build PYTHONPATH=tests build/venv/bin/python tests/compat/record_release.py
"""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import cv2
import numpy as np
import onnx
import release
import yaml
from abi import exports
from release import MTIME, WITH_PROBES, unpack

from dialect import chain, library
from e2e.command import fovea
from e2e.jobs import WRITERS, make_photos
from e2e.media import ffmpeg
from e2e.toy import constant_model, patch_finder, patches
from support import BUILD

CHECKOUT = BUILD.parent
PACKAGE = CHECKOUT / "core/python"
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
PAGES += sorted(CHECKOUT.glob("samples/*/*.md"))
SCRATCH = tempfile.TemporaryDirectory()


class Dumper(yaml.SafeDumper):
    def represent_text(self, text):
        style = "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


Dumper.add_representer(str, Dumper.represent_text)


def save(name, value):
    flow = False if name == "names" else None
    text = yaml.dump(value, None, Dumper, default_flow_style=flow, width=100, allow_unicode=True)
    assert str(CHECKOUT) not in text and SCRATCH.name not in text, name
    heading = (
        f"# Recorded from {fovea('--version').out.strip()} by record_release.py. Do not edit.\n"
    )
    (release.RELEASED / f"{name}.yaml").write_text(heading + text)


def new_folder(files=None):
    return unpack(files or {}, Path(tempfile.mkdtemp(dir=SCRATCH.name)))


def pack(folder, pattern="**/*", but=()):
    files = {}
    for path in sorted(folder.glob(pattern)):
        name = str(path.relative_to(folder))
        if path.is_file() and name not in but and "__pycache__" not in name:
            binary = path.suffix in (".png", ".jpg", ".mp4", ".onnx", ".safetensors")
            files[name] = path.read_bytes() if binary else path.read_bytes().decode()
    return files


def pipeline(*steps, **params):
    document = {"version": 1, "params": params, "streams": {"main": list(steps)}}
    return yaml.safe_dump(document, default_flow_style=None, sort_keys=False)


def record_inputs():
    """Toy detectors under the bundled models' names, and a red patch that walks down a clip."""
    folder = new_folder()
    (folder / "models").mkdir()
    toys = {
        "yolox-nano": (("person", "truck", "bicycle", "car", "bus", "motorcycle", "dog"), 128),
        "face-mask": (("no_mask", "mask", "other"), 128),
        "yunet": (("face", "green", "blue"), 256),
    }
    for name, (labels, side) in toys.items():
        card = patch_finder(folder, labels, side)
        card.rename(folder / f"models/{name}.card")
        model = onnx.load(card.with_suffix(".onnx"))
        card.with_suffix(".onnx").unlink()
        # The labels past the third are for pipelines that name them, and are never found.
        [scores] = (each for each in model.graph.initializer if each.name == "confidence")
        wide = np.pad(onnx.numpy_helper.to_array(scores), [(0, 0), (0, len(labels) - 3)])
        scores.CopyFrom(onnx.numpy_helper.from_array(wide, "confidence"))
        model.graph.output[0].type.tensor_type.shape.dim[2].dim_value = len(labels)
        onnx.save(model, folder / f"models/{name}.onnx")
    frames = [
        patches(128, 128, red=(8, y, 40, y + 40), green=(72, y, 120, y + 40))
        for y in range(4, 52, 8)
    ]
    options = "-f rawvideo -pix_fmt bgr24 -s 128x128 -r 4 -i - -c:v libx264 -pix_fmt yuv420p -qp 1"
    ffmpeg(*options.split(), folder / "clip.mp4", stdin=b"".join(map(bytes, frames)))
    cv2.imwrite(str(folder / "photo.jpg"), patches(64, 64, red=(16, 16, 48, 48)))
    make_photos(folder / "photos", range(4, 16))
    save("inputs", inputs := pack(folder))
    return inputs


def blocks(language):
    for page in PAGES:
        found = re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(), re.S | re.M)
        for number, text in enumerate(found, 1):
            yield f"{page.relative_to(CHECKOUT).with_suffix('')}-{number}", textwrap.dedent(text)


LEAD_IN = [
    "- decode: {uri: street.mp4}\n",
    "- infer: {model: yolox-nano}\n",
    "- boxes\n",
    "- track\n",
    "- zones: {points: [[0, 0], [9, 0], [9, 9]]}\n",
]


def completions(text):
    """A YAML block is a pipeline file, a card, or steps that take some others for granted."""
    example = yaml.load(text, yaml.BaseLoader)
    if isinstance(example, dict) and "streams" in example:
        yield {"pipeline": text}
    elif isinstance(example, dict):
        steps = LEAD_IN[0] + "- infer: {model: example.card}\n"
        yield next(completions(steps)) | {"files": {"example.card": text}}
    else:
        params = sorted(set(re.findall(r"\$\{(\w+)\}", text)) - {"stream"})
        top = f"params: {{{', '.join(f'{name}: ' for name in params)}}}\n" if params else ""
        printer = "" if re.search(r"- write_json(?!.*path)", text) else "- write_json\n"
        for count in range(len(LEAD_IN) + 1):
            steps = textwrap.indent("".join(LEAD_IN[:count]) + text + printer, "    ")
            yield {"pipeline": f"{top}streams:\n  main:\n{steps}"}


RUNS = [
    *(
        f"fovea run pipelines/{name}.pipeline clip.mp4"
        for name in ("pedestrian", "vehicle", "mask")
    ),
    *(f"fovea run pipelines/{name}.pipeline clip.mp4" for name in ("faces", "low-light")),
    *(f"fovea run pipelines/{name}-count.pipeline clip.mp4" for name in ("people", "vehicle")),
    "fovea run pipelines/mask-alert.pipeline clip.mp4 --set for=0.5"
    " --set 'snapshots=bare/{frame}.jpg' | grep -c bare_face; ls bare | wc -l",
    "fovea run samples/pedestrian/doorway.pipeline clip.mp4 --set width=64 --set height=128",
    "fovea run samples/mask/photos.pipeline photo.jpg --set out=masks; cat masks/*.jsonl; ls masks",
    "fovea run samples/vehicle/by-kind.pipeline clip.mp4 --set out=kinds"
    "; cat kinds/*.jsonl; ls kinds",
    "fovea run samples/custom-plugin/custom.pipeline clip.mp4 --set library=$PWD/custom.so"
    " --set crowd.at_least=1 --set 'pictures=crowds/{frame}.jpg'; ls crowds",
    "./detect samples/c-app/detect.pipeline photo.jpg",
    "./one-picture <photo.jpg",
    "./with-callback callback.pipeline photo.jpg",
    "./plugin-test",
    "fovea test-plugin ./binarize.so >&2; fovea test-plugin ./custom.so >&2",
    "cp pipelines/pedestrian.pipeline pedestrian; cp clip.mp4 door.mp4; cp clip.mp4 yard.mp4"
    "; cat docs/python-?.py | python; ls person-* *-seen.mp4",
    "cp pipelines/pedestrian.pipeline pedestrian; python samples/python/count_people.py clip.mp4",
    "python docs/mxvision-1.py",
    "fovea run door.pipeline photo.jpg",
    "python samples/python/label_pictures.py photo.jpg",
]


# A network, a device, an application or a larger frame. These examples are only checked.
NEEDS_MORE = r"://|/dev/|env:|cuda|detr|\b(mqtt|kafka|rtsp_out|show|gst|speed)\b|- (input|output)\b"


def record_examples(inputs):
    files = {f"{name}.c": text for name, text in blocks("c")}
    head = "#include <fovea/geometry.h>\nvoid example(fv_image *frame, float *input)\n"
    files["docs/geometry-1.c"] = f"{head}{{\n(void)!{files['docs/geometry-1.c']}}}\n"
    files |= {f"{name}.py": text for name, text in blocks("python")}
    infer = "tensorinfer", {"modelPath": "models/yolox-nano.om"}
    boxes = "objectpostprocessor", library("yolov3postprocess")
    serialize = "dataserialize", {"outputDataKeys": "objectpostprocessor0"}
    door = chain("appsrc", "imagedecoder", "imageresize", infer, boxes, serialize, "appsink")
    files["door.pipeline"] = json.dumps({"door": door})
    steps = {"decode": {"uri": "${input}"}}, {"infer": "yolox-nano"}, "boxes", "output"
    files["callback.pipeline"] = pipeline(*steps, input=None)
    files |= pack(CHECKOUT, "pipelines/*") | pack(CHECKOUT, "samples/*/*")
    files = {name: text for name, text in files.items() if not name.endswith(".md")}
    folder = new_folder()
    fovea("new-plugin", "glow", cwd=folder)
    for name, text in pack(folder).items():
        files[name] = text.replace(str(BUILD), "@PREFIX@")
    save("examples", files)

    built = release.build_examples(files | inputs, new_folder())
    texts = dict(blocks("yaml")) | pack(CHECKOUT, "pipelines/models/*.card")
    texts |= pack(CHECKOUT, "pipelines/*.pipeline") | pack(CHECKOUT, "samples/*/*.pipeline")
    checked = {}
    for name, text in texts.items():
        for each in completions(text):
            errors = release.check(each, built, new_folder())
            if not errors:
                checked[name] = each
                break
        assert name in checked, (name, errors)
        if not name.endswith((".card", ".pipeline")) and not re.search(NEEDS_MORE, str(each)):
            # Most of those that fail need a model of the reader's.
            with contextlib.suppress(subprocess.CalledProcessError):
                each["results"] = release.run_pipeline(each, inputs, built, new_folder())
    save("pipelines", checked)
    save("results", {line: release.run_example(line, built, PACKAGE) for line in RUNS})


def code_words(*pages):
    text = "".join((CHECKOUT / f"docs/{page}.md").read_text() for page in pages)
    return set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.S))))


def record_names():
    shown = "".join(path.read_text() for path in PAGES)
    shown += "".join(pack(CHECKOUT, "samples/*/*").values())
    shown += "".join(pack(CHECKOUT, "core/cli/templates/plugin/*").values())
    headers = pack(CHECKOUT / "core/include", "fovea/*.h")
    declared = re.sub(r"/\*.*?\*/", "", "".join(headers.values()), flags=re.S)
    identifier = re.compile(r"\b(?:fv|FV)_\w+")
    c = set(identifier.findall(shown)) & set(identifier.findall(declared))
    members = set(re.findall(r"(?:[`\s({]\.|->)(\w+)", shown)) | code_words(
        "applications", "plugins"
    )
    fields = {
        f"{name}.{field}"
        for body, name in re.findall(
            r"^typedef struct \w* ?\{$(.*?)^} (\w+);", declared, re.S | re.M
        )
        for field in re.findall(r"^    [^(\n]*?(?:\(\*)?(\w+)(?:\)\(|[;\[])", body, re.M)
        if name in c and field in members
    }
    words = code_words("python", "mxvision") | {"MxDataOutput", "Statistics", "Object", "Run"}
    words |= {"Event", "ClassMap", "Inference"}  # the manual shows these by their members
    python = release.python_names(PACKAGE)
    names = {
        "headers": {name for name in headers if re.search(rf"\b{Path(name).name}\b", shown)},
        "c": c,
        "exported": c & set(exports(BUILD / "lib/libfovea.so")),
        "fields": fields,
        "steps": release.step_names(),
        "commands": release.command_names(),
        "bundled": release.bundled_names(),
        "python": {n for n in python if set(re.split("[.:]", n)) <= words - {"self"}},
    }
    save("names", {kind: sorted(found) for kind, found in names.items()})


DECODE = {"decode": {"uri": "${input}"}}
INFER = {"infer": {"model": "models/yolox-nano.card"}}


def record_jobs(inputs):
    """The probe `trip` kills the process at a frame, once every writer has had that frame."""
    writers = [writer for writer in WRITERS if writer != "draw"]  # fonts differ between machines
    tensors = {"write_tensors": "out/raw/{frame}.safetensors"}
    tally = {"tally": {"path": "out/tally.txt"}}
    videos = {"write_json": "out/${stream}.jsonl"}, {"write_video": {"path": "out/${stream}.mp4"}}
    jobs = {
        "pictures": ("main-7", ["photos"], {"write_images": "out/{stem}.png"}, *WRITERS[:1]),
        "model": ("main-7", ["photos"], INFER, tensors, "boxes", *writers, tally),
        "videos": ("b-3", ["a.mp4", "b.mp4", "c.mp4"], INFER, "boxes", "track", *videos),
    }
    clips = dict.fromkeys(["a.mp4", "b.mp4", "c.mp4"], inputs["clip.mp4"])
    recorded = {}
    for name, (trip, sources, *steps) in jobs.items():
        text = pipeline(DECODE, *steps, "trip", input=None)
        folder = new_folder(inputs | clips | {"job.pipeline": text, f"trip-{trip}": ""})
        arguments = ["job.pipeline", *sources, "--at-once", "1"]
        often = "--checkpoint", "0.000001"
        fovea("run", *arguments, *often, cwd=folder, env=WITH_PROBES, expect=-signal.SIGKILL)
        files = {"job.pipeline": text} | pack(folder, "out/**/*")
        recorded[name] = {"arguments": arguments, "files": files}
    save("jobs", recorded)


def record_models(inputs):
    folder = new_folder(inputs)
    model = onnx.load(patch_finder(folder, side=32).with_suffix(".onnx"))
    model.graph.node[0].input[0] = "same"
    kernel = np.eye(3, dtype=np.float32)[..., None, None]
    model.graph.initializer.append(onnx.numpy_helper.from_array(kernel, "kernel"))
    model.graph.node.insert(0, onnx.helper.make_node("Conv", ["image", "kernel"], ["same"], "conv"))
    onnx.save(model, folder / "patches.onnx")
    python = {"FOVEA_PYTHON": sys.executable}
    fovea("convert", "patches.card", "-o", "made", cwd=folder, env=python)
    fovea("convert", "patches.card", "-o", "made", "--int8", "photos", cwd=folder, env=python)
    found = {"scores": [[[0, 0.9, 0]] * 5], "boxes": [[[0.25, 0.25, 0.5, 0.75]] * 5]}
    bare = constant_model(folder / "made/drafted.onnx", 32, **found)
    fovea("convert", bare, "-o", "made", "--name", "guessed", cwd=folder, env=python)
    draft = fovea("models", "inspect", "drafted.onnx", cwd=folder / "made").out
    (folder / "made/drafted.card").write_text(draft)
    steps = DECODE, {"infer": {"model": "${model}"}}, "boxes", "write_json"
    files = {"detect.pipeline": pipeline(*steps, input="photos/00013.png", model=None)}
    unpack(files, folder)
    results = {
        card: fovea("run", "detect.pipeline", "--set", f"model={card}", cwd=folder).results
        for card in pack(folder, "made/*.card")
    }
    assert all(result["objects"] for [result] in results.values())
    save("models", {"files": files | pack(folder, "made/*"), "results": results})


def record_settings():
    slow = {"act": {"name": "slow", "action": "wait", "seconds": 0.07, "enabled": "${careful}"}}
    log = {"write_json": {"path": "careful.jsonl", "enabled": "${careful}"}}
    text = pipeline(
        {"counter": {"frames": 8}},
        slow,
        {"act": {"name": "finder"}},
        log,
        "write_json",
        careful=True,
    )
    folder = new_folder({"slow.pipeline": text})
    environment = WITH_PROBES | {"FOVEA_THREADS": 1}
    fovea("tune", "slow.pipeline", "--try=careful=false", cwd=folder, env=environment)
    save("settings", files := pack(folder, "slow.*"))
    assert "careful=false" in files["slow.settings"]


TRACKED = DECODE, INFER, "boxes", "track", {"lines": {"points": [[0, 0.5], [1, 0.5]]}}


def record_retention(inputs):
    limits = {"max_age": "${age}", "max_megabytes": "${megabytes}", "quality": 1}
    segments = {"write_video": {"path": "kept/{stem}-{frame}.mp4", "segment": 0.5} | limits}
    clips = {"write_clips": {"path": "kept/{stem}/{frame}.mp4", "events": ["lines"]} | limits}
    text = pipeline(*TRACKED, segments, clips, input="clip.mp4", age=0, megabytes=1000)
    folder = new_folder(inputs | {"record.pipeline": text})
    fovea("run", "record.pipeline", cwd=folder)
    files = {"record.pipeline": text} | pack(folder, "kept/**/*")
    # The lists' times become the one that unpack() gives, which is old by any clock.
    for name in pack(folder, "kept/.fovea-*"):
        files[name] = re.sub(r"(?<= )\d{19}(?= )", str(MTIME), files[name])
    save("retention", files)


def record_appended(inputs):
    steps = [
        {"write_json": {"path": "out/all.jsonl", "append": True}},
        {"write_csv": {"path": "out/objects.csv", "append": True}},
        {"write_csv": {"path": "out/events.csv", "append": True, "rows": "events"}},
    ]
    text = pipeline(*TRACKED, *steps, input="clip.mp4")
    folder = new_folder(inputs | {"append.pipeline": text})
    fovea("run", "append.pipeline", cwd=folder)
    save("appended", {"append.pipeline": text} | pack(folder, "out/*"))


if __name__ == "__main__":
    os.environ.pop("FOVEA_MODEL_PATH", None)
    os.environ["XDG_CACHE_HOME"] = os.environ["XDG_STATE_HOME"] = SCRATCH.name
    inputs = record_inputs()
    for record in (record_jobs, record_models, record_retention, record_appended, record_examples):
        record(inputs)
    record_settings()
    record_names()
