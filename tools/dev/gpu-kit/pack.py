"""Packs the GPU kit from a finished release build. Run it as ./dev gpu-kit [PYTHON VERSION].

The first part unpacks to a small checkout whose build/ has the command already. The others are
Microsoft's wheel of the GPU runtime, cut into pieces.
"""

import hashlib
import importlib
import json
import os
import re
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from libraries import gather, output_of

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
BUILD = ROOT / "build"
PARTS = BUILD / "gpu-kit"
MOST_BYTES = 54_000_000

FOLDERS = [
    "cmake",
    "core/data",
    "core/include",
    "core/kernels",
    "tests/bench/gpu",
    "tests/cuda",
    "tests/kernels",
]
FILES = [
    "CMakeLists.txt",
    "LICENSE",
    "tests/CMakeLists.txt",
    "tests/bench/common.py",
    "tests/bench/speed/loop.py",
    "tests/places.py",
]
PROGRAMS = ["fovea", "engine_alone", "nvdec_alone"]
MODULES = ["builtin.so", "onnxruntime/libonnxruntime.so.1"]
FONTS = (
    '<fontconfig><dir prefix="relative">.</dir><cachedir prefix="xdg">fonts</cachedir></fontconfig>'
)
# The main paths through NVDEC, besides H.264.
OTHER_CLIPS = {
    "av1.mkv": "-c:v libaom-av1 -usage realtime -cpu-used 8 -pix_fmt yuv420p",
    "hevc.mp4": "-c:v libx265 -x265-params log-level=error -pix_fmt yuv420p",
    "hevc-10-bit.mp4": "-c:v libx265 -x265-params log-level=error -pix_fmt yuv420p10le",
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -pix_fmt yuv420p",
}


def copy(source: Path, target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    return source


def pack_sources(kit: Path) -> None:
    for name in FOLDERS:
        shutil.copytree(ROOT / name, kit / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in FILES:
        copy(ROOT / name, kit / name)
    for path in [HERE / "run.py", HERE / "checks.py", *HERE.glob("*.pipeline")]:
        copy(path, kit / path.name)


def pack_programs(build: Path) -> None:
    plugins = Path(output_of("pkg-config", "--variable=pluginsdir", "gstreamer-1.0").strip())
    binaries = [
        copy(plugins / "libgstcoreelements.so", build / "lib/gstreamer/libgstcoreelements.so")
    ]
    for name in PROGRAMS:
        binaries.append(copy(BUILD / "bin" / name, build / "libexec" / name))
        copy(HERE / "start.sh", build / "bin" / name)
    for name in MODULES:
        binaries.append(copy(BUILD / "lib/fovea" / name, build / "lib/fovea" / name))
    gather(binaries, build / "lib")
    shutil.copytree(ROOT / "pipelines", build / "share/fovea/pipelines")
    font = Path(output_of("fc-match", "--format=%{file}", "DejaVu Sans"))
    copy(font, build / "fonts" / font.name)
    (build / "fonts/fonts.conf").write_text(FONTS)


def pack_data(kit: Path) -> None:
    sys.path.append(str(ROOT / "tests"))
    bench = importlib.import_module("bench.gpu.pipelines")
    weights = Path(bench.model_file())
    copy(weights, kit / "build/models/yolox_nano.onnx")
    clip = bench.make_clip(bench.FULL)
    copy(clip, kit / "build/bench" / clip.name)
    (kit / "clips").mkdir()
    ffmpeg = ["ffmpeg", "-v", "error", "-i", clip, "-frames:v"]
    output_of(*ffmpeg, "60", "-c", "copy", kit / "clips/h264.mp4")
    for name, options in OTHER_CLIPS.items():
        output_of(*ffmpeg, "12", "-s", "640x360", *options.split(), kit / "clips" / name)
    if (bench.DATA / "coco").is_dir():
        shutil.copytree(bench.DATA / "coco", kit / "data/coco")
    else:
        print("With no FOVEA_TEST_DATA, the kit will not measure mAP", file=sys.stderr)


def pack_runtime(kit: Path, python: str) -> None:
    """The whole wheel, since the benchmark's Python loop uses it too."""
    version = re.findall(r"==(\S+)", (BUILD / "onnxruntime/pin.txt").read_text())[0]
    platforms = [f"--platform=manylinux_2_{minor}_{os.uname().machine}" for minor in (28, 34)]
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-deps", "--only-binary=:all:", f"--python-version={python}", *platforms]
        wanted = f"onnxruntime-gpu=={version}"
        output_of(sys.executable, "-m", "pip", "download", *options, "--dest", folder, wanted)
        wheel = next(Path(folder).iterdir()).read_bytes()
    pieces = {}
    for number, start in enumerate(range(0, len(wheel), MOST_BYTES), 2):
        name, piece = f"gpu-kit.part{number}", wheel[start : start + MOST_BYTES]
        (PARTS / name).write_bytes(piece)
        pieces[name] = hashlib.sha256(piece).hexdigest()
    (kit / "parts.json").write_text(json.dumps(pieces, indent=2))


def main(python: str = "3.12") -> None:
    shutil.rmtree(PARTS, ignore_errors=True)
    PARTS.mkdir()
    archive = PARTS / "gpu-kit.tar.xz"
    with tempfile.TemporaryDirectory() as folder:
        kit = Path(folder)
        pack_sources(kit)
        pack_programs(kit / "build")
        pack_data(kit)
        pack_runtime(kit, python)
        kit.chmod(0o755)
        with tarfile.open(archive, "w:xz", preset=1) as packed:
            packed.add(kit, "gpu-kit")
    for part in [archive, *sorted(PARTS.glob("*.part*"))]:
        print(f"{part.stat().st_size / 1e6:5.1f} MB  {part.relative_to(ROOT)}")
    if archive.stat().st_size > MOST_BYTES:
        sys.exit(f"{archive.name} should stay under {MOST_BYTES} bytes")
    print("Put them in one folder on a machine with a GPU; the first is useful alone. There:")
    print(f"  tar -xf {archive.name} && python3 gpu-kit/run.py")


if __name__ == "__main__":
    main(*sys.argv[1:])
