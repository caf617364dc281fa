"""The GPU kit's checks. Each returns what it showed, or raises Failed or Skipped."""

import contextlib
import ctypes
import functools
import hashlib
import importlib.util
import io
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

KIT = Path(__file__).resolve().parent
BUILD = KIT / "build"
FOVEA = BUILD / "bin/fovea"
RUNTIME = BUILD / "lib/fovea/gpu-runtime"
SKIPPED = 77


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


def last_lines(text: str, count: int = 1) -> str:
    return "\n".join(text.strip().splitlines()[-count:])


def cuda_tool(name: str) -> str:
    found = shutil.which(name) or shutil.which(name, path="/usr/local/cuda/bin")
    if not found:
        raise Skipped(f"{name} is neither on the PATH nor in /usr/local/cuda/bin")
    return found


def ask_driver(fields: str) -> str:
    """About the first card; empty if there is none."""
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        query = ["nvidia-smi", "--id=0", f"--query-gpu={fields}", "--format=csv,noheader"]
        return subprocess.check_output(query, text=True, timeout=60).strip()
    return ""


def nvidia_wheels() -> str:
    """The folder of those that PyTorch brings; empty for the system's libraries."""
    folders = getattr(importlib.util.find_spec("nvidia"), "submodule_search_locations", None) or []
    return next((folder for folder in folders if Path(folder, "cu13").is_dir()), "")


