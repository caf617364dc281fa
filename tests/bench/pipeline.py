"""Whole pipelines against the same jobs as Python loops; docs/performance.md has the method.

usage: ./dev bench pipeline [ROW...]
"""

import sys
import time

from bench.common import require_data
from bench.speed.rows import ROWS


def verdict(line):
    if line.target is None:
        return ""
    met = line.ratio <= line.target if line.at_most else line.ratio >= line.target
    return f"{'at most ' if line.at_most else ''}{line.target}, {'met' if met else 'missed'}"


def main(*names):
    rows = {row.__name__: row for row in ROWS}
    if unknown := [name for name in names if name not in rows]:
        sys.exit(f"There is no row '{unknown[0]}'. The rows are: {' '.join(rows)}")
    require_data()
    began = time.monotonic()
    print("| Row | Work | Fovea | Peer | Ratio | Target | Notes |")
    print("|---|---|--:|--:|--:|---|---|")
    for name in names or rows:
        for line in rows[name]():
            cells = line.work, line.ours, line.theirs, f"{line.ratio:.2f}", verdict(line), line.note
            print(f"| `{name}` |", *(f"{cell} |" for cell in cells), flush=True)
    print(f"This took {time.monotonic() - began:.0f} seconds.")


if __name__ == "__main__":
    main(*sys.argv[1:])
