"""The installed manual's links resolve, and its man page and completions follow --help."""

import os
import re
import shutil

import pytest
from abi import output_of

from e2e.command import fovea

# Each prints what its shell would offer for the line in $LINE, one a line.
BASH = r"""
source "$SHARE/bash-completion/completions/fovea"
read -ra COMP_WORDS <<<"$LINE"
[[ $LINE != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_fovea fovea "${COMP_WORDS[-1]}"
printf '%s\n' "${COMPREPLY[@]}"
"""
ZSH = r"""
words=("${(@s: :)LINE}") && CURRENT=$#words PREFIX=$words[-1]
compadd() { print -l -- ${(M)@:#$PREFIX*} }
_describe() { compadd ${${(P)2}%%:*} }
_files() { }
fpath=($SHARE/zsh/site-functions) && autoload _fovea && _fovea
"""
FISH = r"""
source "$SHARE/fish/vendor_completions.d/fovea.fish"
complete --do-complete "$LINE" | cut -f 1
"""


@pytest.fixture(scope="module")
def options():
    """By command."""
    commands = re.findall(r"^  (\S+)", fovea("--help").out, re.M)
    assert {"run", "doctor"} <= set(commands)
    option = re.compile(r"^ +(?:-\w, )?(--[\w-]+)", re.M)
    return {name: set(option.findall(fovea(name, "--help").out)) for name in commands}


def anchors_of(page):
    """As GitHub makes them."""
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_resolves(prefix):
    links = [
        (page, page.parent / path if path else page, anchor)
        for page in (prefix / "share/doc/fovea").rglob("*.md")
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page, target, anchor in links
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert len(links) > 100 and broken == []


def test_the_man_page_has_every_command_and_option(prefix, options):
    page = (prefix / "share/man/man1/fovea.1").read_text().replace(r"\-", "-")
    sections = dict(re.findall(r"^\.SS fovea (\S+)(.*?)(?=^\.S[SH])", page, re.M | re.S))
    assert sections.keys() == options.keys()
    for command, text in sections.items():
        listed = re.findall(r"^\.TP\n\.B (?:-\w, )?(--[\w-]+)", text, re.M)
        assert set(listed) == options[command] - {"--help"}


@pytest.mark.parametrize(
    ("shell", "script"),
    {"bash": BASH, "zsh": ZSH, "fish": FISH}.items(),
    ids=["bash", "zsh", "fish"],
)
def test_completion(prefix, options, tmp_path, shell, script):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    path = f"{prefix}/bin:{os.environ['PATH']}"

    def offered(line):
        variables = {"PATH": path, "SHARE": prefix / "share", "HOME": tmp_path, "LINE": line}
        return set(output_of(shell, "-c", script, cwd=tmp_path, env=variables).split())

    assert offered("fovea ") - {"--help", "--version"} == options.keys()
    for command in options:
        assert offered(f"fovea {command} --") == options[command]
    assert offered("fovea run pedestria") >= {"pedestrian"}
    assert offered("fovea run x --device c") == {"cpu", "cuda"}
    assert offered("fovea plugins mean_") == {"mean_filter"}
    assert offered("fovea models ") == {"fetch", "inspect"}
    assert offered("fovea models fetch face-m") == {"face-mask"}