class Kit:
    def __init__(self, log: Path, mocks: Path | None) -> None:
        self.log, self.mocked, self.deadline = log, bool(mocks), 0.0
        self.module = BUILD / "lib/fovea/devices/cuda.so"
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("FOVEA_")}
        self.environment.update(PYTHONPATH=str(KIT / "tests"), FOVEA_TEST_DATA=str(KIT / "data"))
        if folder := nvidia_wheels():
            self.environment["FOVEA_NVIDIA_LIBRARIES"] = folder
        self.clips = sorted(KIT.glob("clips/*"), key=lambda clip: (clip.stem != "h264", clip))
        if mocks:
            self.use_mocks(mocks)

    def use_mocks(self, build: Path) -> None:
        """Those of a build in which ./dev bench gpu --mocked has run."""
        shutil.copytree(build / "lib/test", BUILD / "lib/test", dirs_exist_ok=True)
        for program in ("check_kernels", "check_module", "gpu_bandwidth_emulated"):
            shutil.copy(build / "bin" / program, BUILD / "bin")
        os.environ["FOVEA_BUILD"] = str(BUILD)
        sys.path.append(str(KIT / "tests"))
        bench = importlib.import_module("bench.gpu.pipelines")
        self.clips = [bench.MOCKED.clip]
        for path in (build / "bench").glob(f"{bench.MOCKED.clip.stem}.*"):
            shutil.copy(path, BUILD / "bench")
        self.environment.update(bench.mocks())
        self.module = Path(self.environment["FOVEA_CUDA_MODULE"])

    def describe(self) -> str:
        card = "mocks" if self.mocked else ask_driver("name,driver_version") or "none found"
        return f"GPU: {card}. NVIDIA's libraries: {nvidia_wheels() or 'those of the system'}"

    def run(self, *command: str | Path) -> str:
        """The command's output, which also goes to the log as it comes."""
        words = [str(word) for word in command]
        with self.log.open("a+", errors="replace") as log:
            print("$", shlex.join(words), file=log, flush=True)
            start = log.tell()
            child = subprocess.Popen(
                words, stdout=log, stderr=log, cwd=KIT, env=self.environment, start_new_session=True
            )
            try:
                outcome = f"ended with {child.wait(self.deadline - time.monotonic())}"
            except subprocess.TimeoutExpired:
                outcome = "ran out of time"
            finally:
                # With its children, which a compiler or a sanitizer would leave running.
                if child.poll() is None:
                    os.killpg(child.pid, signal.SIGKILL)
                    child.wait()
            log.seek(start)
            output = log.read()
        if child.returncode == SKIPPED:
            raise Skipped(last_lines(output).removeprefix("SKIPPED, "))
        if lack := re.search(r"GLIBC\w*_[\d.]+(?=' not found)", output):
            raise Skipped(f"the packed programs need {lack[0]}; pack on an older system")
        if child.returncode != 0:
            raise Failed(f"{Path(words[0]).name} {outcome}:\n{last_lines(output, 20)}")
        return output

    def make(self, *targets: str) -> None:
        """The module and these, for this card alone, from the same PTX as in any build."""
        if self.mocked:
            return
        if not any((BUILD / name).exists() for name in ("build.ninja", "Makefile")):
            architectures = dict.fromkeys(
                ["75", ask_driver("compute_cap").replace(".", "") or "75"]
            )
            options = [
                "-GNinja" if shutil.which("ninja") else "-GUnix Makefiles",
                "-DFOVEA_KERNELS_ONLY=ON",
                "-DFOVEA_CUDA=ON",
                f"-DCMAKE_CUDA_COMPILER={cuda_tool('nvcc')}",
                f"-DFOVEA_CUDA_ARCHITECTURES={';'.join(architectures)}",
            ]
            self.run("cmake", "-S", KIT, "-B", BUILD, *options)
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        self.run("cmake", "--build", BUILD, jobs, "--target", "fovea_cuda", *targets)

    def check(self, program: str, *arguments: str, under: tuple[str, ...] = ()) -> str:
        self.make(program)
        return self.run(*under, BUILD / "bin" / program, self.module, *arguments)

    def need_gpu(self) -> None:
        """The smallest check is skipped if there is none."""
        self.check("check_kernels", "1", "2", "fill")

    def need_runtime(self) -> None:
        """Unpacks it from the other parts, which are beside the kit's folder or in it."""
        if RUNTIME.exists():
            return
        wheel = io.BytesIO()
        for name, expected in json.loads((KIT / "parts.json").read_text()).items():
            found = [folder / name for folder in (KIT, KIT.parent) if (folder / name).exists()]
            if not found:
                raise Skipped(f"it needs the GPU runtime, and {name} is not in {KIT.parent}")
            piece = found[0].read_bytes()
            if hashlib.sha256(piece).hexdigest() != expected:
                raise Failed(f"{found[0]} is corrupt, or belongs to another kit")
            wheel.write(piece)
        partial = RUNTIME.with_suffix(".partial")
        zipfile.ZipFile(wheel).extractall(partial)
        partial.rename(RUNTIME)
        (BUILD / "bench/gpu-peer").symlink_to("../lib/fovea/gpu-runtime")

    def compare(self, pipeline: str, clip: Path, *options: str) -> str:
        devices = ["--device=cpu", "--versus", "--device=cuda"]
        return self.run(FOVEA, "compare", pipeline, clip, *options, *devices)


def nvdec(kit: Kit) -> str:
    """FFmpeg alone goes first, to tell the machine's faults from Fovea's."""
    kit.need_gpu()
    try:
        kit.mocked or ctypes.CDLL("libnvcuvid.so.1")
    except OSError as reason:
        raise Skipped(f"the driver lacks its video part: {reason}") from None
    kit.run(BUILD / "bin/nvdec_alone", kit.clips[0], "1", "0")
    lines = []
    for clip in kit.clips:
        # Decoding is exact, but for the rounding of 10 bits to 8.
        tolerance = 1.5 / 255 if "10-bit" in clip.name else 0
        output = kit.compare("decode.pipeline", clip, f"--tolerance={tolerance}")
        notice = re.search(r".*so the CPU decodes.*", output)
        if notice and clip == kit.clips[0]:  # not every card has the other codecs
            raise Failed(notice[0])
        lines.append(f"{clip.stem}: {notice[0] if notice else 'NVDEC gives the frames of the CPU'}")
    return "\n" + "\n".join(lines)


