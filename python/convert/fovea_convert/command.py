"""The way in, and the way out for every error."""

import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .messages import Failure, say
from .packages import require_packages
from .request import read_request


def main(arguments: Sequence[str]) -> int:
    # So that the scratch folder is removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        request = read_request(arguments)
        require_packages(request)
        from .convert import convert

        with tempfile.TemporaryDirectory(prefix="fovea-convert-") as scratch:
            convert(request, Path(scratch))
    except Failure as failure:
        say(f"fovea convert: {failure}")
        return failure.code
    except OSError as error:
        say(f"fovea convert: {error}")
        return Failure.code
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
