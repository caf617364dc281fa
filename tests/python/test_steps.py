"""Steps and decoders in Python, in a Python program."""

import dataclasses
import enum
import gc
import json
import sqlite3
import weakref
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

import cv2
import numpy as np
import pytest
from setups import started, stream

import fovea
from e2e.toy import constant_model, patch_finder, patches

BLANK = np.zeros((48, 64, 3), np.uint8)


def results(*steps, frames=3):
    return list(fovea.run(stream({"counter": {"frames": frames}}, *steps)))


def once(function, *later, **options):
    """The result of one 64x48 frame."""
    step = fovea.step(name="once", makes="objects", **options)(function)
    return results(step, *later, frames=1)[0]


class Speed(enum.Enum):
    SLOW = 1
    FAST = 2


def test_properties_have_the_types_of_their_annotations_and_defaults(tmp_path):
    seen = []

    @fovea.step
    def typed(
        frame: "NotYetDefined",  # noqa: F821
        count: int,
        ratio=0.5,
        flag=True,
        word: "str" = "grün",
        side: Literal["left", "right"] = "right",
        speed=Speed.FAST,
        file: Path | None = None,
        wait=timedelta(seconds=2),
        sizes: list[int] = [1, 2],  # noqa: B006
        names=("a", "b"),
        corner: tuple[float, float] | None = None,
        outline: list[tuple[float, float]] | None = None,
        table: dict[str, str] | None = None,
        limit: int | None = None,
    ):
        seen.append({key: value for key, value in locals().items() if key not in ("frame", "seen")})

    given = {
        **{"count": 2, "ratio": 1, "flag": False, "word": 7, "side": "left", "speed": "slow"},
        **{"file": "a.txt", "wait": "1:30", "sizes": [], "names": "c", "corner": [1, 2.5]},
        **{"outline": [[1, 2], [3, 4]], "table": {"k": "v"}, "limit": 0},
    }
    results({typed: 5}, frames=1)
    results({typed: given}, frames=1)
    defaults = {
        **{"count": 5, "ratio": 0.5, "flag": True, "word": "grün", "side": "right"},
        **{"speed": Speed.FAST, "file": None, "wait": timedelta(seconds=2), "sizes": [1, 2]},
        **{"names": ("a", "b"), "corner": None, "outline": None, "table": None, "limit": None},
    }
    assert seen[0] == defaults
    assert seen[1].pop("file").resolve() == tmp_path / given.pop("file")
    assert seen[1] == given | {
        **{"word": "7", "speed": Speed.SLOW, "wait": timedelta(seconds=90), "names": ("c",)},
        **{"corner": (1, 2.5), "outline": [(1, 2), (3, 4)]},
    }
    assert type(seen[1]["ratio"]) is float


def test_mistakes_are_reported_together_at_their_lines():
    @fovea.step(needs="tracks", events=["ping"])
    def strict(frame, level: Annotated[float, (0, 1)], mode: Literal["a", "b"] = "a"):
        pass

    @fovea.step
    def whole(frame, sizes: list[int]):
        pass

    text = """streams:
  main:
    - counter
    - strict:
        level: 2
        mdoe: b
    - write_json: {when: pong}
    - whole: {sizes: [1.5]}
    - track
"""
    with pytest.raises(fovea.InvalidError) as caught:
        fovea.Pipeline(text)
    lines = [line.split(":", 1)[1] for line in str(caught.value).splitlines()]
    expected = [
        (4, "'strict' needs tracks"),
        (5, "a number from 0 to 1"),
        (6, "did you mean 'mode'?"),
        (7, "did you mean 'ping'?"),
        (8, "'sizes' cannot hold 1.5"),
        (9, "give 'whole' @fovea.step(makes=\"objects\")"),
    ]
    assert len(lines) == len(expected)
    for line, (number, words) in zip(lines, expected, strict=True):
        assert line.startswith(f"{number}:") and words in line


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def f(frame, x): pass", "property 'x' of 'f': its type is not known"),
        ("def f(frame, x: set = None): pass", "it cannot be set"),
        ("def f(frame, **rest): pass", "property 'rest'"),
        ("def f(frame, device='cpu'): pass", "the name 'device' is reserved"),
        ("def f(): pass", "needs a first parameter"),
        ("async def f(frame): pass", "no async or yield"),
        ("class f: pass", "needs a method __call__"),
        ("f = lambda frame: None", "give it name="),
    ],
)
def test_what_cannot_be_a_step_is_refused_at_its_definition(source, words):
    namespace = {}
    exec(source, namespace)
    with pytest.raises((fovea.InvalidError, TypeError), match=words):
        fovea.step(namespace["f"])


