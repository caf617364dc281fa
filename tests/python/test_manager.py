"""Sending, receiving, tickets and the life of streams."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from setups import ENDLESS, PATIENCE, png, started, stream, until

import fovea
from e2e.toy import patch_finder, patches

GREY = np.zeros((4, 4), np.uint8)
STUCK = {"act": {"action": "wait", "seconds": "1h"}}


def test_every_kind_of_picture_gives_the_same_box(manager, tmp_path):
    started(manager, "input", {"infer": {"model": patch_finder(tmp_path)}}, "boxes", "output")
    bgr = patches(128, 96, red=(8, 16, 40, 64))
    for data in (png(bgr), bytearray(png(bgr)), memoryview(png(bgr)), np.asfortranarray(bgr)):
        manager.send("main", data)
    manager.send("main", bgr[..., ::-1], format="rgb", source=tmp_path, time=0)
    bgr[:] = 0
    manager.drain(timeout=PATIENCE)
    results = list(manager.results("main"))
    found = [[(item.label, item.box) for item in result.objects] for result in results]
    assert found == [[("red", (8, 16, 40, 64))]] * 5
    assert [(r.source, r.time) for r in results[3:]] == [(None, None), (str(tmp_path), 0)]
    with pytest.raises(fovea.EndOfStream, match="no more results"):
        manager.receive("main")
    with pytest.raises(fovea.EndOfStream, match="takes no more"):
        manager.send("main", GREY)


def test_tensors_of_every_type_and_layout_come_back_equal(manager):
    numbers = np.arange(24).reshape(2, 3, 4)
    types = ("float32", "float16", "uint8", "int8", "int32", "int64", ">f4")
    sent = {name: numbers.astype(name).T for name in types}
    sent |= {"scalar": np.float32(7)}
    received = started(manager, "input", "output").submit("main", sent).result().tensors
    assert list(received) == list(sent)
    for name, array in sent.items():
        assert (received[name].dtype.name, received[name].shape) == (array.dtype.name, array.shape)
        np.testing.assert_array_equal(received[name], array)
    by_position = manager.submit("main", [numbers, -numbers]).result().tensors
    np.testing.assert_array_equal(by_position["1"], -numbers)


@pytest.mark.parametrize(
    ("data", "options", "exception", "message"),
    [
        ("photo.jpg", {}, TypeError, "read_bytes"),
        (np.zeros((4, 4, 3)), {}, fovea.InvalidError, r"float64 \[4, 4, 3\]"),
        (np.zeros((4, 4, 4), np.uint8), {}, fovea.InvalidError, r"uint8 \[4, 4, 4\]"),
        (np.zeros((0, 4), np.uint8), {}, ValueError, "4.0"),
        (np.broadcast_to(np.uint8(0), (1, 2**32 + 1)), {}, ValueError, "32768"),
        (GREY, {"format": "yuv"}, fovea.InvalidError, "'bgr' or 'rgb'"),
        (GREY, {"timeout": -1}, fovea.InvalidError, "None for no limit"),
        ({"x": np.zeros(3)}, {}, fovea.InvalidError, "float64.*float32"),
        ({}, {}, fovea.InvalidError, "tensor"),
    ],
)
def test_what_cannot_be_sent_is_refused(manager, data, options, exception, message):
    with pytest.raises(exception, match=message):
        started(manager, "input", "output").send("main", data, **options)


def test_each_threads_ticket_gives_its_own_result(manager):
    started(manager, "input", "output")

    def ask(number):
        picture = b"junk" if number % 50 == 0 else png(GREY + number % 256)
        result = manager.submit("main", picture, source=str(number)).result(PATIENCE)
        return int(result.source), None if result.error else result.image.gray()[0, 0]

    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(ask, range(400)))
    assert answers == [(n, None if n % 50 == 0 else n % 256) for n in range(400)]
    statistics = manager.statistics("main")
    assert [(step.name, step.device) for step in statistics.steps] == [
        ("input", "cpu"),
        ("output", "cpu"),
    ]
    until(lambda: manager.statistics("main").frames == 400)
    assert manager.statistics("main").failed == 8


def test_timeouts_lose_nothing(manager):
    manager.load(stream({"input": {"queue": 1}}, "output"))
    ticket = manager.submit("main", GREY)
    with pytest.raises(fovea.Timeout, match="full queue"):
        manager.send("main", GREY, timeout=0.06)
    with pytest.raises(TimeoutError):
        ticket.result(0)
    manager.start("main")
    assert ticket.result() is ticket.result(0)
    for wait in (manager.receive, manager.wait):
        with pytest.raises(fovea.Timeout, match="stream 'main'"):
            wait("main", timeout=0)


def test_waits_leave_other_threads_free_and_end_at_a_close(manager):
    ticket = started(manager, "input", STUCK, "output").submit("main", GREY)
    with ThreadPoolExecutor(2) as threads:
        # Were the GIL held in these waits, which have no limit, this thread would never go on.
        waits = [threads.submit(ticket.result), threads.submit(manager.receive, "main")]
        until(lambda: all(wait.running() for wait in waits))
        assert manager.statistics("main").frames == 0
        manager.close()
        assert isinstance(waits[0].exception(PATIENCE), fovea.EndOfStream)
        # If it came too late, it finds no such stream.
        assert isinstance(waits[1].exception(PATIENCE), fovea.EndOfStream | fovea.InvalidError)


def test_a_failure_carries_the_librarys_message(manager):
    ticket = started(manager, "input", {"act": {"action": "fail"}}, "output").submit("main", GREY)
    for wait in (ticket.result, lambda: manager.receive("main"), manager.wait, manager.remove):
        with pytest.raises(fovea.FailedError, match="step 'act': failed on purpose"):
            wait()
    assert manager.streams == ()


def test_streams_come_and_go_by_name(manager):
    pipeline = fovea.Pipeline({"streams": {"a": [ENDLESS], "b": ["counter"]}}, capture=True)
    assert pipeline.streams == ("a", "b") and "output" in pipeline.to_dot()
    manager.add(pipeline, "a")
    with pytest.raises(fovea.InvalidError, match="already a stream 'a'"):
        manager.add(pipeline)
    assert (manager.streams, manager.statistics("a").state) == (("a",), "new")
    for _ in range(2):
        manager.add(pipeline, "b")
        manager.start()
        assert len(list(manager.results("b"))) == 20
        manager.remove("b")
    assert (manager.receive("a").frame, manager.streams) == (0, ("a",))
    manager.stop("a")
    assert manager.statistics("a").state == "finished"
    with pytest.raises(fovea.InvalidError, match="no stream 'b'"):
        manager.statistics("b")
