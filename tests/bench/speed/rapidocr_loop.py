"""RapidOCR on some pictures, with a line of JSON for each.

usage: rapidocr_loop.py FOLDER_WITH_RAPIDOCR SETTINGS_AS_JSON PICTURE...
"""

import importlib
import json
import os
import sys


def main():
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.path.insert(0, sys.argv[1])
    engine = importlib.import_module("rapidocr").RapidOCR(params=json.loads(sys.argv[2]))
    for frame, path in enumerate(sys.argv[3:]):
        print(json.dumps({"frame": frame, "texts": list(engine(path).txts or [])}), flush=True)


if __name__ == "__main__":
    main()