def test_a_step_can_be_redefined_and_a_loaded_pipeline_keeps_its_own():
    def define(value):
        @fovea.step
        def stamp(frame):
            frame.meta["version"] = value

    define(1)
    earlier = fovea.run(stream("counter", "stamp"))
    define(2)
    gc.collect()
    assert results("stamp")[0].meta == {"version": 2}
    assert {result.meta["version"] for result in earlier} == {1}


def test_each_stream_has_an_instance_on_one_thread_which_is_closed():
    closed = {}

    @fovea.step
    @dataclasses.dataclass
    class KeepRows:
        tags: list[str] = dataclasses.field(default_factory=lambda: ["new"])

        def __post_init__(self):
            self.database = sqlite3.connect(":memory:")  # which only this thread may use
            self.database.execute("create table seen (stream)")

        def __call__(self, frame):
            self.database.execute("insert into seen values (?)", [frame.stream])

        def close(self):
            rows = self.database.execute("select stream, count(*) from seen group by 1").fetchall()
            closed.update({name: (count, self.tags) for name, count in rows})
            self.database.close()

    streams = {name: [{"counter": {"frames": n}}, "keep_rows"] for name, n in (("a", 2), ("b", 5))}
    fovea.run({"streams": streams}).wait()
    assert closed == {"a": (2, ["new"]), "b": (5, ["new"])}


def test_pixels_are_not_copied_and_a_kept_frame_stays_readable(manager):
    kept = []

    @fovea.step(makes="objects")
    def keeper(frame):
        kept.append((frame, frame.image.planes[0], frame.add([1, 2, 3, 4], "dot")))

    started(manager, "input", keeper, "output")
    images = [fovea.Image.from_array(BLANK + level) for level in range(4)]
    addresses = [image.planes[0].ctypes.data for image in images]
    while images:
        manager.submit("main", images.pop(0)).result()
    manager.close()
    fovea.Image.from_array(BLANK + 99)  # which would take their memory, were it in the pool
    assert [pixels.ctypes.data for _, pixels, _ in kept] == addresses
    assert [(pixels.min(), pixels.max()) for _, pixels, _ in kept] == [(n, n) for n in range(4)]
    frame, pixels, dot = kept[0]
    assert (frame.boxes.tolist(), dot.label, pixels.flags.writeable) == (
        [[1, 2, 3, 4]],
        "dot",
        False,
    )
    with pytest.raises(fovea.InvalidError, match="has moved on"):
        dot.label = "late"


def test_a_frame_is_freed_without_the_collector():
    frames = []

    def touch(frame):
        frame.add([1, 2, 3, 4], "dot").meta["a"] = len(frame.objects) + len(frame.meta)
        frames.append(weakref.ref(frame._edits))

    gc.disable()
    try:
        once(touch)
        assert frames[0]() is None
    finally:
        gc.enable()


def test_what_a_step_adds_reaches_the_results():
    mask = np.random.default_rng(1).random((48, 64)) > 0.5

    def furnish(frame):
        car = frame.add((0, 2, 30, 40), "car", 0.5, class_id=2)
        frame.add(np.array([5, 6, 7, 8]), "plate", parent=car)
        car.attributes.update(colour=("red", 0.25), kind="van", speed=np.float32(12.5))
        car.keypoints, car.mask = [(3, 4, 0.5), (5, 6, 1)], mask
        car.meta["owner"] = {"name": "Zoë", "visits": np.arange(2), "odd": float("nan")}
        frame.meta["brightness"] = np.float64(0.5)
        frame.event("arrival", car, name="gate", lane=2)
        assert (car.children[0].label, car.attributes["speed"]) == ("plate", 12.5)
        assert (frame.labels, frame.meta["brightness"]) == (["car"], 0.5)
        assert frame.boxes[0, 0] == 0 and (frame.masks[0] == mask).all() and frame.plot()
        car.box = (1, 2, 30, 40)
        assert frame.boxes[0, 0] == 1

    result = once(furnish, {"write_json": {"path": "out.jsonl", "when": "gate"}})
    assert result.error is None
    (car,) = result.objects
    assert (car.label, car.class_id, car.score, car.box) == ("car", 2, 0.5, (1, 2, 30, 40))
    assert [(child.label, child.box) for child in car.children] == [("plate", (5, 6, 7, 8))]
    assert (car.attributes["colour"].label, car.attributes["colour"].score) == ("red", 0.25)
    assert car.keypoints == [(3, 4, 0.5), (5, 6, 1)]
    assert (car.mask.to_array() == mask).all()
    line = json.loads(Path("out.jsonl").read_text())
    assert line["brightness"] == 0.5
    assert line["objects"][0]["owner"] == {"name": "Zoë", "visits": [0, 1], "odd": None}
    event = {"type": "arrival", "step": "once", "name": "gate", "label": "car", "data": {"lane": 2}}
    assert line["events"] == [event]


