"""Builds Fovea's CUDA module on this machine, and checks and measures it. Needs no network.

Each part reports alone. The results go to the folder named by OUT, or to results/ in the kit.
Exits with 0 if no part failed, 1 if one did, and 77 if there was no GPU to run any on.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib.util
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

KIT = Path(__file__).resolve().parent
NO_GPU = 77
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for the peers that the benchmarks start

# What the packed command must not take from this machine.
PACKED = re.compile(r"lib(gst|glib|gobject|gmodule|av|sw|jpeg|onnxruntime|fovea)")


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def cuda_tool(name: str) -> str:
    found = shutil.which(name) or shutil.which(name, path="/usr/local/cuda/bin")
    if not found:
        raise Skipped(f"{name} is neither on the PATH nor in /usr/local/cuda/bin")
    return found


class Kit:
    """Each part is a method, which returns what it showed or raises."""

    def __init__(self, emulated: bool, seconds: float) -> None:
        self.emulated, self.seconds = emulated, seconds
        self.work = KIT / ("build-emulated" if emulated else "build")
        self.module = self.work / (
            "lib/test/cuda_emulated.so" if emulated else "lib/fovea/devices/cuda.so"
        )
        self.suffix = "_emulated" if emulated else ""
        self.log = Path(os.devnull)
        self.logs: set[Path] = set()

    def begin(self, log: Path) -> None:
        if log not in self.logs:
            log.write_text("")
        self.log = log
        self.logs.add(log)

    def card(self) -> str:
        """Its name, as the module gave it in a check, or else as the driver does."""
        if self.emulated:
            return "none (emulated)"
        for log in self.logs:
            if named := re.search(
                r"checking the CUDA \w+ \((.*)\)", log.read_text(errors="replace")
            ):
                return named[1]
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
            return ", ".join(subprocess.check_output(query, text=True, timeout=30).splitlines())
        return "none found"

    def run(self, *command: str | Path, environment: dict[str, str] | None = None) -> str:
        """The command's output, which also goes to the log as it comes."""
        words = [str(word) for word in command]
        with self.log.open("a+", errors="replace") as log:
            print("$", shlex.join(words), file=log, flush=True)
            start = log.tell()
            child = subprocess.Popen(
                words, stdout=log, stderr=log, env=environment, start_new_session=True
            )
            try:
                status = child.wait(self.seconds)
            except subprocess.TimeoutExpired:
                raise Failed(f"{Path(words[0]).name} took over {self.seconds:.0f} s") from None
            finally:
                # With its children, which a compiler or a sanitizer would leave running.
                if child.poll() is None:
                    os.killpg(child.pid, signal.SIGKILL)
                    child.wait()
            log.seek(start)
            output = log.read()
        if status == NO_GPU:
            raise Skipped(last_line(output).removeprefix("SKIPPED, "))
        if status != 0:
            raise Failed(f"{Path(words[0]).name} ended with {status}: {last_line(output)}")
        return output

    def make(self, *targets: str) -> None:
        """Each part builds what it needs, so that one's broken build spares the others."""
        if not self.emulated:
            cuda_tool("nvcc")
        if not any((self.work / name).exists() for name in ("build.ninja", "Makefile")):
            generator = "Ninja" if shutil.which("ninja") else "Unix Makefiles"
            options = ["-DFOVEA_KERNELS_ONLY=ON", f"-DFOVEA_CUDA={int(not self.emulated)}"]
            self.run("cmake", "-S", KIT / "source", "-B", self.work, "-G", generator, *options)
        self.run("cmake", "--build", self.work, f"-j{os.cpu_count() or 1}", "--target", *targets)

    def build(self) -> str:
        if not self.emulated:
            for query in ([cuda_tool("nvcc"), "--version"], ["nvidia-smi"]):
                with contextlib.suppress(Failed, OSError):
                    self.run(*query)
        self.make("cuda_emulated" if self.emulated else "fovea_cuda")
        return str(self.module.relative_to(KIT))

    def check(self, program: str, *arguments: str, under: tuple[str, ...] = ()) -> str:
        self.make("cuda_emulated" if self.emulated else "fovea_cuda", program)
        return self.run(*under, self.work / "bin" / program, self.module, *arguments)

    def need_gpu(self) -> None:
        """The smallest check is skipped if there is none."""
        self.check("check_kernels", "1", "2", "fill")

    def module_calls(self) -> str:
        self.check("check_module")
        return "transfers, queues, threads and errors"

    def kernels(self) -> str:
        return f"against C: {last_line(self.check('check_kernels'))}"

    def sanitize(self, tool: str, cases: int, *options: str) -> str:
        if self.emulated:
            raise Skipped("compute-sanitizer needs a GPU; the emulator has guards of its own")
        under = (cuda_tool("compute-sanitizer"), "--tool", tool, "--error-exitcode", "9", *options)
        self.need_gpu()
        try:
            output = self.check("check_kernels", str(cases), "2", under=under)
        except Failed:
            if "Device not supported" in self.log.read_text(errors="replace"):
                raise Skipped("compute-sanitizer does not support this device") from None
            raise
        return last_line(output).lstrip("= ")

    def memcheck(self) -> str:
        return self.sanitize("memcheck", 48, "--track-stream-ordered-races", "all")

    def racecheck(self) -> str:
        # It is slow, and these seeds stop short of the first large case.
        return self.sanitize("racecheck", 14)

    def bandwidth(self) -> str:
        self.make(f"gpu_bandwidth{self.suffix}")
        return last_line(self.run(self.work / f"bin/gpu_bandwidth{self.suffix}"))

    def fused_pass(self) -> str:
        for package in ["numpy", "cv2"] + ([] if self.emulated else ["torch"]):
            if not importlib.util.find_spec(package):
                raise Skipped(f"{sys.executable} has no {package}")
        self.make(f"gpu_fused_pass{self.suffix}")
        library = next(self.work.rglob(f"libgpu_fused_pass{self.suffix}.so"))
        script = KIT / "source/tests/bench/gpu/fused_pass.py"
        return last_line(self.run(sys.executable, script, library))

    def run_pipeline(self, device: str) -> dict[str, bytes]:
        """The files that it wrote, by name."""
        command, results = KIT / "command", self.work / f"pipeline-{device}"
        shutil.rmtree(results, ignore_errors=True)
        (results / "loaded").mkdir(parents=True)
        search = [str(command / "lib"), os.environ.get("LD_LIBRARY_PATH")]
        environment = {
            **{k: v for k, v in os.environ.items() if not k.startswith(("FOVEA_", "GST_"))},
            "LD_LIBRARY_PATH": ":".join(filter(None, search)),
            "LD_DEBUG": "files",
            "LD_DEBUG_OUTPUT": str(results / "loaded/libraries"),
            "GST_PLUGIN_SYSTEM_PATH": str(command / "gstreamer"),
            "GST_REGISTRY": str(self.work / "gstreamer-registry"),
            "GST_REGISTRY_FORK": "no",
            "XDG_CACHE_HOME": str(self.work / "cache"),
            "FOVEA_ONNXRUNTIME": "",
            "FOVEA_CUDA_MODULE": str(self.module),
        }
        options = [f"--device={device}", f"--set=results={results}", "--profile"]
        pipeline = KIT / "pipeline/patches.pipeline"
        self.run(command / "bin/fovea", "run", pipeline, *options, environment=environment)

        trace = "".join(path.read_text() for path in (results / "loaded").iterdir())
        loaded = [Path(path) for path in re.findall(r"calling init: (.*)", trace)]
        foreign = [path for path in loaded if KIT not in path.parents]
        with self.log.open("a") as log:
            print("Of this machine's libraries, it loaded", *foreign, file=log)
        if any(PACKED.match(path.name) for path in foreign):
            raise Failed("the command used a library of this machine's that the kit should hold")
        if device == "cuda" and self.module not in loaded:
            raise Failed("the command did not load the CUDA module")
        return {path.name: path.read_bytes() for path in results.iterdir() if path.is_file()}

    def pipeline(self) -> str:
        try:
            on_cpu = self.run_pipeline("cpu")
        except Failed:
            if lack := re.search(r"GLIBC\w*_[\d.]+(?=' not found)", self.log.read_text()):
                raise Skipped(
                    f"the packed command needs {lack[0]}; pack on an older system"
                ) from None
            raise
        frames = [json.loads(line) for line in on_cpu["detections.json"].splitlines()]
        labels = [sorted(item["label"] for item in frame["objects"]) for frame in frames]
        if labels != [["green", "red"] for _ in (KIT / "pipeline/pictures").iterdir()]:
            raise Failed("the CPU did not find the two patches in each picture")
        try:
            self.need_gpu()
        except Skipped as reason:
            raise Skipped(f"it ran only on the CPU: {reason}") from None
        on_gpu = self.run_pipeline("cuda")
        if differing := sorted({name for name, _ in on_cpu.items() ^ on_gpu.items()}):
            raise Failed(f"cpu and cuda differ in {', '.join(differing)}")
        return f"the same pictures and detections on cpu and cuda, for {len(frames)} frames"


