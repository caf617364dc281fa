"""How long each bundled model takes to load, as it is and after `fovea convert`."""

import json
import sys

from bench.common import ENVIRONMENT, FOLDER, FOVEA, output_of, require_data


def load_times(model, *options):
    arguments = "--output", FOLDER / "offline", "--force", "--json", *options
    return json.loads(output_of(FOVEA, "convert", model, *arguments))["load_ms"]


def main():
    """Takes further models, of any kind that `fovea convert` does."""
    require_data()
    ENVIRONMENT.setdefault("FOVEA_PYTHON", sys.executable)
    print("| Model | Converted | With `--native` |\n|---|---:|---:|")
    for model in ("yolox-nano", "face-mask", *sys.argv[1:]):
        cells = [
            f"{times['before']:.0f} to {times['after']:.0f} ms"
            for times in (load_times(model), load_times(model, "--native"))
        ]
        print(f"| {model} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
