"""Gathers the shared libraries that the fovea command needs on a machine that has none of them."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

# The other machine's own must be used, since its driver and the module built there need them.
SYSTEM = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.so")

# FFmpeg links to 170 MB of other codecs and protocols. It keeps these, and gets stubs for the rest.
FFMPEG = re.compile(r"lib(av|sw)")
FFMPEG_KEEPS = re.compile(r"lib(av(codec|filter|format|util)|sw|dav1d|gme|x264|z\.)")
ALWAYS_A_STUB = re.compile(r"libcurl")

# Called as FFmpeg starts up, lists its codecs or probes a file. They give 0.
HARMLESS = re.compile(
    r"gnutls_global_|x265_api_get|(aom|vpx)_codec_(version|get_caps|\w+_cx)|openmpt_(probe|is)_"
)

STAND_IN = """#include <stdio.h>
#include <stdlib.h>
static void absent(const char *name)
{
    fprintf(stderr, "%s was called, but the GPU kit holds only a stub for it\\n", name);
    abort();
}
"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def dependencies(binary: Path) -> dict[str, Path]:
    """The libraries that it names itself, by those names."""
    places = dict(re.findall(r"(\S+) => (/.*) \(0x", output_of("ldd", binary)))
    names = re.findall(r"NEEDED\s+(\S+)", output_of("objdump", "-p", binary))
    return {name: Path(places[name]) for name in names if not SYSTEM.match(name)}


def symbols(binary: Path, which: str) -> dict[tuple[str, str], str]:
    """nm's letter for the kind of each, by its name and version."""
    found = {}
    for line in output_of("nm", "--dynamic", which, binary).splitlines():
        kind, symbol = line.split()[-2:]
        name, _, version = symbol.partition("@")
        found[name, version.lstrip("@")] = kind
    return found


def write_stand_in(library: Path, wanted: set[tuple[str, str]], target: Path) -> None:
    """A library with just the wanted symbols, whose functions end the process aloud."""
    source = STAND_IN
    versions: dict[str, str] = {}
    for (name, version), kind in symbols(library, "--defined-only").items():
        if (name, version) not in wanted:
            continue
        body = "return 0;" if HARMLESS.match(name) else f'absent("{name}");'
        source += f"long {name}(void) {{{body}}}\n" if kind in "TWi" else f"char {name}[4096];\n"
        versions[version] = f"{versions.get(version, '')}{name};"
    with tempfile.TemporaryDirectory() as folder:
        code, script = Path(folder, "stand_in.c"), Path(folder, "stand_in.map")
        code.write_text(source)
        script.write_text("".join(f"{tag} {{{names}}};" for tag, names in versions.items() if tag))
        options = [f"-Wl,--version-script={script}"] if any(versions) else []
        output_of(
            "cc", "-shared", "-fPIC", f"-Wl,-soname,{target.name}", *options, code, "-o", target
        )


def gather(binaries: list[Path], folder: Path) -> None:
    """Puts in `folder` all that `binaries` need, directly or not, or a stub for it."""
    real: dict[str, Path] = {}
    stubs: dict[str, Path] = {}
    wanted: set[tuple[str, str]] = set()
    waiting = list(binaries)
    while waiting:
        binary = waiting.pop()
        wanted.update(symbols(binary, "--undefined-only"))
        for name, path in dependencies(binary).items():
            optional = FFMPEG.match(binary.name) and not FFMPEG_KEEPS.match(name)
            if optional or ALWAYS_A_STUB.match(name):
                stubs[name] = path
            elif name not in real:
                real[name] = path
                waiting.append(path)
    for name, path in (stubs | real).items():
        if name in real:
            shutil.copy(path, folder / name)
        else:
            write_stand_in(path, wanted, folder / name)
