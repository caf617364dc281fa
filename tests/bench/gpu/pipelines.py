"""The rows that run YOLOX-Nano on a GPU. Each prints a table, and says if it met its target."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from bench.common import ENVIRONMENT, FOLDER, FOVEA, output_of, write_pipeline
from places import BUILD, DATA, ROOT

STREAMS_TARGET, LOOP_TARGET, MAP_TOLERANCE = 0.8, 5, 0.3
RUNTIME = BUILD / "lib/fovea/gpu-runtime"
PEER = FOLDER / "gpu-peer"
# `provider` makes it an error for the model to fall back to the CPU.
MODEL = {"model": "yolox-nano", "provider": "cuda"}
FELL_BACK = re.compile(r".*so the CPU decodes.*")


class Skipped(Exception):
    pass


class Size(NamedTuple):
    streams: int
    frame: tuple[int, int]  # which the model takes as 416x256
    frames: int
    repeats: int  # of the clip, to outlast a run on any card
    seconds: float  # measured, after as many to warm up
    instances: tuple[int, ...]
    batches: tuple[int, ...]
    mocked: bool = False

    @property
    def clip(self):
        return FOLDER / f"gpu-{self.frame[1]}p.h264"


FULL = Size(16, (1920, 1080), 300, 80, 10, (1, 2, 4), (1, 2, 4, 8, 16, 32))
MOCKED = Size(2, (416, 240), 6, 1, 0, (1,), (2,), mocked=True)


def make_clip(size):
    """The demo's people, as a camera would send them. With no container, so that copies join."""
    if not size.clip.exists():
        FOLDER.mkdir(exist_ok=True)
        partial, people = size.clip.with_stem("partial"), ROOT / "build/clips/vtest.avi"
        source = ["-r", "30", "-i", people]
        if size.mocked and not people.exists():
            source = ["-f", "lavfi", "-i", "testsrc2"]
        options = f"-vf scale={size.frame[0]}:{size.frame[1]},setsar=1 -frames:v {size.frames}"
        options += " -c:v libx264 -preset veryfast -b:v 4M -g 60 -pix_fmt yuv420p"
        output_of("ffmpeg", "-y", *source, *options.split(), *["-bf", "0"] * size.mocked, partial)
        partial.rename(size.clip)
    return size.clip


def mocks():
    """The variables that put the tests' mocks in the place of a card."""
    driver, frames = FOLDER / "mock-driver", MOCKED.clip.with_suffix(".nv12")
    if not frames.exists():  # which the mock of NVDEC gives, since it decodes nothing
        output_of("ffmpeg", "-i", make_clip(MOCKED), "-f", "rawvideo", "-pix_fmt", "nv12", frames)
    driver.mkdir(exist_ok=True)
    for name in ("libcuda.so.1", "libnvcuvid.so.1", "libnvidia-encode.so.1"):
        if not (driver / name).is_symlink():
            (driver / name).symlink_to(BUILD / "lib/test/video_driver.so")
    return {
        "FOVEA_CUDA_MODULE": str(BUILD / "lib/test/cuda_emulated.so"),
        "FOVEA_ONNXRUNTIME": str(BUILD / "lib/test/pretend_runtime.so"),
        "LD_LIBRARY_PATH": str(driver),
        "DRIVER_FRAMES": str(frames),
        "DRIVER_LOG": os.devnull,
        "PRETEND_LOG": os.devnull,
    }


@contextlib.contextmanager
def long_clip(size):
    once = make_clip(size).read_bytes()
    with tempfile.NamedTemporaryFile(dir=FOLDER, suffix=".h264") as file:
        file.writelines([once] * size.repeats)
        file.flush()
        yield file.name


def require_gpu():
    """Also takes the first use's check out of the timed runs."""
    done = subprocess.run(
        [FOVEA, "doctor", "--gpu"], env=ENVIRONMENT, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}'fovea doctor --gpu' failed, so nothing was measured")


def model_file():
    return output_of(FOVEA, "models", "fetch", "yolox-nano").strip()


def steady_rate(size, command, **variables):
    """Lines of output a second, over the second half of the time since the first."""
    with tempfile.TemporaryFile("w+") as messages:
        process = subprocess.Popen(
            command, env=ENVIRONMENT | variables, stdout=subprocess.PIPE, stderr=messages
        )
        samples, stopped = [(time.perf_counter(), 0)], False
        while not stopped and (chunk := os.read(process.stdout.fileno(), 1 << 20)):
            if lines := chunk.count(b"\n"):
                samples.append((time.perf_counter(), samples[-1][1] + lines))
                stopped = samples[-1][0] > samples[1][0] + 2 * size.seconds
        if stopped:
            process.send_signal(signal.SIGINT)
        process.communicate()
        messages.seek(0)
        said = messages.read()
    if len(samples) < 2 or (process.returncode and not stopped):
        sys.exit(f"This failed: {' '.join(map(str, command))}\n{said}")
    if notice := FELL_BACK.search(said):
        sys.exit(notice[0])
    (began, _), (ended, total) = samples[1], samples.pop()
    since, before = max(sample for sample in samples if sample[0] <= (began + ended) / 2)
    return (total - before) / (ended - since)


def fovea_rate(size, clip, steps):
    stream = [{"decode": {"uri": clip}}, *steps, "write_json"]
    each = {"each": {f"copy{index}": {} for index in range(size.streams)}, "steps": stream}
    return steady_rate(size, [FOVEA, "run", write_pipeline("gpu", each), "--device=cuda"])


