"""A signal that ends a script finishes its streams' outputs first."""

import signal
import subprocess
import sys

import pytest

from e2e.command import PROBES, write_pipeline
from e2e.servers import wait_for

SCRIPT = "import fovea, sys\nfor result in fovea.run(sys.argv[1]): pass"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_the_last_count_comes_out(tmp_path, ending):
    steps = [
        {"counter": {"frames": 10**9, "period": "10ms", "live": True}},
        {"act": {"action": "event", "label": "cross"}},
        {"count": {"period": "1d"}},
        {"write_json": "a.jsonl"},
        "output",
    ]
    path, lines = write_pipeline(tmp_path, steps, plugins=[PROBES]), tmp_path / "a.jsonl"
    with subprocess.Popen([sys.executable, "-c", SCRIPT, path]) as process:
        wait_for(lambda: lines.exists() and lines.read_text())
        process.send_signal(ending)
        assert process.wait(60) == -ending
    assert '"type":"count"' in lines.read_text().splitlines()[-1]
