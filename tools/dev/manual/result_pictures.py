"""Makes the manual's pictures of results: what the real `yolox-nano` finds in a drawn street."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import street

ROOT = Path(__file__).resolve().parents[3]
PIPELINE = """
params: {output: .}
streams:
  detection:
    - decode: {uri: LAST}
    - infer: {model: yolox-nano}
    - boxes: {labels: [person, car], min_score: 0.4}
    - draw
    - write_images: {path: "${output}/detection.jpg", quality: 85}
  counting:
    - decode: {uri: "*.bmp", fps: RATE}
    - infer: {model: yolox-nano}
    - boxes: {labels: [person, car], min_score: 0.4, weak: true}
    - track
    - lines: {name: entrance, points: [[0.5, 1], [0.5, 0.45]]}
    - draw
    - write_images: {path: "${output}/counting.jpg", quality: 85}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fovea", type=Path, default=ROOT / "build" / "bin" / "fovea")
    parser.add_argument("--output", type=Path, default=ROOT / "docs" / "images")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary:
        for index, frame in enumerate(street.frames(seconds=6)):
            frame.save(last := Path(temporary, f"{index}.bmp"))
        pipeline = Path(temporary, "pictures.pipeline")
        pipeline.write_text(PIPELINE.replace("LAST", last.name).replace("RATE", str(street.RATE)))
        output = f"output={arguments.output.resolve()}"
        subprocess.run([arguments.fovea, "run", pipeline, "--set", output], check=True)


if __name__ == "__main__":
    main()
