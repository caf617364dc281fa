"""For a program in C that names a Python file under `plugins`, as the `fovea` command may.

The library runs this as a script, to learn where an interpreter's libpython is. It then loads that,
and calls `import_package`. The interpreter may be an old one, so the syntax here is old too.
"""

import importlib.util
import os
import sys
import sysconfig


def find_libpython() -> str:
    version = sysconfig.get_config_var("LDVERSION")
    folders = [os.path.join(sys.base_prefix, "lib"), sysconfig.get_config_var("LIBDIR") or ""]
    for folder in folders:
        for suffix in (".so.1.0", ".so"):
            path = os.path.join(folder, f"libpython{version}{suffix}")
            if os.path.exists(path):
                return path
    sys.exit(
        f"it has no shared library; install libpython{version}, name another Python in "
        "FOVEA_PYTHON, or run the pipeline with fovea.run() from Python"
    )


def describe() -> None:
    if sys.hexversion < 0x030A0000:
        sys.exit("it is older than Python 3.10; name a newer one in FOVEA_PYTHON")
    modules = {"cffi": "_cffi_backend", "numpy": "numpy"}
    missing = [name for name, module in modules.items() if not importlib.util.find_spec(module)]
    if missing:
        sys.exit(
            f"it lacks {' and '.join(missing)}; run pip install {' '.join(missing)}, or apt "
            f"install python3-{' python3-'.join(missing)}, or name another Python in FOVEA_PYTHON"
        )
    paths = (sys.executable, find_libpython())
    sys.stdout.flush()
    sys.stdout.buffer.write(b"".join(b"\n" + os.fsencode(path) for path in paths))


def import_package(library: str) -> None:
    """Makes `import fovea` give the package of the running library, whatever else is installed."""
    folder = os.path.dirname(__file__)
    spec = importlib.util.spec_from_file_location("fovea", os.path.join(folder, "__init__.py"))
    assert spec and spec.loader
    package = sys.modules["fovea"] = importlib.util.module_from_spec(spec)
    vars(package)["_host_library"] = library
    # The folder may be a system package's, which would not remove the caches.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        spec.loader.exec_module(package)
    finally:
        sys.dont_write_bytecode = before


if __name__ == "__main__":
    describe()
