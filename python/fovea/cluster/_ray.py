"""Starting or joining Ray."""

import contextlib
import importlib
import logging
import os
import signal
from collections.abc import Iterator
from typing import Any

from .._errors import FailedError, InvalidError
from .._library import c
from ._console import say
from ._job import Need

Ray = Any  # the module, which reads its settings from the environment as it is imported

_LOCAL_STORE_BYTES = 100 << 20  # results travel as files


@contextlib.contextmanager
def connect(address: str | None) -> Iterator[Ray]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    options: dict[str, object] = {"address": address}
    if not address:
        # Despite its name, this keeps Ray on loopback on Linux too.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        options = {
            "address": "local",
            "include_dashboard": False,
            "object_store_memory": _LOCAL_STORE_BYTES,
            "num_cpus": c.fv_thread_count(),
        }
    try:
        ray = importlib.import_module("ray")
    except ModuleNotFoundError:
        raise InvalidError(
            'Ray is missing; in Fovea\'s folder, run: pip install ".[cluster]"'
        ) from None
    try:
        ray.init(namespace="fovea", log_to_driver=False, logging_level=logging.ERROR, **options)
    except (ConnectionError, RuntimeError, ValueError) as error:
        what = f"join Ray at {address}" if address else "start Ray"
        raise FailedError(f"cannot {what}: {error}") from None
    # Ray has just taken this signal for itself.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        yield ray
    finally:
        ray.shutdown()


def count_places(ray: Ray, need: Need) -> int:
    """How many workers with this need the living nodes could hold."""
    wanted = dict(zip(("CPU", "GPU"), need.for_ray().values(), strict=True))
    return sum(
        min(int(node["Resources"].get(kind, 0) / n + 1e-6) for kind, n in wanted.items() if n)
        for node in ray.nodes()
        if node["Alive"]
    )


def warn_if_too_large(ray: Ray, need: Need) -> None:
    if not count_places(ray, need):
        say(f"warning: no node has {need.cpus:g} CPUs and {need.gpus:g} GPUs; waiting for one")
