"""What a pipeline file means: params, copies, paths, and values as people type them."""

import pytest
from command import PROBES, fovea


def run(folder, text, *arguments, encode=str.encode, **options):
    path = folder / "files" / "x.pipeline"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(encode(text))
    environment = {"FOVEA_PLUGIN_PATH": PROBES} | options.pop("env", {})
    return fovea("run", "files/x.pipeline", *arguments, cwd=folder, env=environment, **options)


def echoed(outcome):
    """For each stream, the values that `echo` got, with lists joined by commas."""
    streams = {}
    for result in outcome.results:
        values = streams[result["stream"]] = {}
        for event in result["events"]:
            values.setdefault(event["type"], []).append(event["name"])
    return {s: {k: ",".join(v) for k, v in values.items()} for s, values in streams.items()}


def echo(settings, params="{}"):
    return f"params: {params}\nstreams:\n  s: [counter: {{frames: 1}}, echo: {settings}, output]\n"


@pytest.mark.parametrize(
    ("settings", "name", "value"),
    [
        ("{}", "count", "7"),
        ("{}", "numbers", "1,2"),
        ("{count: '12'}", "count", "12"),
        ("{count: ''}", "count", "7"),
        ("{flag: True}", "flag", "1"),
        ("{flag: yes}", "flag", "1"),
        ("{flag: 'OFF'}", "flag", "0"),
        ("{number: -.5e1}", "number", "-5"),
        ("{time: 500ms}", "time", "0.5"),
        ("{time: 1.5 m}", "time", "90"),
        ("{time: '1:02:03'}", "time", "3723"),
        ("{text: no}", "text", "no"),
        ("{text: '$${kept} ${stream}'}", "text", "${kept} s"),
        ("{texts: one}", "texts", "one"),
        ("{points: [[1, 2], [.5, 4]]}", "points", "1 2,0.5 4"),
        ("{map: {a: 1, b: two}}", "map", "a is 1,b is two"),
        ("{<<: [{count: 1, text: a}, {count: 2}], text: b}", "count", "1"),
        ("{<<: {text: a}, text: b}", "text", "b"),
    ],
)
def test_values_as_people_type_them(tmp_path, settings, name, value):
    assert echoed(run(tmp_path, echo(settings)))["s"][name] == value


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: f"---\n{text}---\n".encode(),
    ],
    ids=["bom", "crlf", "utf-16", "markers"],
)
def test_files_as_people_save_them(tmp_path, encode):
    assert echoed(run(tmp_path, echo("{text: 行人}"), encode=encode))["s"]["text"] == "行人"


def test_a_param_keeps_its_type_and_a_setting_overrides_it(tmp_path):
    text = echo(
        "{texts: '${list}', map: '${map}', text: 'n=${n}', count: '${n}'}",
        "{list: [a, b], map: {k: v}, n: 3}",
    )
    plain = echoed(run(tmp_path, text))["s"]
    assert (plain["texts"], plain["map"], plain["text"]) == ("a,b", "k is v", "n=3")
    settings = ["--set", "list=traffic light,car", "--set", "n=4", "--set", "n=5"]
    changed = echoed(run(tmp_path, text, *settings))["s"]
    assert (changed["texts"], changed["count"]) == ("traffic light,car", "5")


def test_what_is_filled_in_stays_text(tmp_path):
    odd = "${env:HOME} [a, b]: #c"
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "word").write_bytes(b"\xef\xbb\xbf" + odd.encode() + b"\r\n")
    text = echo("{texts: ['${p}', '${env:WORD}', '${file:word}', '${input}']}", "{p: ''}")
    outcome = run(tmp_path, text, odd, "--set", f"p={odd}", env={"WORD": odd})
    assert echoed(outcome)["s"]["texts"] == ",".join([odd] * 4)


def test_a_relative_path_starts_from_where_it_was_written(tmp_path):
    text = echo("{path: '${folder}/a.mp4'}", "{folder: clips}")
    assert echoed(run(tmp_path, text))["s"]["path"] == "files/clips/a.mp4"
    assert echoed(run(tmp_path, text, "--set", "folder=here"))["s"]["path"] == "here/a.mp4"


def test_each_makes_a_stream_for_each_entry(tmp_path):
    text = """params: {n: 1}
streams:
  cameras:
    each: {door: {n: "${n}0"}, yard: }
    steps: [counter: {frames: 1}, echo: {count: "${n}", text: "${stream}.mp4"}, output]
  off: {enabled: no, steps: [decode: {uri: "${env:FOVEA_UNSET}"}]}
"""
    got = {name: (v["count"], v["text"]) for name, v in echoed(run(tmp_path, text)).items()}
    assert got == {"door": ("10", "door.mp4"), "yard": ("1", "yard.mp4")}


def test_each_input_gets_a_stream_named_after_it(tmp_path):
    text = echo("{text: '${input}'}", "{input: }")
    inputs = {"a": "x/a.mp4", "a-2": "y/a.mp4", "cam": "rtsp://cam:554/live"}
    streams = echoed(run(tmp_path, text, *inputs.values()))
    assert {name: values["text"] for name, values in streams.items()} == inputs
    assert "the param 'input' has no value" in run(tmp_path, text, expect=2).err


def test_a_param_switches_a_step_on_by_having_a_value(tmp_path):
    text = """params: {json: ""}
streams:
  s: [counter: {frames: 2}, write_json: {path: "${json}", enabled: "${json}"}, output]
"""
    assert len(run(tmp_path, text).results) == 2
    assert not list(tmp_path.glob("**/*.jsonl"))
    outcome = run(tmp_path, text, "--set", "json=new/${stream}.jsonl")
    assert (tmp_path / "new" / "s.jsonl").read_text() == outcome.out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("```yaml\nstreams: {s: [input]}\n```\n", ":1:1: error: this is the fence"),
        ("streams:\n  s:\n    - input\n```\n", ":4:1: error: this is the fence"),
        ("// mine\n\nstreams:\n  s: [input]\n", ":1:1: error: a comment in YAML starts with #"),
        ('{"streams": {"s": ["input", // in\n "output"]}}', ":1:29: warning: what follows //"),
        ("streams:\n  s:\n    - decode: a.mp4 // in\n", ":3:15: what follows //"),
        ("streams:\n  s: ['a // b', rtsp://a] # c // d\n\tt: 1", ":3:1: error: this is not YAML"),
    ],
    ids=range(6),
)
def test_what_was_pasted_from_another_language_is_named(tmp_path, text, message):
    (tmp_path / "x.pipeline").write_text(text)
    code = 0 if message.endswith("15: what follows //") else 2
    assert message in fovea("check", tmp_path / "x.pipeline", expect=code).err
