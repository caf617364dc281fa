"""Runs the fovea command, so that preprocessing and decoding are just as in a pipeline."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .messages import Failure, Wrong

PICTURES = "pictures"  # a folder of the scratch one


@dataclass(frozen=True)
class Fovea:
    """Pipelines, and all that they name, lie in `scratch`, so no user's path is read as YAML."""

    command: str
    scratch: Path

    def call(self, *arguments: str | Path, show_progress: bool = False) -> str:
        done = subprocess.run(
            [self.command, *arguments],
            stdout=subprocess.PIPE,
            stderr=None if show_progress else subprocess.PIPE,
            encoding="utf-8",
            errors="surrogateescape",
        )
        if done.returncode:
            cause = (done.stderr or "stopped; nothing was written").strip()
            cause = cause.replace(f"{self.scratch}/{PICTURES}/", "").replace(f"{self.scratch}/", "")
            raise (Wrong if done.returncode == Wrong.code else Failure)(cause)
        return done.stdout

    def download(
        self, url: str, path: Path, sha256: str | None = None, quietly: bool = False
    ) -> None:
        checksum = [f"--sha256={sha256}"] if sha256 else []
        self.call("models", "fetch", url, f"--save-as={path}", *checksum, show_progress=not quietly)

    def pipeline(self, card: Path, *steps: object) -> Path:
        start = [{"decode": {"uri": PICTURES}}, {"infer": {"model": f"./{card.name}"}}]
        path = self.scratch / "convert.pipeline"
        path.write_text(json.dumps({"device": "cpu", "streams": {"convert": [*start, *steps]}}))
        return path

    def check(self, card: Path) -> None:
        self.call("check", self.pipeline(card))

    def objects(self, card: Path, min_score: float) -> list[list[dict[str, Any]]]:
        """What is found in each picture."""
        pipeline = self.pipeline(card, {"boxes": {"min_score": min_score}}, "write_json")
        lines = self.call("run", pipeline).rstrip("\n").split("\n")
        return [json.loads(line)["objects"] for line in lines]

    def tensors(self, card: Path) -> list[Path]:
        """A file for each picture, with what the model gives for it."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        self.call(
            "run",
            self.pipeline(
                card, {"write_tensors": {"path": f"{folder.name}/{{frame}}.safetensors"}}
            ),
        )
        return sorted(folder.iterdir(), key=lambda path: int(path.stem))

    def mean_average_precision(self, card: Path, dataset: Path) -> float:
        pipeline = self.pipeline(card, "boxes")
        return float(json.loads(self.call("eval", pipeline, dataset.absolute(), "--json"))["ap"])
