"""`fovea check`: every mistake at once, each with its place and a fix."""

import re

import pytest
import yaml
from command import PROBES, fovea, write_pipeline

from support import BUILD, ROOT


def problems(folder, text, *arguments):
    path = folder / "x.pipeline"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    outcome = fovea("check", path.name, *arguments, cwd=folder, expect=2)
    assert outcome.out == ""
    return outcome.err.splitlines()


def place_of(text, word):
    """Where `word` first stands, as an editor counts."""
    before = text[: text.index(word)].split("\n")
    return f"x.pipeline:{len(before)}:{len(before[-1]) + 1}: error: "


TRACKING = "infer: yolox-nano", "boxes", "track"
MISTAKES = """\
version: 1
streams:
  street:
    - decode: {uri: street.mp4}
    - equalise
    - resize: {widht: 960}
    - boxes
    - infer: {model: yolox-nano}
    - boxes: {labels: [car, persn], min_score: 40}
    - mean_filter: {name: first, from: second}
    - mean_filter: {name: second}
    - infer: {model: gone.onnx}
"""


def test_one_run_reports_every_mistake_in_order(tmp_path):
    expected = [
        ("equalise", "did you mean 'equalize'?"),
        ("widht", "did you mean 'width'?"),
        ("boxes", "put 'infer' before it"),
        ("persn", "did you mean 'person'?"),
        ("40", "it must be a number from 0 to 1"),
        ("second", "first -> second -> first; make 'first' read from a step before it"),
        ("gone.onnx", "there is no file 'gone.onnx'; correct the path"),
    ]
    lines = problems(tmp_path, MISTAKES)
    assert len(lines) == len(expected), lines
    for line, (word, fix) in zip(lines, expected, strict=True):
        assert line.startswith(place_of(MISTAKES, word)) and fix in line


def test_run_starts_nothing_in_a_wrong_file(tmp_path):
    (tmp_path / "x.pipeline").write_text(MISTAKES + "    - write_json: {path: out.jsonl}\n")
    fovea("run", "x.pipeline", cwd=tmp_path, expect=2)
    assert not (tmp_path / "out.jsonl").exists()


TWO_MODELS = ["infer: {model: yolox-nano}", "boxes", "infer: {model: face-mask}"]


def stream(*steps):
    return "streams:\n  s:\n    - decode: {uri: in.mp4}\n" + "".join(f"    - {s}\n" for s in steps)