def best_of_engine(size):
    """Its rate, and the instances and batch that gave it."""
    pairs = [f"{instances}x{batch}" for instances in size.instances for batch in size.batches]
    command = [BUILD / "bin/engine_alone", model_file(), "416", "256", str(size.seconds / 10)]
    rates = [line.split() for line in output_of(*command, *pairs).splitlines()]
    return max((float(rate), pair) for pair, rate in rates)


def verdict(text, met, judged=True):
    """No speed is judged on mocks."""
    print(f"\n{text}: {'not judged' if not judged else 'met' if met else 'missed'}.")
    return met or not judged


def streams(size):
    require_gpu()
    print("| Work | Frames a second |\n|---|--:|")
    engine, pair = best_of_engine(size)
    print(f"| The engine alone, at its best instances x batch: {pair} | {engine:.0f} |")
    with long_clip(size) as clip:
        whole = fovea_rate(size, clip, [{"infer": MODEL}, "boxes"])
        print(f"| {size.streams} streams of {size.frame[1]}p: decode, infer, boxes | {whole:.0f} |")
        half = fovea_rate(size, clip, [{"infer": MODEL | {"precision": "fp16"}}, "boxes"])
        print(f"| The same with `precision: fp16` | {half:.0f} |")
        ours = fovea_rate(size, clip, [])
        print(f"| NVDEC alone, through Fovea | {ours:.0f} |")
        arguments = clip, str(size.streams), str(size.seconds / 2)
        theirs = float(output_of(BUILD / "bin/nvdec_alone", *arguments))
        print(f"| NVDEC alone, through FFmpeg | {theirs:.0f} |")
    share = whole / min(max(ours, theirs), engine)
    text = f"{share:.0%} of the lesser of NVDEC and the engine, against {STREAMS_TARGET:.0%}"
    return verdict(text, share >= STREAMS_TARGET, not size.mocked)


def peer_variables():
    """For Python's onnxruntime-gpu, in the version and on the libraries that Fovea uses."""
    if not PEER.exists():
        version = next(RUNTIME.glob("onnxruntime/capi/libonnxruntime.so.*")).name.split(".so.")[1]
        partial = PEER.with_name("partial-peer")
        shutil.rmtree(partial, ignore_errors=True)
        pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", partial]
        output_of(*pip, f"onnxruntime-gpu=={version}")
        partial.rename(PEER)
    nvidia = Path(os.environ.get("FOVEA_NVIDIA_LIBRARIES") or RUNTIME / "nvidia")
    search = [*map(str, nvidia.glob("*/lib")), os.environ.get("LD_LIBRARY_PATH")]
    return {
        "PYTHONPATH": f"{PEER}:{ROOT / 'tests'}",
        "LD_LIBRARY_PATH": ":".join(filter(None, search)),
    }


def loop(size):
    require_gpu()
    provider = "CPUExecutionProvider" if size.mocked else "CUDAExecutionProvider"
    variables = {"PYTHONPATH": str(ROOT / "tests")} if size.mocked else peer_variables()
    with long_clip(size) as clip:
        ours = fovea_rate(size, clip, [{"infer": MODEL | {"input": {"multiple_of": 0}}}, "boxes"])
        command = [sys.executable, "-m", "bench.gpu.loop", model_file(), clip, provider]
        theirs = steady_rate(size, command, **variables)
    print("| At 416x416, in float32 | Frames a second |\n|---|--:|")
    print(f"| Fovea, {size.streams} streams | {ours:.0f} |")
    print(f"| A Python loop over OpenCV and ONNX Runtime's {provider} | {theirs:.0f} |")
    text = f"{ours / theirs:.1f} times the loop, against {LOOP_TARGET}"
    return verdict(text, ours / theirs >= LOOP_TARGET, not size.mocked)


def labelled_set(size):
    labels = DATA / "coco/labels.json"
    if not labels.exists():
        raise Skipped("it needs the labelled pictures: set FOVEA_TEST_DATA")
    if not size.mocked:
        return labels
    cut = json.loads(labels.read_text())
    cut["images"] = cut["images"][:1]
    cut["annotations"] = [a for a in cut["annotations"] if a["image_id"] == cut["images"][0]["id"]]
    (FOLDER / "gpu-labels.json").write_text(json.dumps(cut))
    return FOLDER / "gpu-labels.json"


def accuracy(size):
    path = write_pipeline("gpu-accuracy", ["input", {"infer": MODEL}, "boxes", "output"])
    command = [FOVEA, "eval", path, labelled_set(size), "--images", DATA / "coco/images", "--json"]
    require_gpu()
    print("| Device | Precision | mAP |\n|---|---|--:|")
    scores = []
    for device, precision in (("cpu", "fp32"), ("cuda", "fp32"), ("cuda", "fp16")):
        options = f"--device={device}", f"--set=infer.precision={precision}"
        scores.append(json.loads(output_of(*command, *options))["ap"])
        print(f"| {device} | {precision} | {scores[-1]:.2f} |")
    gap = max(abs(score - scores[0]) for score in scores)
    text = f"At most {gap:.2f} from the CPU's mAP, against {MAP_TOLERANCE}"
    return verdict(text, scores[0] > 0 and gap <= MAP_TOLERANCE)