@pytest.mark.parametrize(
    "choose",
    [
        lambda frame: frame.keep(frame.scores > 0.5),
        lambda frame: frame.keep([1]),
        lambda frame: frame.remove(frame.objects[0], frame.objects[2]),
        lambda frame: setattr(frame, "objects", [x for x in frame.objects if x.label == "b"]),
    ],
)
def test_objects_are_removed_with_their_children(choose):
    def prune(frame):
        added = frame.add_all(([[0, 0, 9, 9]] * 3, [0.1, 0.9, 0.2], None, ["a", "b", "c"]))
        frame.add([1, 1, 2, 2], "part", parent=added[0])
        choose(frame)
        assert (frame.labels, added[0].label) == (["b"], "a")

    result = once(prune)
    assert (result.error, result.labels) == (None, ["b"])


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ("frame.add([9, 0, 1, 5], 'a')", "finite and in order"),
        ("frame.add([0, 0, 5], 'a')", "'box' must have the shape [4]"),
        ("frame.add([0, 0, 5, 5], 'a', float('nan'))", "a score must be a finite"),
        ("frame.add([0, 0, 5, 5], 'a').mask = np.ones((5, 5))", "shape [48, 64]"),
        ("frame.add([0, 0, 5, 5], 'a').colour = 'red'", "in .meta"),
        ("frame.add_all(np.ones((2, 7)))", "cannot be 7 numbers"),
        ("frame.meta['objects'] = 1", "already have a key 'objects'"),
        ("frame.meta['a'] = object()", "not object"),
        ("frame.meta['a'] = 2**70", "cannot be kept"),
        ("frame.scores[:] = 0", "read-only"),
        ("frame.masks[:] = 0", "read-only"),
        ("frame.keep(frame.labels == 'a')", "np.isin(frame.labels"),
        ("frame.image = None", "'image' cannot be set"),
        ("frame.current_image = np.zeros((5, 5), 'u1')", "the new image is 5x5"),
        ("frame.event('pong')", "not among the step's `events`"),
        ("raise SystemExit(3)", "SystemExit: 3"),
    ],
)
def test_a_mistake_in_a_step_is_never_silent(mistake, words):
    result = once(lambda frame: exec(mistake, {"frame": frame, "np": np}), events="ping")
    assert words in result.error.splitlines()[0]


def test_a_step_is_held_to_what_it_declares_and_must_return_nothing():
    adds = fovea.step(name="adds")(lambda frame: frame.add([0, 0, 1, 1], "a"))
    assert 'makes="objects"' in results(adds)[0].error
    assert "it returned list" in once(lambda frame: [1]).error
    paints = once(lambda frame: setattr(frame, "current_image", BLANK), keeps_image=True)
    assert "keeps_image=True" in paints.error


def test_an_exception_fails_its_frame_alone_with_a_traceback():
    @fovea.step
    def fragile(frame):
        frame.meta["seen"] = True
        print(1 / (frame.frame - 1), "rtsp://me:secret@camera/")

    first, second, third = results(fragile)
    assert (first.error, third.error, third.meta, second.meta) == (None, None, {"seen": True}, {})
    lines = second.error.splitlines()
    assert lines[0] == "fragile: ZeroDivisionError: division by zero"
    assert f'File "{__file__}"' in lines[2] and "print(1 / (frame.frame - 1)" in lines[3]
    assert "secret" not in second.error


@pytest.mark.parametrize("method", ["__init__", "close"])
def test_an_exception_at_the_start_or_the_end_fails_the_stream(method):
    def fail(self):
        raise OSError("no room")

    step = fovea.step(type("Faulty", (), {"__call__": lambda self, frame: None, method: fail}))
    with pytest.raises(fovea.FailedError, match=r"(?s)step 'faulty': OSError: no room.*in fail"):
        results(step)


