"""Standard error, where messages scroll above one line of progress."""

import re
import sys

_CLEAR = "\r\x1b[K"


def say(message: str) -> None:
    # File names must not be able to drive the terminal.
    plain = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", message)
    print(_CLEAR if sys.stderr.isatty() else "", plain, sep="", file=sys.stderr, flush=True)


def show_progress(line: str) -> None:
    if sys.stderr.isatty():
        print(_CLEAR, line, sep="", end="", file=sys.stderr, flush=True)
