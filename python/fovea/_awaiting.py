"""Waiting for the library from an asyncio loop. It is imported only by those who do."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from ._library import Pointer, c, ffi

T = TypeVar("T")

_CANCEL_SECONDS = 10.0
# By ticket. Pointers are equal if their addresses are.
_waiters: dict[Pointer, list[asyncio.Future[None]]] = {}


def _wake(waiter: asyncio.Future[None]) -> None:
    if not waiter.done():
        waiter.set_result(None)


def _ticket_is_done(ticket: Pointer) -> None:
    for waiter in list(_waiters.get(ticket, ())):
        with contextlib.suppress(RuntimeError):  # its loop has closed
            waiter.get_loop().call_soon_threadsafe(_wake, waiter)


_callback = ffi.callback("fv_ticket_fn", _ticket_is_done)


async def until_done(ticket: Pointer) -> None:
    """It takes no thread, so any number of tickets can be awaited."""
    waiter = asyncio.get_running_loop().create_future()
    waiters = _waiters.setdefault(ticket, [])
    waiters.append(waiter)
    try:
        c.fv_ticket_on_done(ticket, _callback)
        await waiter
    finally:
        waiters.remove(waiter)
        if not waiters:
            del _waiters[ticket]


async def in_thread(work: Callable[[], T], interrupt: Callable[[], None]) -> T:
    """If it is cancelled, it calls `interrupt` and gives `work` time to return.

    The loop's own executor has few threads, and a wait for a camera could hold one for good.
    """
    outcome: Future[T] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, name="fovea", daemon=True).start()
    awaitable = asyncio.wrap_future(outcome)
    try:
        return await asyncio.shield(awaitable)
    except asyncio.CancelledError:
        interrupt()
        await asyncio.wait([awaitable], timeout=_CANCEL_SECONDS)
        if awaitable.done():
            awaitable.exception()  # else the loop would report that no one had asked for it
        raise
