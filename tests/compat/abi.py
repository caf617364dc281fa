"""Describing the ABI with libabigail, and comparing two descriptions.

What is described is a witness: a library with a variable for each exported function,
type and constant of the installed headers. So the description also has the structs that
only plugins export, has nothing private, and needs no debug build.
"""

import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

FROZEN = Path(__file__).parent / "frozen"

# Besides the structs that carry their size, these may gain fields at their end: the library
# allocates them one by one. fv_property counts among the former, since its table carries the size.
LIBRARY_SIZED = {
    "fv_conformance_rule",
    "fv_diagnosis",
    "fv_frame",
    "fv_inference",
    "fv_model_info",
    "fv_object",
    "fv_step_report",
}


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def exports(library):
    return output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()


def witness_source(include, functions):
    headers = sorted(include.glob("fovea/*.h"))
    text = re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in headers), flags=re.S)
    types = re.findall(r"^} (fv_\w+);", text, re.M)
    constants = re.findall(
        r"FV_\w+(?= =)", "".join(re.findall(r"^enum \{.*?^}", text, re.M | re.S))
    )
    lines = [f"#include <fovea/{path.name}>" for path in headers]
    public = [name for name in functions if re.search(rf"\b{name}\(", text)]
    lines += [f"__typeof__({name}) *abi_{name};" for name in public]
    lines += [f"{name} *abi_{name};" for name in types]
    lines += [f"char (*abi_{name})[{name} + 1];" for name in constants]
    return "\n".join(lines)


def describe(include, functions, folder):
    """The description, as XML, of these functions and of the headers below `include`."""
    witness = folder / "witness.so"
    compiler = ["cc", "-g", "-shared", "-fPIC", "-nostdlib", f"-I{include}", "-xc", "-"]
    output_of(*compiler, "-o", witness, input=witness_source(include, functions))
    omissions = ["architecture", "comp-dir-path", "corpus-path", "elf-needed", "show-locs"]
    text = output_of("abidw", *(f"--no-{o}" for o in omissions), "--type-id-style", "hash", witness)
    return re.sub(r" (access|binding|mangled-name|visibility)='[^']*'", "", text)  # all alike in C


def without_appended_fields(new, old):
    """abidiff's own rule for appended fields would also excuse other changes to those structs."""
    before = {s.get("name"): s for s in ElementTree.fromstring(old).iter("class-decl")}
    after = ElementTree.fromstring(new)
    for struct in after.iter("class-decl"):
        known = before.get(struct.get("name"))
        if known is None or len(struct) <= len(known):
            continue
        size_field = known.find("data-member/var-decl[@name='struct_size']")
        carries_size = size_field is not None or struct.get("name") == "fv_property"
        # An older caller's size covers the padding at the end, which may hold anything.
        in_padding = int(struct[len(known)].get("layout-offset-in-bits")) < int(
            known.get("size-in-bits")
        )
        if (carries_size and not in_padding) or struct.get("name") in LIBRARY_SIZED:
            del struct[len(known) :]
            struct.set("size-in-bits", known.get("size-in-bits"))
    return ElementTree.tostring(after, encoding="unicode")


def breaks(old, new, folder):
    """abidiff's report of what would break a program built for `old`; empty if nothing would."""
    paths = folder / "old.abi", folder / "new.abi"
    paths[0].write_text(old)
    paths[1].write_text(without_appended_fields(new, old))
    command = ["abidiff", "--no-default-suppression", "--no-added-syms", *paths]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode & 3 == 0, done.stderr  # these bits mean that abidiff itself failed
    return done.stdout if done.returncode else ""
