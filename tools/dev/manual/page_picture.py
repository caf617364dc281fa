"""Makes the manual's picture of the server's page, with the drawn street as its camera.

Run it with the tests' Python, whose helpers start Chromium, the camera and the server."""

import argparse
import io
import sys
import tempfile
import time
from pathlib import Path

import street
from PIL import Image

sys.path.extend(str(Path(__file__).resolve().parents[3] / part) for part in ("tests", "tests/e2e"))

from browser import Page  # type: ignore[import-not-found]
from media import H264, ffmpeg  # type: ignore[import-not-found]
from rest import serve, write_file  # type: ignore[import-not-found]
from servers import RtspServer  # type: ignore[import-not-found]

ROOT = Path(__file__).resolve().parents[3]
SECONDS = 8
STEPS = [
    {"infer": {"model": "yolox-nano", "attention": True}},
    {"boxes": {"labels": ["person"], "min_score": 0.4, "weak": True}},
    "track",
    {"lines": {"name": "entrance", "points": [[0.5, 1], [0.5, 0.45]]}},
    {"zones": {"name": "stall", "points": [[0.68, 0.55], [0.9, 0.55], [0.96, 0.97], [0.7, 0.97]]}},
]


def film(folder: Path) -> Path:
    for index, frame in enumerate(street.frames(SECONDS)):
        frame.save(folder / f"{index}.bmp")
    clip = folder / "street.mp4"
    ffmpeg("-r", street.RATE, "-i", folder / "%d.bmp", *H264.split(), "-g", 15, "-bf", 0, clip)
    return clip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "docs" / "images" / "page.jpg")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        with RtspServer(folder).start() as cameras, Page() as page:
            uri = cameras.publish(film(folder)).uri()
            file = write_file(folder, "street", [{"decode": {"uri": uri}}, *STEPS])
            with serve(folder, file) as server:
                page.resize(1280, 800)
                page.execute_cdp_cmd("Emulation.setScrollbarsHidden", {"hidden": True})
                page.get(f"{server.url}/#stream=street")
                page.shows("#today", "entrance")
                time.sleep(2 * SECONDS)
                picture = Image.open(io.BytesIO(page.get_screenshot_as_png()))
    picture.convert("RGB").save(arguments.output, quality=85, optimize=True)


if __name__ == "__main__":
    main()
