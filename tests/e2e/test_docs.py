"""The manual's generated pages are current, and it builds into a site that needs no network."""

import json
import os
import re
import subprocess
import sys

from command import FOVEA

from support import ROOT, release_only

pytestmark = release_only


def test_the_reference_is_current(tmp_path):
    script = [sys.executable, ROOT / "tools/dev/manual/references.py"]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    subprocess.run([*script, "--fovea", FOVEA, "--output", tmp_path], env=environment, check=True)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert made == {p.name: p.read_text() for p in ROOT.glob("docs/reference*")}, "run ./dev manual"


def test_the_site_builds_with_every_link_and_can_be_searched(tmp_path):
    build = [sys.executable, "-B", "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    done = subprocess.run(build, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    entries = json.loads((tmp_path / "search/search_index.json").read_text())["docs"]
    found = {entry["location"] for entry in entries if "non-maximum suppression" in entry["text"]}
    assert "docs/detection.html" in found
    for page in tmp_path.rglob("*.html"):
        assert not re.findall(r'<(?:script|link|img)\b[^>]*"(?:https?:)?//', page.read_text()), page


def test_the_readme_lists_every_page():
    listed = re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text())
    assert set(listed) == {page.name for page in ROOT.glob("docs/*.md")}