def test_a_step_can_replace_the_image_and_skip_frames():
    @fovea.step
    def invert(frame):
        frame.current_image = 255 - frame.image.gray()
        if frame.frame == 1:
            frame.skip()

    found = results({"resize": {"width": 32}}, invert)
    assert [result.skipped for result in found] == [False, True, False]
    assert found[2].current_image.gray().tolist() == [[253] * 64] * 48
    assert (found[2].current_to_source == np.eye(3)).all()


def test_a_step_that_hides_things_lets_no_original_through_even_by_another_branch():
    @fovea.step
    def spoil(frame):
        assert frame.frame != 2
        if frame.frame == 3:
            frame.skip()

    @fovea.step(hides=True)
    def cover(frame):
        assert frame.frame != 4
        if frame.frame == 5:
            frame.current_image = BLANK
        if frame.frame != 1:
            frame.image = BLANK + 200
        if frame.frame == 7:
            frame.skip()

    join = {"output": {"from": ["counter", "cover"]}}
    found = results(spoil, cover, join, frames=8)
    # The level of a frame from `counter` is its number.
    for name in ("image", "current_image"):
        levels = [np.unique(getattr(result, name).bgr()).tolist() for result in found]
        assert levels == [[200], [1], [0], [0], [0], [0], [200], [200]]
    assert [n for n, result in enumerate(found) if result.error] == [2, 4, 5]


def test_skipped_frames_reach_a_step_only_with_a_trackers_predictions():
    calls = {"detect": [], "read": []}

    @fovea.step(makes="objects")
    def detect(frame):
        calls["detect"].append(frame.frame)
        frame.add([10, 10, 30, 40], "person")

    @fovea.step
    def read(frame):
        calls["read"].append((frame.frame, [found.predicted for found in frame.objects]))

    results({"every": 2}, detect, "track", read, frames=10)
    assert calls["detect"] == [0, 2, 4, 6, 8]
    assert calls["read"][-2:] == [(8, [False]), (9, [True])]


def test_a_step_that_needs_events_gets_those_of_the_streams_end():
    seen = []
    detect = fovea.step(name="detect", makes="objects")(
        lambda frame: frame.add([10, 10, 30, 40], "person") and None
    )

    @fovea.step(needs="events")
    def listen(frame):
        seen.extend((frame.last, frame.image, x.type) for x in frame.events if x.type == "leave")

    zone = {"points": [[0, 0], [1, 0], [1, 1], [0, 1]]}
    results(detect, "track", {"zones": zone}, listen, frames=10)
    assert seen == [(True, None, "leave")]


def test_sent_detections_are_tracked_counted_and_drawn(manager):
    zone = {"name": "right", "points": [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]}
    started(manager, {"input": {"objects": True}}, "track", {"zones": zone}, "draw", "output")
    picture, found = np.zeros((240, 320, 3), np.uint8), []
    for n in range(30):
        box = [20 + 8 * n, 100, 80 + 8 * n, 200]
        sent = None if n == 10 else fovea.Detections([box], [0.9], [0], {0: "person"})
        found.append(manager.submit("main", picture, time=n / 10, detections=sent).result())
    assert {(result.labels[0], *result.track_ids) for result in found[5:]} == {("person", 1)}
    assert [n for n, result in enumerate(found) if result.skipped] == [10]
    assert found[10].objects[0].predicted
    assert [event.track for each in found for event in each.events if event.type == "enter"] == [1]
    assert found[5].current_image.bgr()[150, 58:63].any()


@pytest.mark.parametrize(
    ("sent", "labels", "scores"),
    [
        ([], [], []),
        (np.empty((0, 6)), [], []),
        ([[1, 2, 3, 4]], ["object"], [1]),
        (np.array([[1, 2, 3, 4, 0.5, 7]]), ["7"], [0.5]),
    ],
)
def test_detections_come_in_several_forms(manager, sent, labels, scores):
    started(manager, {"input": {"objects": True}}, "output")
    result = manager.submit("main", BLANK, detections=sent).result()
    again = manager.submit("main", BLANK, detections=result).result()
    for each in (result, again):
        assert (each.searched, each.labels, each.scores.tolist()) == (True, labels, scores)
        assert each.boxes.tolist() == [[1, 2, 3, 4]] * len(labels)


