"""Tries Fovea on this machine's GPU, the riskiest check first. Needs no network.

Each check builds what it needs, and reports alone. Results are added to summary.txt and log.txt.
Exits with 0 if no check failed, 1 if one did, and 77 if all were skipped.
"""

import argparse
import sys
import time
from pathlib import Path

from checks import CHECKS, KIT, SKIPPED, Failed, Kit, Skipped

MOST_SECONDS = 450


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"of: {', '.join(CHECKS)}")
    parser.add_argument("--results", type=Path, default=KIT / "results", metavar="FOLDER")
    parser.add_argument("--timeout", type=float, default=MOST_SECONDS, help="seconds for a check")
    parser.add_argument(
        "--mocks", type=Path, metavar="BUILD", help="use the mocks of this build folder, and no GPU"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - set(CHECKS):
        parser.error(f"there is no check {unknown.pop()}; there are {', '.join(CHECKS)}")

    arguments.results.mkdir(parents=True, exist_ok=True)
    kit = Kit(arguments.results.resolve() / "log.txt", arguments.mocks)

    def report(text: str) -> None:
        """At once, since the time on a rented machine may end before the last check."""
        print(text, flush=True)
        with (arguments.results / "summary.txt").open("a") as summary:
            print(text, file=summary)

    report(kit.describe())
    verdicts = set()
    for name in arguments.checks or CHECKS:
        start = time.monotonic()
        kit.deadline = start + arguments.timeout
        try:
            verdict, detail = "passed", CHECKS[name](kit)
        except Skipped as reason:
            verdict, detail = "skipped", str(reason)
        except (Failed, OSError, ValueError) as reason:
            verdict, detail = "FAILED", str(reason)
        verdicts.add(verdict)
        detail = detail.rstrip().replace("\n", "\n    ")
        report(f"{name:<11}{verdict:<8}{time.monotonic() - start:4.0f} s  {detail}")
    print(f"The log is {kit.log}")
    return 1 if "FAILED" in verdicts else 0 if "passed" in verdicts else SKIPPED


if __name__ == "__main__":
    sys.exit(main())
