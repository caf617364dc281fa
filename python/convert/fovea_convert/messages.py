"""What the user is told."""

import re
import sys


class Failure(Exception):
    """Ends the command with its text."""

    code = 1


class Wrong(Failure):
    """The command line, or a file that it names, is at fault."""

    code = 2


def say(text: str) -> None:
    """Names from a model or a folder must not be able to drive the terminal."""
    shown = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: f"\\x{ord(found[0]):02x}", text)
    print(shown, file=sys.stderr, flush=True)