def test_supervisions_detections_come_back_as_they_went(manager):
    import supervision

    mask = np.zeros((1, 48, 64), bool)
    mask[0, 2:4, 1:3] = True
    fields = {"confidence": np.float32([0.25]), "class_id": np.array([1]), "mask": mask}
    sent = supervision.Detections(
        np.float32([[1, 2, 3, 4]]), **fields, data={"class_name": np.array(["cat"])}
    )
    started(manager, {"input": {"objects": True}}, "output")
    assert manager.submit("main", BLANK, detections=sent).result().to_supervision() == sent


def test_blur_hides_sent_detections_and_all_of_a_frame_without_any(manager):
    started(manager, {"input": {"objects": True}}, "blur", "output")
    noise = np.random.default_rng(1).integers(0, 256, BLANK.shape, np.uint8)
    hidden = [
        (manager.submit("main", noise, detections=sent).result().image.bgr() != noise).any(2)
        for sent in ([[8, 8, 24, 24]], [], None)
    ]
    assert hidden[0][8:24, 8:24].all() and not hidden[0][:, 40:].any()
    assert not hidden[1].any() and hidden[2].all()


def test_a_stream_must_expect_detections(manager):
    with pytest.raises(fovea.InvalidError, match="needs objects"):
        manager.load(stream("input", "track"))
    with pytest.raises(fovea.InvalidError, match=r"input: \{objects: true\}"):
        started(manager, "input", "output").send("main", BLANK, detections=[[1, 2, 3, 4]])


def test_a_decoder_gives_what_the_one_in_c_does(tmp_path):
    @fovea.decoder
    def best_class(inference, gain=1.0):
        scores = inference.tensors["scores"][0]
        return inference.tensors["boxes"][0], gain * scores.max(1), scores.argmax(1)

    card = patch_finder(tmp_path)
    own = json.loads(card.read_text())
    own["output"] = {"decoder": "best_class", "gain": 0.5, "labels": ["red", "green", "blue"]}
    Path("patches-own.card").write_text(json.dumps(own | {"file": "patches.onnx"}))
    cv2.imwrite("in.png", patches(256, 128, red=(16, 32, 80, 96), green=(100, 8, 200, 60)))
    in_c, in_python = (
        next(fovea.run(stream({"decode": "in.png"}, {"infer": model}, "boxes")))
        for model in (card, "patches-own.card")
    )
    assert in_python.labels == in_c.labels == ["red", "green"]
    assert in_python.boxes.tolist() == in_c.boxes.tolist() == [[16, 32, 80, 96], [100, 8, 200, 60]]
    assert in_python.scores == pytest.approx([0.45, 0.4])


@pytest.mark.parametrize(("nms", "scores"), [(True, [0.9]), (False, [0.9, 0.8])])
def test_a_decoders_boxes_are_suppressed_and_its_keypoints_mapped(tmp_path, nms, scores):
    @fovea.decoder(nms=nms)
    def rows(inference):
        (found,) = inference.tensors["rows"]
        return fovea.Detections(found[:, :4], found[:, 4], keypoints=found[:, None, :2])

    table = [[[4, 4, 20, 20, 0.8], [5, 5, 20, 20, 0.9], [0, 0, 2, 2, 0.1]]]
    model = constant_model(tmp_path / "rows.onnx", 32, rows=table)
    options = {"input": {"fit": "stretch"}, "output": {"decoder": rows, "labels": ["cat"]}}
    (result,) = results({"infer": {"model": model, **options}}, "boxes", frames=1)
    assert (result.scores.tolist(), result.labels[0]) == (pytest.approx(scores), "cat")
    assert result.objects[0].box == (10, 7.5, 40, 30)
    assert result.objects[0].keypoints == [(10, 7.5, None)]


def test_a_decoders_labels_are_not_exchanged_for_the_cards_first(tmp_path):
    named = fovea.decoder(name="named")(lambda _: fovea.Detections([[1, 1, 9, 9]], labels="cat"))
    model = constant_model(tmp_path / "any.onnx", 32, rows=[[1.0]])
    output = {"decoder": named, "labels": ["dog", "cat"]}
    (result,) = results({"infer": {"model": model, "output": output}}, "boxes", frames=1)
    assert "gives class_ids" in result.error


def test_a_decoders_exception_is_the_frames_error(tmp_path):
    broken = fovea.decoder(name="broken")(lambda inference: inference.tensors["missing"])
    model = constant_model(tmp_path / "any.onnx", 32, rows=[[1.0]])
    (result,) = results(
        {"infer": {"model": model, "output": {"decoder": broken}}}, "boxes", frames=1
    )
    assert "KeyError: 'missing'" in result.error and __file__ in result.error