@pytest.mark.parametrize(
    ("text", "word", "fix"),
    [
        (stream("infer: {model: yolox_nan}"), "yolox_nan", "did you mean 'yolox-nano'?"),
        (stream("infer: {model: detr-resnet-50}"), "detr", "run: fovea convert detr-resnet-50"),
        (stream("infer"), "infer", "'infer' needs 'model'"),
        (stream("infer: {modle: yolox-nano}", "boxes"), "modle", "did you mean 'model'?"),
        (stream("detect", "boxes", "draw"), "detect", "'fovea plugins' lists"),
        (stream("infer: {model: yolox-nano}", "boxes", "boxes: {}"), "boxes: {", "branch with"),
        (stream(*TWO_MODELS, "boxes: {labels: dog}"), "dog", "no_mask, mask"),
        (stream("write_json", "write_video: {path: '-'}"), "'-'", "also writes to standard"),
        (stream("write_images: {path: f%04d.jpg}"), "f%", "{frame}"),
        (stream("gst: {launch: identity}", "output: {from: [decode, gst]}"), "[", "'geometry'"),
        ("streams: {s: {each: {a: {inptu: b}}, steps: [input]}}", "inptu", "no step reads"),
        (stream("resize: 640"), "640", "as in 'resize: {width: ...}'"),
        (stream("infer: {model: face-mask}", "boxes: {labels: person}"), "person", "no_mask, mask"),
        (stream("infer: {model: yolox-nano, input: {fit: crop}}"), "crop", "stretch, letterbox"),
        (stream("infer: {model: yolox-nano, output: {decoder: yolo}}"), "yolo}", "'yolox'?"),
        (stream("resize: {width:960}"), "width", "put a space after the colon"),
        (stream("resize: {width: 1, width: 2}"), "width: 2", "given twice"),
        (stream("resize: {width: 9.5}"), "9.5", "a whole number"),
        (stream("resize:\n      width: 9"), "width", "indent it further"),
        (stream("equalize: {from: nowhere}"), "nowhere", "has no step 'nowhere'"),
        (stream("equalize", "equalize", "output: {from: equalize }"), "equalize }", "a 'name'"),
        (stream("equalize: {name: a}", "equalize: {name: a }"), "a }", "also named 'a'"),
        (stream("equalize: {enabled: flase}"), "flase", "true, false or a param"),
        (stream("equalize: {device: gpu}"), "gpu", "auto, cpu, cuda"),
        (stream("equalize: {when: enter}"), "enter", "raises an event 'enter'"),
        (stream(*TRACKING, "output: {when: track_strat}"), "track_strat", "'track_start'?"),
        (
            stream(*TRACKING, "write_clips: {path: '{utc}.mp4', events: [trak]}"),
            "trak]",
            "'track'?",
        ),
        (stream(*TRACKING, "write_tensors: a.safetensors"), "write_t", "'boxes' has used up"),
        (stream("decode: {uri: other.mp4 }"), "decode: {uri: o", "a stream has one"),
        (stream("output", "output: {queue: 1}"), "output: {", "has one 'output'"),
        (stream('write_json: {path: "${outt}"}'), '"${outt}', "declare it under 'params'"),
        (stream('write_json: {path: "${env:FOVEA_UNSET}"}'), '"${env', "export FOVEA_UNSET"),
        (stream('write_json: {path: "{frames}.json"}'), '"{frames', "did you mean '{frame}'?"),
        (stream('write_json: {path: "C:\\new"}'), '"C:', "single quotes"),
        (stream("write_json: {path: x.pipeline}"), "x.pipe", "also an input"),
        (stream("write_json: {path: a}", "write_json: {path: ./a}"), "./a", "also written on line"),
        (stream("write_json: {path: ${out}}"), "{out", "put quotes around"),
        (stream("write_json:\n        path: -"), "-\n", 'quotes around a lone "-"'),
        (stream("gst: {launch: no_such_element}"), "no_such", "no_such_element"),
        (stream("equalize") + "---\nstreams: {}\n", "---", "a second document"),
        ("streams:\n\ts: []\n", "\t", "indent with spaces"),
        ("streams: {s: [equalize]}", "equalize", "put 'decode' or 'input' before"),
        ("version: 2\n" + stream(), "2", "only 'version: 1'"),
        ("param: {}\n" + stream(), "param", "did you mean 'params'?"),
        ("plugins: [gone.so]\n" + stream(), "gone.so", "cannot load 'gone.so'"),
        ("streams: &a [*a]", "*a", "no anchor of this name"),
        (
            "params: {a: '${a}'}\n" + stream("resize: {width: '${a}' }"),
            "'${a}'}",
            "by way of itself",
        ),
    ],
)
def test_a_mistake_has_its_place_and_its_fix(tmp_path, text, word, fix):
    [line] = problems(tmp_path, text)
    assert line.startswith(place_of(text, word)) and fix in line


def test_a_space_from_a_web_page_is_named(tmp_path):
    lines = problems(tmp_path, stream("resize:\N{NO-BREAK SPACE}{width: 9}"))
    assert any(line.startswith("x.pipeline:4:14: warning: this is a no-break") for line in lines)


def test_a_library_that_is_no_plugin_is_named(tmp_path):
    [line] = problems(tmp_path, f"plugins: ['{BUILD}/lib/libfovea.so']\n" + stream())
    assert "not a Fovea plugin" in line


def test_copies_of_a_stream_report_a_mistake_once_and_may_not_share_an_output(tmp_path):
    text = """streams:
  s:
    each: {a: {}, b: {}}
    steps: [{decode: {uri: x}}, equalise, {write_json: {path: out.jsonl}}]"""
    misspelt, shared = problems(tmp_path, text)
    assert "equalize" in misspelt
    assert "also written by stream 'a'; put ${stream} in the path" in shared


