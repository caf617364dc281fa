"""Signals, exits, forks and loading, each in a process of its own."""

import os
import re
import subprocess
import sys

import pytest
from setups import python

import fovea
from e2e.command import fovea as command
from e2e.media import probe
from support import ROOT

CTRL_C = """
import os, signal, subprocess, threading, fovea

def interrupted(name, wait):
    try:
        threading.Timer(0.03, os.kill, [os.getpid(), signal.SIGINT]).start()
        wait()
    except KeyboardInterrupt:
        print(name)

signal.signal(signal.SIGINT, signal.default_int_handler)
slow = "act: {action: wait, seconds: 1h}"
manager = fovea.Manager()
manager.load("streams: {a: [input: {queue: 1}, %s, output], b: [input: {queue: 1}]}" % slow)
manager.send("b", b"fills the queue")
interrupted("send", lambda: manager.send("b", b"waits"))
manager.remove("b")
manager.start()
ticket = manager.submit("a", [[1]])
interrupted("ticket", ticket.result)
interrupted("receive", lambda: manager.receive("a"))
interrupted("wait", manager.wait)
interrupted("drain", manager.drain)
one = fovea.run("streams: {a: [counter, %s]}" % slow)
two = fovea.run("streams: {a: [counter, %s], b: [counter, %s]}" % (slow, slow))
interrupted("one", one.wait)
interrupted("two", two.wait)
for _ in range(10):
    interrupted("busy", fovea.run("streams: {a: [counter: {frames: 1000000000}]}").wait)

manager.load("streams: {stuck: [counter, act: {action: hang}]}")
manager.start("stuck")
while subprocess.run(f"grep -qs hanging /proc/{os.getpid()}/task/*/comm", shell=True).returncode:
    pass
interrupted("stop", manager.stop)
os._exit(0)
"""

EXIT = """
import os, sys, threading, fovea

def recording(name):
    steps = [{"counter": {"frames": 10**9}}, {"write_video": {"path": name + ".mp4"}}, "output"]
    return {name: steps}

run = fovea.run({"streams": recording("a") | recording("b")})
seen = set()
while len(seen) < 2:
    seen.add(next(run).stream)

manager = fovea.Manager()
manager.load({"streams": recording("c")})
manager.start()
manager.receive("c")
threading.Thread(target=lambda: all(manager.results("c")), daemon=True).start()
if os.fork() == 0:
    sys.exit()
assert os.wait()[1] == 0
"""

FORK = """
import multiprocessing, fovea

def work():
    try:
        return len(list(fovea.run("streams: {a: [counter: {frames: 2}]}"))) > 0
    except fovea.FailedError as error:
        return "spawn" in str(error) and "refused"

def in_a_child():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(work).get(60)

print(in_a_child(), work(), in_a_child())
"""

CYCLE = """
import gc, fovea

class Viewer:
    def __init__(self):
        self.itself = self

    def __del__(self):
        print(self.run.statistics["a"].state, self.result.to_dict()["stream"])

run = fovea.run("streams: {a: [counter: {frames: 1000000}]}")
result = next(run)
viewer = Viewer()  # the youngest, and so the last to be finalised
viewer.run, viewer.result = run, result
del run, result, viewer
gc.collect()
"""

UNLINKED_PLUGIN = """
#include <fovea/plugin.h>
static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    return fv_packet_add_event(packet, FV_OPTIONS(fv_event, .type = "mine"));
}
FV_PLUGIN(.name = "mine", .process = process);
"""


def test_ctrl_c_ends_every_wait():
    waits = ["send", "ticket", "receive", "wait", "drain", "one", "two", *["busy"] * 10, "stop"]
    assert python("-uc", CTRL_C).split() == waits


def test_an_exit_finishes_the_streams_that_are_running_and_a_fork_leaves_them_alone():
    python("-W", "ignore::DeprecationWarning", "-c", EXIT)
    for name in "abc":
        assert probe(f"{name}.mp4")["times"]


def test_a_fork_runs_streams_only_if_its_parent_has_not():
    assert python("-W", "ignore::DeprecationWarning", "-c", FORK) == "True True refused\n"


def test_what_is_collected_in_a_cycle_stays_valid_for_its_finalisers():
    assert python("-c", CYCLE).split() in (["running", "a"], ["finished", "a"])


def test_a_plugin_that_was_not_linked_to_the_library_loads():
    build = ["cc", "-shared", "-fPIC", f"-I{ROOT}/core/include", "-xc", "-", "-o", "mine.so"]
    subprocess.run(build, input=UNLINKED_PLUGIN, text=True, check=True)
    text = "{plugins: [./mine.so], streams: {a: [counter, mine]}}"
    assert (
        python("-c", f"import fovea; print(next(fovea.run({text!r})).events[0].type)") == "mine\n"
    )


def test_the_cpp_library_still_throws_through_its_own_unwinder():
    """Bound to GStreamer's libunwind instead, it makes extensions such as Ray's abort."""
    command = [sys.executable, "-c", "import fovea"]
    traced = os.environ | {"LD_DEBUG": "bindings", "LD_BIND_NOW": "1"}
    bindings = subprocess.run(command, env=traced, capture_output=True, text=True).stderr
    [target] = re.findall(
        r"file \S*libstdc\+\+\S* .* to (\S+) .*`_Unwind_RaiseException'", bindings
    )
    assert "libgcc_s" in target or "libasan" in target


def test_a_loop_over_objects_starts_without_numpy():
    loop = "[(r.objects, r.width) for r in fovea.run('streams: {a: [counter, furnish]}')]"
    assert python("-c", f"import sys, fovea; {loop}; print('numpy' in sys.modules)") == "False\n"


def test_the_package_runs_the_command():
    assert python("-m", "fovea", "--version") == command("--version").out
    assert fovea.__version__ in command("--version").out


def test_a_missing_library_is_named_with_the_fix(tmp_path):
    environment = os.environ | {"FOVEA_BUILD": str(tmp_path)}
    with pytest.raises(subprocess.CalledProcessError) as caught:
        script = [sys.executable, "-c", "import fovea"]
        subprocess.run(script, env=environment, capture_output=True, text=True, check=True)
    assert "ImportError" in caught.value.stderr and "./dev build" in caught.value.stderr
