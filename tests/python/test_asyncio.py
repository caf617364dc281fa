"""Awaiting tickets and runs."""

import asyncio
import threading

import numpy as np
import pytest
from setups import ENDLESS, PATIENCE, started, stream, until

import fovea
from e2e.media import probe
from e2e.toy import patch_finder, patches

PIXEL = np.zeros((1, 1), np.uint8)
ASLEEP = {"act": {"action": "wait", "seconds": 3600}}
RECORDING = stream(ENDLESS, {"write_video": {"path": "out.mp4"}})


def complete(coroutine):
    async def main():
        complaints = []
        asyncio.get_running_loop().set_exception_handler(lambda _, what: complaints.append(what))
        await asyncio.wait_for(coroutine, PATIENCE)
        assert not complaints

    asyncio.run(main())


async def times_out(awaitable):
    """It can only if the loop goes on meanwhile."""
    with pytest.raises(asyncio.TimeoutError):
        await asyncio.wait_for(awaitable, 0.05)


def test_many_tickets_take_no_threads(tmp_path):
    async def main():
        model = fovea.Model(patch_finder(tmp_path))
        tickets = [model.submit(patches(128, 128, red=(n, 0, n + 9, 9))) for n in range(100)]
        del model
        threads = threading.active_count()
        results = await asyncio.gather(*tickets)
        assert [result.boxes[0, 0] for result in results] == [*range(100)]
        assert await tickets[0] is results[0] and threading.active_count() <= threads

    complete(main())


def test_a_ticket_outlasts_a_cancelled_wait_and_tells_of_a_stop(manager):
    async def main():
        manager.load(stream("input", "output"))
        ticket = manager.submit("main", PIXEL)
        await times_out(ticket)
        asyncio.get_running_loop().call_later(0.01, manager.start)
        once, again = await asyncio.gather(ticket, asyncio.ensure_future(ticket))
        assert once is again and once.width == 1
        manager.remove()
        ticket = started(manager, "input", ASLEEP, "output").submit("main", PIXEL)
        asyncio.get_running_loop().call_later(0.01, manager.stop)
        with pytest.raises(fovea.EndOfStream):
            await ticket

    complete(main())


def test_a_run_is_iterated_or_awaited():
    async def main():
        five = stream({"counter": {"frames": 5}})
        assert [result.frame async for result in fovea.run(five)] == [*range(5)]
        assert (await fovea.run(five))["main"].frames == 5
        with pytest.raises(fovea.FailedError):
            await fovea.run(stream({"decode": "absent.mp4"}))

    complete(main())


def test_cancelling_or_leaving_a_run_finishes_its_outputs():
    async def loop(run):
        async for _ in run:
            pass

    async def main():
        for wait in loop, lambda run: run:
            for pipeline in RECORDING, stream(ENDLESS, ASLEEP):
                task = asyncio.ensure_future(wait(run := fovea.run(pipeline)))
                while pipeline is RECORDING and not run.statistics["main"].frames:
                    await asyncio.sleep(0.002)
                await times_out(task)
                assert run.statistics["main"].state == "finished"
            assert probe("out.mp4")["times"]
        async with fovea.run(RECORDING) as run:
            async for _ in run:
                break
        assert run.statistics["main"].state == "finished" and probe("out.mp4")["times"]

    complete(main())
    until(lambda: not any(thread.name == "fovea" for thread in threading.enumerate()))


def test_a_run_that_is_cancelled_at_once_stops():
    async def main():
        for _ in range(20):
            task = asyncio.ensure_future(run := fovea.run(stream(ENDLESS, ASLEEP)))
            await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task])
            assert run.statistics["main"].state == "finished"

    complete(main())
