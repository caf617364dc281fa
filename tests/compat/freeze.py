"""Takes today's headers and library as what later releases must stay compatible with.

Run it at a release, after ./dev build: python3 tests/compat/freeze.py
"""

import shutil
import tempfile
from pathlib import Path

from abi import FROZEN, describe, exports, output_of

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "core" / "include"

shutil.rmtree(FROZEN, ignore_errors=True)
(FROZEN / "fovea").mkdir(parents=True)
for word in output_of("cc", "-MM", "-I.", "fovea/plugin.h", cwd=INCLUDE).split():
    if word.endswith(".h"):
        shutil.copyfile(INCLUDE / word, FROZEN / word)
with tempfile.TemporaryDirectory() as folder:
    description = describe(INCLUDE, exports(ROOT / "build/lib/libfovea.so"), Path(folder))
(FROZEN / "libfovea.abi").write_text(description)