# Each part's log and method.
PARTS = {
    "build": ("build.log", Kit.build),
    "kernels": ("checks.log", Kit.kernels),
    "module": ("checks.log", Kit.module_calls),
    "pipeline": ("pipeline.log", Kit.pipeline),
    "bandwidth": ("bandwidth.log", Kit.bandwidth),
    "fused-pass": ("fused-pass.log", Kit.fused_pass),
    "memcheck": ("memcheck.log", Kit.memcheck),
    "racecheck": ("racecheck.log", Kit.racecheck),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(PARTS)}")
    parser.add_argument("--emulated", action="store_true", help="use the emulator, and no GPU")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for each command")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}; there are {', '.join(PARTS)}")

    kit = Kit(arguments.emulated, arguments.timeout)
    results = Path(os.environ.get("OUT") or KIT / "results").resolve()
    results.mkdir(parents=True, exist_ok=True)
    lines, verdicts = [], {}
    for name in arguments.parts or PARTS:
        log, part = PARTS[name]
        kit.begin(results / log)
        start = time.monotonic()
        try:
            verdicts[name], detail = "passed", part(kit)
        except Skipped as reason:
            verdicts[name], detail = "skipped", str(reason)
        except (Failed, OSError) as reason:
            verdicts[name], detail = "FAILED", str(reason)
        verdict = verdicts[name] + " (emulated)" * kit.emulated
        lines.append(f"{name:<11}{verdict:<8}{time.monotonic() - start:5.0f} s  {detail}\n")
        print(lines[-1], end="", flush=True)
        # After each part, since the time on a rented machine may end before the last.
        (results / "summary.txt").write_text(f"GPU: {kit.card()}\n{''.join(lines)}")
    print(f"GPU: {kit.card()}\nThe logs are in {results}")
    if "FAILED" in verdicts.values():
        return 1
    if len(verdicts) > 1:
        verdicts.pop("build", None)
    return 0 if "passed" in verdicts.values() else NO_GPU


if __name__ == "__main__":
    sys.exit(main())
