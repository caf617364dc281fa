"""The manual's examples, built and run as it says, or checked."""

import json
import os
import re
import shlex
import subprocess

import cv2
import numpy as np
import pytest
import yaml
from command import FOVEA, fovea, write_pipeline
from toy import patch_finder, patches

from support import BUILD, ROOT

CUSTOM = BUILD / "lib" / "test" / "custom.so"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("samples/*/*.md"))]


def blocks(page, language):
    """Each with the number of its first line."""
    text = page.read_text()
    found = re.finditer(rf"^ *```{language}\n(.*?)```", text, re.S | re.M)
    return {text.count("\n", 0, block.start()) + 1: block[1] for block in found}


PLUGIN, PLUGIN_TEST = blocks(ROOT / "docs/plugins.md", "c").values()
ONE_PICTURE, WITH_CALLBACK = blocks(ROOT / "docs/applications.md", "c").values()


def build(source, target, *options):
    search = os.environ | {"PKG_CONFIG_PATH": str(BUILD / "lib/pkgconfig")}
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "fovea"], env=search)
    sanitize = ["-fsanitize=address"] if BUILD.name == "sanitize" else []
    command = ["cc", "-Wall", "-Werror", *sanitize, *options, "-xc", "-", "-o", target]
    subprocess.run([*command, *shlex.split(flags.decode())], input=source, text=True, check=True)
    return target


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, timeout=120, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def test_the_plugin_edits_a_private_copy(tmp_path):
    build(PLUGIN, tmp_path / "binarize.so", "-shared", "-fPIC")
    grey = np.random.default_rng(1).integers(0, 256, (17, 33), np.uint8)
    cv2.imwrite(str(tmp_path / "page.png"), grey)
    [example] = map(yaml.safe_load, blocks(ROOT / "docs/plugins.md", "yaml").values())
    join = {"write_images": {"path": "same.png", "from": ["decode", "binarize"]}}
    steps = [*example["streams"]["main"], join]
    fovea("run", write_pipeline(tmp_path, steps, plugins=example["plugins"]))
    mask, same = (cv2.imread(str(tmp_path / name), 0) for name in ("mask.png", "same.png"))
    np.testing.assert_array_equal(mask, np.where(grey >= 100, 255, 0))
    np.testing.assert_array_equal(same, grey)

    ran = re.findall(
        r"^(?:ok|n/a) +(\w+)", fovea("test-plugin", "binarize.so", cwd=tmp_path).out, re.M
    )
    table = (ROOT / "docs/plugins.md").read_text().split("| Rule |")[1].split("\n\n")[0]
    assert re.findall(r"^\| `(\w+)`", table, re.M) == ran


def test_the_plugins_test_prints_what_the_page_says(tmp_path):
    printed = output_of(build(PLUGIN_TEST, tmp_path / "test"), cwd=CUSTOM.parent)
    assert f"It prints `{printed.strip()}`" in (ROOT / "docs/plugins.md").read_text()


def test_the_application_prints_what_is_in_a_picture(tmp_path):
    patch_finder(tmp_path).rename(tmp_path / "yolox-nano.card")
    (tmp_path / "patches.onnx").rename(tmp_path / "yolox-nano.onnx")
    picture = cv2.imencode(".jpg", patches(64, 64, green=(8, 8, 40, 40)))[1].tobytes()
    environment = os.environ | {"FOVEA_MODEL_PATH": str(tmp_path)}
    program = build(ONE_PICTURE, tmp_path / "app")
    assert output_of(program, input=picture, env=environment) == "green 0.80\n"


def test_the_application_with_a_callback_counts_each_inputs_objects(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), patches(64, 64, red=(8, 8, 20, 20), blue=(30, 30, 50, 50)))
    cv2.imwrite(str(tmp_path / "b.png"), patches(64, 64))
    steps = [{"decode": {"uri": "${input}"}}, {"infer": {"model": patch_finder(tmp_path)}}]
    path = write_pipeline(tmp_path, [*steps, "boxes", "output"], params={"input": None})
    printed = output_of(
        build(WITH_CALLBACK, tmp_path / "app"), path, "a.png", "b.png", cwd=tmp_path
    )
    assert sorted(printed.splitlines()) == ["a 0: 2", "b 0: 0"]


def test_the_reference_is_current():
    made = re.sub(r" \(unavailable: .*?\)", "", fovea("plugins", "--markdown").out)
    advice = "run: fovea plugins --markdown > docs/reference.md"
    assert (ROOT / "docs/reference.md").read_text() == made, advice


# A YAML example is a whole pipeline file; a list of steps, which may take the first few of these
# for granted; or a card. A block of anything else is marked `yml`.
LEAD_IN = [
    {"decode": {"uri": "street.mp4"}},
    {"infer": {"model": "yolox-nano"}},
    "boxes",
    "track",
    {"zones": {"points": [[0, 0], [9, 0], [9, 9]]}},
]
MISSING_WEIGHTS = r"must first be built|there is no file '.*\.onnx'|the weights of .* are missing"
EXAMPLES = {
    f"{page.relative_to(ROOT)}:{line}": text
    for page in PAGES
    for line, text in blocks(page, "yaml").items()
}


def pipelines_for(text, folder):
    example = yaml.load(text, yaml.BaseLoader)
    if isinstance(example, dict) and "streams" in example:
        return [text]
    if isinstance(example, dict):
        (folder / "example.card").write_text(text)
        example = [LEAD_IN[0], {"infer": {"model": "example.card"}}]
    params = dict.fromkeys(set(re.findall(r"\$\{(\w+)\}", text)) - {"stream"})
    streams = [LEAD_IN[:count] + example for count in range(len(LEAD_IN) + 1)]
    return [json.dumps({"params": params, "streams": {"main": steps}}) for steps in streams]


def stand_in_for_files(text, folder):
    """For what the reader would have."""
    for name in re.findall(r"(?:uri|input): (\w+\.mp4)", text):
        (folder / name).touch()
    for name in re.findall(
        r"(?<=[ \[\"])[\w.][\w./-]*\.(?:so|txt|names)\b|(?<=file:)\w[^}]*", text
    ):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.name == "binarize.so":
            build(PLUGIN, path, "-shared", "-fPIC")
        else:
            path.write_bytes(CUSTOM.read_bytes() if path.suffix == ".so" else b"a\nb\n")


@pytest.mark.parametrize("place", EXAMPLES)
def test_a_yaml_example_passes_the_checker(place, tmp_path):
    text = EXAMPLES[place]
    stand_in_for_files(text, tmp_path)
    environment = os.environ | dict.fromkeys(re.findall(r"\$\{env:(\w+)\}", text), "value")
    attempts = []
    for pipeline in pipelines_for(text, tmp_path):
        (tmp_path / "example.pipeline").write_text(pipeline)
        command = [FOVEA, "check", "example.pipeline"]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode in (0, 2), done.stderr
        errors = [
            line for line in done.stderr.splitlines() if done.returncode and "warning:" not in line
        ]
        attempts.append([line for line in errors if not re.search(MISSING_WEIGHTS, line)])
        if not attempts[-1]:
            return
    pytest.fail("\n".join(min(attempts, key=len)))


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