def doctor(kit: Kit) -> str:
    kit.need_runtime()
    kit.need_gpu()
    return "\n" + kit.run(FOVEA, "doctor", "--gpu")


def find_people(kit: Kit, device: str, *options: str) -> tuple[int, int, str]:
    """How many frames and people, and what the command said."""
    results = BUILD / f"people-{device}.jsonl"
    settings = [f"--device={device}", f"--set=json={results}", *options]
    said = kit.run(FOVEA, "run", "pedestrian", kit.clips[0], *settings)
    frames = [json.loads(line) for line in results.read_text().splitlines()]
    return len(frames), sum(len(frame["objects"]) for frame in frames), said


def inference(kit: Kit) -> str:
    """As a user would run it: under `auto`, with an annotated video. Attention makes small
    differences grow, so precision is left to `accuracy`."""
    kit.need_runtime()
    kit.need_gpu()
    video = BUILD / "people.mp4"
    frames, expected, _ = find_people(kit, "cpu")
    count, people, said = find_people(kit, "auto", f"--set=video={video}", "--devices", "--profile")
    if not re.search(r"\binfer cuda:\d", said):
        raise Failed(f"the model did not run on the GPU:\n{said}")
    if count != frames or not abs(people - expected) <= 0.1 * expected > 0:
        raise Failed(f"{people} people in {count} frames, and {expected} in {frames} on the CPU")
    kit.run(FOVEA, "run", "decode.pipeline", video, "--device=cpu")
    return f"{people} people in {count} frames, and {expected} on the CPU\n{said}"


def steps(kit: Kit) -> str:
    kit.need_gpu()
    return "\n" + kit.compare("steps.pipeline", kit.clips[0], "--tolerance=0")


def kernels(kit: Kit) -> str:
    return f"against C: {last_lines(kit.check('check_kernels', *['8'] * kit.mocked))}"


def module(kit: Kit) -> str:
    kit.check("check_module")
    return "transfers, queues, threads and errors"


def benchmark(row: str, target: str | None, kit: Kit) -> str:
    """Those with no program of their own to build run a model."""
    if not target:
        kit.need_runtime()
    kit.need_gpu()
    if target:
        kit.make(target)
    output = kit.run(sys.executable, "-m", "bench.gpu", row, *["--mocked"] * kit.mocked)
    return "\n" + output.partition(f"## {row}")[2].strip()


def sanitize(tool: str, cases: int, options: list[str], kit: Kit) -> str:
    if kit.mocked:
        raise Skipped("compute-sanitizer needs a GPU; the emulator has guards of its own")
    under = (cuda_tool("compute-sanitizer"), "--tool", tool, "--error-exitcode", "9", *options)
    kit.need_gpu()
    try:
        return last_lines(kit.check("check_kernels", str(cases), "2", under=under)).lstrip("= ")
    except Failed:
        if "Device not supported" in kit.log.read_text(errors="replace"):
            raise Skipped("compute-sanitizer does not support this device") from None
        raise


CHECKS: dict[str, Callable[[Kit], str]] = {
    "nvdec": nvdec,
    "doctor": doctor,
    "inference": inference,
    "streams": functools.partial(benchmark, "streams", None),
    "accuracy": functools.partial(benchmark, "accuracy", None),
    "steps": steps,
    "kernels": kernels,
    "module": module,
    "loop": functools.partial(benchmark, "loop", None),
    "bandwidth": functools.partial(benchmark, "kernels", "gpu_bandwidth"),
    "fused-pass": functools.partial(benchmark, "fused-pass", "gpu_fused_pass"),
    "memcheck": functools.partial(
        sanitize, "memcheck", 48, ["--track-stream-ordered-races", "all"]
    ),
    # It is slow, and these seeds stop short of the first large case.
    "racecheck": functools.partial(sanitize, "racecheck", 14, []),
}
