"""The generated binding against what a compiler makes of the headers."""

import contextlib
import re
import subprocess
import sys
import threading
import time

import fovea
from fovea._library import c, ffi, peek
from support import BUILD, ROOT

HEADERS = sorted((ROOT / "core" / "include").glob("*/*.h"))


def claims():
    for name in ffi.list_types()[1]:
        struct = ffi.typeof(f"struct {name}")
        with contextlib.suppress(ValueError, ffi.error):  # an opaque one has no size
            yield f"sizeof(struct {name}) == {ffi.sizeof(struct)}"
            for field, place in struct.fields:
                yield f"offsetof(struct {name}, {field}) == {place.offset}"
    for name in ["FV_BAD_DATA", "FV_STATELESS", "FV_CPU", "FV_MAX_IMAGE_PIXELS", "FV_FOREVER"]:
        yield f"{name} == {getattr(c, name)}"


def test_the_compiler_agrees_with_all_but_a_planted_mistake():
    planted = "offsetof(fv_object, parent) == 0"
    source = "".join(f'#include "{header}"\n' for header in HEADERS)
    source += "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in [*claims(), planted])
    command = ["cc", "-fsyntax-only", f"-I{ROOT}/core/include", "-xc", "-"]
    done = subprocess.run(command, input=source, text=True, capture_output=True)
    found = [line for line in done.stderr.splitlines() if "error" in line.split(": ")]
    assert len(found) == 1 and planted in found[0], found


def test_every_function_that_the_library_exports_can_be_called():
    listed = subprocess.check_output(["nm", "-D", BUILD / "lib" / "libfovea.so"], text=True)
    exported = re.findall(r" T (fv_\w+)", listed)
    assert len(exported) > 300
    assert [name for name in exported if not callable(getattr(c, name, None))] == []


def test_a_getter_leaves_a_busy_thread_no_turn():
    image, turns, done = fovea.Image.decode(b"P5 1 1 255 x"), [0], threading.Event()

    def spin():
        while not done.is_set():
            turns[0] += 1
            time.sleep(0)

    interval, thread = sys.getswitchinterval(), threading.Thread(target=spin)
    sys.setswitchinterval(100)
    thread.start()
    try:
        getter = peek.fv_image_describe
        before = turns[0]
        widths = {getter(image._handle).width for _ in range(5000)}
        assert (widths, turns[0]) == ({1}, before)
    finally:
        done.set()
        sys.setswitchinterval(interval)
        thread.join()
