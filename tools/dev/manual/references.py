"""Writes the manual's reference pages from the programs' own help and the bundled pipelines."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
CLUSTER = [sys.executable, "-m", "fovea.cluster"]


def output_of(*command: str | Path) -> str:
    environment = os.environ | {"LC_ALL": "C.UTF-8", "COLUMNS": "1000"}
    return subprocess.check_output(command, text=True, env=environment)


def command_section(name: str, summary: str, arguments: str, text: str) -> str:
    """GLib and argparse both list an option, two spaces or a new line, and its meaning."""
    options = re.findall(r"^  (-\S+(?:,? \S+)*)(?:  +|\n +)(.*)", text, re.M)
    rows = [
        [f"`{option}`".replace("|", r"\|"), meaning.replace("<", "&lt;")]
        for option, meaning in options
        if "--help" not in option and "--verbose" not in option
    ]
    table = "".join(f"| {option} | {meaning} |\n" for option, meaning in rows)
    usage = f"{name} {arguments}".strip()
    head = f"\n## {name}\n\n`{usage}`: {summary}.\n"
    return head + (f"\n| Option | Meaning |\n|---|---|\n{table}" if rows else "")


def commands(fovea: Path) -> str:
    page = "# Commands\n\nThis page is made from each command's `--help`. "
    page += "Every `fovea` command also takes `--verbose`.\n"
    for name in re.findall(r"^  (\S+)", output_of(fovea, "--help"), re.M):
        text = output_of(fovea, name, "--help")
        _, usage, _, summary, *_ = text.splitlines()
        page += command_section(f"fovea {name}", summary, usage.split("…]")[1].strip(), text)
    for name, summary in re.findall(r"^    (\w+) +(.*)", output_of(*CLUSTER, "--help"), re.M):
        text = output_of(*CLUSTER, name, "--help")
        arguments = "FILE [INPUT...]" if "FILE" in text else ""
        page += command_section(f"fovea-cluster {name}", summary.capitalize(), arguments, text)
    return page


def pipelines() -> str:
    page = "# Bundled pipelines\n\nEach runs by its name, and `--set` changes its `params`. "
    page += "This page is made from their files.\n"
    for path in sorted(ROOT.glob("pipelines/*.pipeline"), key=lambda path: path.stem):
        page += f"\n## {path.stem}\n\n```yaml\n{path.read_text()}```\n"
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fovea", type=Path, default=ROOT / "build" / "bin" / "fovea")
    parser.add_argument("--output", type=Path, default=ROOT / "docs")
    arguments = parser.parse_args()
    steps = output_of(arguments.fovea, "plugins", "--markdown")
    pages = {
        "reference.md": re.sub(r" \(unavailable: .*?\)", "", steps),
        "reference-commands.md": commands(arguments.fovea),
        "reference-pipelines.md": pipelines(),
    }
    for name, text in pages.items():
        (arguments.output / name).write_text(text)


if __name__ == "__main__":
    main()
