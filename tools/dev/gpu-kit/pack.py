"""Packs the GPU kit from a finished release build. Run it as ./dev gpu-kit."""

import importlib
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from libraries import gather, output_of

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
BUILD = ROOT / "build"
MOST_BYTES = 50_000_000
PICTURES = 24
RUNTIME = "lib/fovea/onnxruntime/libonnxruntime.so.1"

SOURCES = [
    "cmake",
    "core/data",
    "core/include",
    "core/kernels",
    "tests/bench/gpu",
    "tests/cuda",
    "tests/kernels",
]


def copy(source: Path, target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    return source


def pack_sources(folder: Path) -> None:
    for name in SOURCES:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("CMakeLists.txt", "tests/CMakeLists.txt", "LICENSE"):
        copy(ROOT / name, folder / name)


def pack_command(folder: Path) -> None:
    plugins = Path(output_of("pkg-config", "--variable=pluginsdir", "gstreamer-1.0").strip())
    binaries = [
        copy(BUILD / "bin/fovea", folder / "bin/fovea"),
        copy(BUILD / "lib/fovea/builtin.so", folder / "lib/fovea/builtin.so"),
        copy(plugins / "libgstcoreelements.so", folder / "gstreamer/libgstcoreelements.so"),
        copy(BUILD / RUNTIME, folder / RUNTIME),
    ]
    gather(binaries, folder / "lib")


def pack_pipeline(folder: Path) -> None:
    """Pictures of changing size, each with a red and a green patch for the toy detector."""
    sys.path.append(str(ROOT / "tests/e2e"))
    toy, cv2 = importlib.import_module("toy"), importlib.import_module("cv2")
    copy(HERE / "patches.pipeline", folder / "patches.pipeline")
    toy.patch_finder(folder)
    (folder / "pictures").mkdir()
    for number in range(PICTURES):
        width, height = [(1920, 1080), (1280, 720), (1001, 667)][number % 3]
        red = (20 + 9 * number, 40, 300 + 9 * number, 320)
        green = (600, 200 + 5 * number, 950, 480 + 5 * number)
        picture = toy.patches(width, height, red=red, green=green)
        cv2.imwrite(str(folder / f"pictures/{number:02}.jpg"), picture)


def main() -> None:
    archive = BUILD / "gpu-kit.tar.xz"
    with tempfile.TemporaryDirectory() as folder:
        kit = Path(folder)
        copy(HERE / "run.py", kit / "run.py")
        pack_sources(kit / "source")
        pack_command(kit / "command")
        pack_pipeline(kit / "pipeline")
        kit.chmod(0o755)
        with tarfile.open(archive, "w:xz", preset=1) as packed:
            packed.add(kit, "gpu-kit")
    size = archive.stat().st_size
    if size > MOST_BYTES:
        sys.exit(f"{archive} takes {size} bytes, and should stay under {MOST_BYTES}")
    print(f"{archive.relative_to(ROOT)} takes {size / 1e6:.1f} MB. On a machine with a GPU:")
    print(f"  tar -xf {archive.name} && python3 gpu-kit/run.py")


if __name__ == "__main__":
    main()
