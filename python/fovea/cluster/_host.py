"""A worker's side of `serve`: an actor that keeps some live streams running."""

import contextlib
import os
import socket
import threading
from typing import Any

import ray

from .._errors import Error
from .._library import logger
from .._manager import Manager
from ._job import Job, Need, load_in_worker, messages

_RETRY_SECONDS = 5


class Host:
    """Ray makes it anew on another node when its own is lost, and making it starts the streams."""

    def __init__(self, job: Job, need: Need, streams: tuple[str, ...]) -> None:
        self._pipeline = load_in_worker(job, need)
        self._manager, self._closed, self._lock = Manager(), threading.Event(), threading.Lock()
        for stream in streams:
            self._manager.add(self._pipeline, stream)
        self._manager.start()
        threading.Thread(target=self._restart_failed, daemon=True).start()

    def places(self) -> list[dict[str, Any]]:
        node = ray.get_runtime_context().get_node_id()
        where = {"node": node, "host": socket.gethostname(), "pid": os.getpid()}
        with self._lock:
            now = {name: self._manager.statistics(name) for name in self._manager.streams}
        return [
            {
                "stream": name,
                "state": its.state,
                **where,
                "frames": its.frames,
                "dropped": its.dropped,
            }
            for name, its in now.items()
        ]

    def report(self) -> tuple[list[dict[str, Any]], list[str]]:
        return self.places(), messages.take()

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            self._manager.close()

    def _restart_failed(self) -> None:
        while not self._closed.wait(_RETRY_SECONDS):
            with self._lock:
                for stream in self._manager.streams:
                    if self._manager.statistics(stream).state == "failed":
                        logger.warning("stream '%s' starts again", stream)
                        with contextlib.suppress(Error):
                            self._manager.remove(stream)
                        self._manager.add(self._pipeline, stream)
                        self._manager.start(stream)
