"""Lays the site out as the checkout and the installed manual are, so that links work in all."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[3]
CONTENT = ["README.md", "CHANGELOG.md", "LICENSE", "docs/**/*.*", "samples/*.md", "samples/*/*.*"]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = [str(path.relative_to(ROOT)) for pattern in CONTENT for path in ROOT.glob(pattern)]
    return Files(theme + [File(path, str(ROOT), config.site_dir, False) for path in paths])
