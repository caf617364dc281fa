"""Gathers the shared libraries that the fovea command needs on a machine that has none of them."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

# The other machine's own must be used, since its driver and the module built there need them.
SYSTEM = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.so")

# With what they depend on these take over 100 MB, and a pipeline on JPEG pictures needs none.
REPLACED = re.compile(r"lib(av|sw|curl|pango|cairo)")

# Called whatever the pipeline is, for nothing that it relies on.
HARMLESS = {"av_log_set_callback", "av_log_set_level"}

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
        body = "" if name in HARMLESS else f'absent("{name}");'
        source += f"void {name}(void) {{{body}}}\n" if kind in "TWi" else f"char {name}[4096];\n"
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
    needed: dict[str, Path] = {}
    wanted: set[tuple[str, str]] = set()
    waiting = list(binaries)
    while waiting:
        binary = waiting.pop()
        wanted.update(symbols(binary, "--undefined-only"))
        for name, path in dependencies(binary).items():
            if name not in needed and not REPLACED.match(name):
                waiting.append(path)
            needed[name] = path
    for name, path in needed.items():
        if REPLACED.match(name):
            write_stand_in(path, wanted, folder / name)
        else:
            shutil.copy(path, folder / name)
