"""The targets for a real GPU. Each is a ratio within one run; --mocked only shows that it runs.

streams     80% of the lesser of NVDEC alone and the engine alone. 16 streams of 1080p H.264 go
            through YOLOX-Nano and `boxes` to JSON, for 10 s after 10 s. NVDEC alone is the faster
            of Fovea and a plain loop over FFmpeg. The engine alone has its input on the card, and
            its best of 1, 2 or 4 instances and batches of 1 to 32.
loop        5 times one Python loop over OpenCV and the CUDA provider, both at 416x416 in float32.
accuracy    mAP within 0.3 of the CPU's on the COCO pictures, in float32 and in fp16.
kernels     70% of a copy within the card, for the streaming kernels on a batch of 1080p frames;
            `mean_filter` past 15 is only reported.
fused-pass  5 times PyTorch, from NV12 frames to a model's input; skipped with no PyTorch.

Exits with 0 if all are met, 1 if one is missed or fails, and 77 if nothing could be measured.
"""

import argparse
import importlib.util
import subprocess
import sys
from pathlib import Path

from bench.common import ENVIRONMENT
from bench.gpu import pipelines
from bench.gpu.pipelines import Skipped
from places import BUILD

SKIPPED = 77


def passes(*command):
    status = subprocess.run(command).returncode
    if status == SKIPPED:
        raise Skipped("there is no GPU")
    return status == 0


def kernels(size):
    return passes(BUILD / f"bin/gpu_bandwidth{'_emulated' * size.mocked}")


def fused_pass(size):
    library = "test/libgpu_fused_pass_emulated.so" if size.mocked else "libgpu_fused_pass.so"
    # PyTorch takes gigabytes, so it is used where it is and never installed.
    python = sys.executable if size.mocked or importlib.util.find_spec("torch") else "python3"
    if not size.mocked and subprocess.run([python, "-c", "import cv2, torch"]).returncode:
        raise Skipped(f"{python} lacks PyTorch or OpenCV")
    return passes(python, Path(__file__).with_name("fused_pass.py"), BUILD / "lib" / library)


ROWS = {
    "streams": pipelines.streams,
    "loop": pipelines.loop,
    "accuracy": pipelines.accuracy,
    "kernels": kernels,
    "fused-pass": fused_pass,
}


def main():
    parser = argparse.ArgumentParser(prog="./dev bench gpu", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of: {', '.join(ROWS)}")
    parser.add_argument("--mocked", action="store_true", help="only show that it runs, with no GPU")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"there is no row {unknown.pop()}; there are {', '.join(ROWS)}")
    size = pipelines.MOCKED if arguments.mocked else pipelines.FULL
    if size.mocked:
        ENVIRONMENT.update(pipelines.mocks())

    sys.stdout.reconfigure(line_buffering=True)
    verdicts = {}
    for name in arguments.rows or ROWS:
        print(f"\n## {name}\n")
        try:
            met = ROWS[name](size)
            verdicts[name] = "MISSED" if not met else "ran on mocks" if size.mocked else "met"
        except Skipped as reason:
            verdicts[name] = f"skipped, since {reason}"
        except (SystemExit, OSError) as reason:  # the other rows may still work
            print(reason)
            verdicts[name] = "FAILED"
    print("", *(f"{name}: {verdict}" for name, verdict in verdicts.items()), sep="\n")
    if {"MISSED", "FAILED"} & set(verdicts.values()):
        return 1
    return SKIPPED if all(text.startswith("skipped") for text in verdicts.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