def test_an_output_may_not_be_an_input_by_any_path(tmp_path):
    (tmp_path / "in.mp4").write_text("precious")
    (tmp_path / "link.jsonl").symlink_to("in.mp4")
    [line] = problems(tmp_path, stream("write_json: {path: link.jsonl}"))
    assert "also an input" in line


def test_wrong_settings_and_unused_inputs_are_refused(tmp_path):
    text = "params: {video: ''}\n" + stream()
    assert problems(tmp_path, text, "--set", "vidoe=x") == [
        "--set: error: the file has no param 'vidoe'; did you mean 'video'?"
    ]
    sized = "params: {size: 8}\n" + stream("resize: {width: '${size}'}")
    assert problems(tmp_path, sized, "--set", "size=x")[0].startswith("--set size: error: 'width'")
    assert "would be ignored" in problems(tmp_path, text, "clip.mp4")[0]


def test_text_that_is_not_unicode_is_refused(tmp_path):
    [line] = problems(tmp_path, b"streams:\n  caf\xe9: []\n")
    assert re.search(r":2:\d+: error: .*save the file as UTF-8", line)


@pytest.mark.parametrize(
    "path",
    sorted(
        {*ROOT.glob("pipelines/*.pipeline"), *ROOT.glob("samples/*/*.pipeline")}
        - {*ROOT.glob("samples/custom-plugin/*")}  # which must be built first
    ),
    ids=lambda path: path.stem,
)
def test_the_bundled_pipelines_are_sound(path):
    assert fovea("check", path, "--no-models").err.startswith("no errors")


def test_no_bundled_pipeline_writes_beside_itself_by_default():
    """A relative default would start from the folder that it is installed in."""
    defaults = []
    for path in ROOT.glob("pipelines/*.pipeline"):
        text = path.read_text()
        params = yaml.safe_load(text)["params"]
        defaults += [params[name] for name in re.findall(r'path: "\$\{(\w+)', text)]
    assert len(defaults) > 10 and set(defaults) <= {None, "", "-"}


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("rtsp://admin:p@ss/w0rd@camera/live", "rtsp://admin:***@camera/live"),
        ("rtsp://admin:w0rd and w0rd@camera:554/a", "rtsp://admin:***@camera:554/a"),
        ("http://c/v?user=a&loginpas=w0rd'w0rd&n=1", "http://c/v?user=a&loginpas=***&n=***"),
        ("http://camera:80/v?to=a@b", "http://camera:80/v?to=***"),
        ("pass=1.jpg", "pass=1.jpg"),
    ],
)
def test_passwords_are_hidden_and_nothing_else_is(tmp_path, given, shown):
    path = write_pipeline(tmp_path, ["counter", {"echo": {"path": given}}], plugins=[PROBES])
    assert f"path: {shown}\\n" in fovea("graph", path).out.replace("&amp;", "&")


def test_secrets_are_hidden_in_graphs_and_messages(tmp_path):
    launch = {"gst": {"launch": "fakesink name=user-pw=${env:WORD}"}}
    steps = ["counter", {"echo": {"secret": "hunter2"}}, launch]
    path, environment = write_pipeline(tmp_path, steps, plugins=[PROBES]), {"WORD": "w0rd w0rd"}
    graph, run = (fovea(command, path, env=environment) for command in ("graph", "run"))
    assert "user-pw=***" in graph.out and "the secret is ***" in run.err
    assert not re.search("hunter2|w0rd", graph.out + run.err)


@pytest.mark.parametrize(
    ("name", "fix"), [("pedestrain", "did you mean 'pedestrian'?"), ("a.MP4", "this is an input")]
)
def test_what_is_no_pipeline_file_gets_a_fix(tmp_path, name, fix):
    assert fix in fovea("run", name, cwd=tmp_path, expect=2).err
