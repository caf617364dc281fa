"""What the user is told."""

import sys


class Failure(Exception):
    """Ends the command with its text."""

    code = 1


class Wrong(Failure):
    """The command line, or a file that it names, is at fault."""

    code = 2


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
