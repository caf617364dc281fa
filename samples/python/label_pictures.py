"""Prints what is in each picture. Four threads share one stream, as a web server's would."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fovea

PIPELINE = """
streams:
  pictures:
    - input
    - infer: {model: yolox-nano}
    - boxes: {min_score: 0.4}
    - output
"""

with fovea.Manager() as manager, ThreadPoolExecutor(4) as threads:
    manager.load(PIPELINE)
    manager.start()

    def describe(path: str) -> str:
        result = manager.submit("pictures", Path(path).read_bytes(), source=path).result()
        labels = ", ".join(found.label for found in result.objects)
        return f"{path}: {result.error or labels or 'nothing'}"

    for line in threads.map(describe, sys.argv[1:]):
        print(line)
