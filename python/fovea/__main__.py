"""The `fovea` command of a wheel, and `python -m fovea`."""

import os
import signal
import sys

from ._library import PREFIX


def main() -> None:
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("FOVEA_PYTHON", sys.executable)  # where the extras of `convert` are
    command = str(PREFIX / "bin" / "fovea")
    os.execv(command, [command, *sys.argv[1:]])


if __name__ == "__main__":
    main()
