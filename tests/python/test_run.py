"""fovea.run()."""

import logging
import os
import threading
from pathlib import Path

import numpy as np
import pytest
from setups import ENDLESS, person_finder, stream, until, walker

import fovea
from e2e import command
from e2e.media import read_frames


def tag(label, **others):
    return {"act": {"label": label, "name": label, **others}}


def test_a_bundled_pipeline_gives_the_commands_results_and_prints_nothing(tmp_path, capfd):
    model = person_finder(tmp_path)
    results = list(fovea.run("pedestrian", input=walker("clip.mp4"), model=model, device="cpu"))
    assert capfd.readouterr() == ("", "")
    boxes = [[found.box for found in result.objects] for result in results]
    expected = [[(8 + 8 * n, 16, 40 + 8 * n, 48)] for n in range(5)]
    np.testing.assert_allclose(boxes, expected, atol=1)
    assert [(r.frame, r.time) for r in results] == [(n, pytest.approx(n / 10)) for n in range(5)]
    printed = command.fovea("run", "pedestrian", "clip.mp4", "--set", f"model={model}").results
    assert [result.to_dict() for result in results] == printed


def test_a_name_that_is_not_utf8_comes_back_as_a_path_that_opens(tmp_path):
    name = walker(Path("clip.mp4")).rename(os.fsdecode(b"-\xb3\xb5 [1]:%d'.mp4"))
    results = fovea.run("pedestrian", input=name, model=person_finder(tmp_path))
    assert [result.source for result in results] == [str(name)] * 5


def test_several_inputs_are_streams_and_one_that_fails_spares_the_rest(tmp_path):
    model = person_finder(tmp_path)
    inputs = [walker(Path("a.mp4"), 3), "absent.mp4", walker("b.mp4", 5)]
    run, frames = fovea.run("pedestrian", input=inputs, model=model, json="${stream}.jsonl"), {}
    with pytest.raises(fovea.FailedError, match=r"stream 'absent'.*absent\.mp4"):
        for result in run:
            frames.setdefault(result.stream, []).append(result.to_json())
    assert frames == {name: Path(f"{name}.jsonl").read_text().splitlines() for name in "ab"}
    ends = {name: (end.state, end.frames) for name, end in run.statistics.items()}
    assert ends == {"a": ("finished", 3), "absent": ("failed", 0), "b": ("finished", 5)}


def test_a_pipeline_is_a_path_or_text_or_a_dict():
    text = "streams: {main: [counter: {frames: 3}]}"
    Path("three.pipeline").write_text(text)
    for source in (text, stream({"counter": {"frames": 3}})):
        assert [result.frame for result in fovea.run(source)] == [0, 1, 2]
    for path in ("three.pipeline", Path("three.pipeline")):
        assert fovea.run(path).wait()["main"].frames == 3


def test_params_keep_their_values():
    names = {"flag": False, "number": 0, "text": "x", "texts": [], "points": [], "map": {}}
    echo = {"echo": {name: f"${{{name}}}" for name in names}}
    result = next(
        fovea.run(
            stream("counter", echo, params=names),
            flag=True,
            number=np.float32(0.5),
            text="a: [b, ${c}] # é",
            texts=("x, y", Path("z")),
            points=np.array([[1, 2], [3, 4]]),
            map={"k": "v: w"},
            settings={"echo.count": 9, "echo.numbers": [7]},
        )
    )
    assert [event.name for event in result.events] == [
        *("1", "9", "0.5", "0", "a: [b, ${c}] # é", "7"),
        *("1 2", "3 4", "x, y", "z", "k is v: w"),
    ]


@pytest.mark.parametrize(
    ("source", "options", "exception", "message"),
    [
        ("pedestrian", {"input": "a", "min_scor": 1}, fovea.InvalidError, "mean 'min_score'"),
        ("pedestrian", {"input": "a", "device": "tpu"}, fovea.InvalidError, "tpu"),
        ("pedestrian", {"input": []}, fovea.InvalidError, "is empty"),
        ("pedestrian", {"input": "a\0b"}, fovea.InvalidError, "NUL"),
        ("pedestrian", {"input": 0}, TypeError, "/dev/video0"),
        ("pedestrian", {"input": "a", "video": print}, TypeError, "'video'"),
        ("absent.pipeline", {}, fovea.InvalidError, "absent.pipeline"),
        ("streams:\n  main:\n  - decoed\n", {}, ValueError, ":3:5: error.*'decode'"),
        (stream("input", "output"), {}, fovea.InvalidError, "fovea.Manager"),
    ],
)
def test_mistakes_are_raised_before_the_loop(source, options, exception, message):
    with pytest.raises(exception, match=message):
        fovea.run(source, **options)


def test_branches_give_one_result_a_frame_in_order():
    slow = {"act": {"action": "wait", "every": 2, "seconds": "5ms"}}
    steps = ["counter", tag("trunk"), tag("left"), slow, tag("right", **{"from": "trunk"})]
    results = list(fovea.run(stream(*steps)))
    assert [result.frame for result in results] == list(range(20))
    for result in results:
        assert [found.label for found in result.objects] == ["trunk", "left", "right"]


def test_a_step_after_the_printer_takes_nothing_from_the_results(capfd):
    thin = {"act": {"action": "skip", "every": 2}}
    results = list(fovea.run(stream("counter", tag("thing"), "write_json", thin)))
    assert [(len(result.objects), result.skipped) for result in results] == [(1, False)] * 20
    assert capfd.readouterr().out == ""


def test_an_output_step_says_where_the_results_are_taken(capfd):
    results = list(fovea.run(stream("counter", tag("a"), "output", tag("b"), "write_json")))
    assert [[found.label for found in result.objects] for result in results] == [["a"]] * 20
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("names", ["a", "abc"])
def test_streams_wait_for_a_slow_loop_and_stop_when_it_is_left(names):
    run = fovea.run({"streams": {name: [ENDLESS] for name in names}})
    for _ in run:
        # A free stream, given the time for this many frames, would show any lack of a bound.
        fovea.run(stream({"counter": {"frames": 2000}})).wait()
        ahead = [statistics.steps[0].calls for statistics in run.statistics.values()]
        break
    assert max(ahead) < 300
    assert {statistics.state for statistics in run.statistics.values()} == {"finished"}
    until(lambda: "fovea" not in [thread.name for thread in threading.enumerate()])


def test_leaving_by_an_exception_finishes_a_video_with_every_frame_seen():
    with pytest.raises(ZeroDivisionError):
        for result in fovea.run(stream(ENDLESS, "write_json", {"write_video": {"path": "a.mp4"}})):
            1 / (30 - result.frame)
    levels = [frame.mean() for frame in read_frames("a.mp4")]
    np.testing.assert_allclose(levels[:31], range(31), atol=3)


def test_the_librarys_log_goes_to_logging(caplog):
    spoil = {"act": {"action": "spoil", "at": 1}}
    results = list(fovea.run(stream({"counter": {"frames": 2}}, spoil)))
    assert [result.error for result in results] == [None, "act: corrupt on purpose"]
    warning = ("fovea", logging.WARNING, "stream 'main': act: corrupt on purpose")
    assert caplog.record_tuples == [warning]
