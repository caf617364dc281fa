"""Makes the pictures in docs/preprocessing.md: draws a street at dusk, and runs `fovea` on it."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

ROOT = Path(__file__).resolve().parents[3]
WIDTH, HEIGHT = 320, 200

# Each picture's name, the picture that it starts from, and its step.
PICTURES = [
    ("equalize", "dim", "equalize"),
    ("clahe", "dim", "clahe: {clip_limit: 4, columns: 4, rows: 3}"),
    ("contrast", "dim", "contrast: {points: [[5, 0], [70, 220]]}"),
    ("gamma", "dim", "tone: {gamma: 0.5}"),
    ("log", "dim", "tone: {curve: log, strength: 40}"),
    ("invert", "dim", "tone: {gain: 3, invert: true}"),
    ("levels", "dim", "tone: {gain: 3, levels: 4}"),
    ("threshold", "dim", "threshold: {method: otsu}"),
    ("mean", "noisy", "mean_filter: {size: 5}"),
    ("gaussian", "noisy", "gaussian: {sigma: 1}"),
    ("median", "noisy", "median: {size: 3}"),
]


def draw_houses(pen: ImageDraw.ImageDraw, rng: np.random.Generator) -> None:
    walls = ["#9c5a48", "#6f7f8c", "#b39b6b", "#5d6b55", "#8a6a7d"]
    for index, left in enumerate(range(10, 1280, 256)):
        top = int(rng.integers(130, 330))
        pen.rectangle((left, top, left + 232, 580), walls[index])
        pen.polygon([(left - 10, top), (left + 116, top - 80), (left + 242, top)], "#40343a")
        for y in range(top + 30, 500, 84):
            for x in range(left + 24, left + 200, 70):
                pen.rectangle(
                    (x, y, x + 42, y + 54), "#ffe9a8" if rng.random() < 0.3 else "#27303d"
                )


def draw_road(pen: ImageDraw.ImageDraw) -> None:
    pen.rectangle((0, 580, 1280, 630), "#77736c")
    pen.rectangle((0, 630, 1280, 800), "#38393d")
    for x in range(30, 1280, 200):
        pen.rectangle((x, 752, x + 110, 764), "#d8d8d0")
    pen.rounded_rectangle((230, 560, 450, 660), 44, "#b02a2a")
    pen.rounded_rectangle((256, 576, 424, 640), 26, "#8fb0c4")
    pen.rounded_rectangle((150, 622, 540, 700), 28, "#b02a2a")
    for x in (200, 420):
        pen.ellipse((x, 664, x + 72, 736), "#999999", "#141414", 20)
    pen.line([(900, 720), (926, 636), (956, 720)], "#16181f", 18)
    pen.rounded_rectangle((900, 548, 952, 650), 18, "#2c5fa0")
    pen.ellipse((906, 504, 946, 546), "#d9a988")


def starting_pictures() -> dict[str, Image.Image]:
    rng = np.random.default_rng(3)
    sky = np.linspace((70, 100, 170), (330, 200, 120), 4 * HEIGHT).clip(0, 255)
    street = Image.fromarray(sky[:, None].repeat(4 * WIDTH, axis=1).astype(np.uint8))
    draw_houses(ImageDraw.Draw(street), rng)
    draw_road(ImageDraw.Draw(street))
    lit = np.asarray(street.reduce(4), np.float64)

    dim = lit * np.linspace(0.45, 0.1, WIDTH)[:, None] + rng.normal(0, 0.7, lit.shape)
    noisy = lit + rng.normal(0, 6, lit.shape)
    specks = rng.random((HEIGHT, WIDTH))
    noisy[specks < 0.02], noisy[specks > 0.98] = 0, 255
    return {
        name: Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))
        for name, levels in {"dim": dim, "noisy": noisy}.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fovea", type=Path, default=ROOT / "build" / "bin" / "fovea")
    parser.add_argument("--output", type=Path, default=ROOT / "docs" / "images")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary:
        folder, lines = Path(temporary), ["version: 1", "params: {output: .}", "streams:"]
        starts = starting_pictures()
        for name, picture in starts.items():
            picture.save(folder / f"{name}.png")
        for name, start, step in [*((name, name, "") for name in starts), *PICTURES]:
            steps = [
                f"decode: {{uri: {start}.png}}",
                step,
                f'write_images: {{path: "${{output}}/filter-{name}.jpg", quality: 85}}',
            ]
            lines += [f"  {name}:", *(f"    - {text}" for text in steps if text)]
        pipeline = folder / "pictures.pipeline"
        pipeline.write_text("\n".join(lines) + "\n")
        output = f"output={arguments.output.resolve()}"
        subprocess.run([arguments.fovea, "run", pipeline, "--set", output], check=True)


if __name__ == "__main__":
    main()
