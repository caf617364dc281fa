"""A model's files, in a folder or on Hugging Face."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from .fovea import Fovea
from .messages import Failure, Wrong

HUGGING_FACE = "https://huggingface.co"
USUAL_FILES = ("model.onnx", "onnx/model.onnx")
REDUCED = re.compile(r"[_.-](quant\w*|u?int8|q[48]\w*|bnb4|fp16|O[1-4])\.onnx$", re.IGNORECASE)
MOST_LISTED = 10

Config = dict[str, Any]


def read_json(path: Path) -> Config:
    try:
        config = json.loads(path.read_bytes())
    except ValueError as error:
        raise Wrong(f"{path.name} is not JSON: {error}") from error
    if not isinstance(config, dict):
        raise Wrong(f"{path.name} is not a JSON object")
    return config


@dataclass(frozen=True)
class Repository:
    name: str
    folder: Path  # where its files are, or are kept once they are downloaded
    files: dict[str, str | None]  # their checksums, where those are known
    fovea: Fovea
    url: str | None = None
    chosen: str | None = None  # the file that the user named

    def fetch(self, file: str) -> Path:
        path = self.folder / file
        if self.url and not path.is_file():
            self.fovea.download(f"{self.url}/{quote(file)}", path, self.files[file])
        return path

    def config(self, file: str) -> Config | None:
        return read_json(self.fetch(file)) if file in self.files else None

    def onnx_file(self) -> str | None:
        models = [file for file in self.files if file.endswith(".onnx")]
        usual = [file for file in USUAL_FILES if file in models][:1]
        whole = [file for file in models if not REDUCED.search(file)]
        likely = [self.chosen] if self.chosen else usual or whole or models
        if len(likely) > 1 or (self.chosen and self.chosen not in models):
            listed = ", ".join(models[:MOST_LISTED]) or "none"
            raise Wrong(f"name one of the ONNX files, as in {self.name}/FILE; it has {listed}")
        return likely[0] if likely else None

    def fetch_onnx(self, file: str) -> Path:
        for weights in (f"{file}_data", f"{file}.data"):
            if weights in self.files:
                self.fetch(weights)
        return self.fetch(file)


def is_inside(file: str) -> bool:
    path = PurePosixPath(file)
    return not path.is_absolute() and ".." not in path.parts and "\0" not in file


def open_repository(model: str, fovea: Fovea) -> Repository:
    if (folder := Path(model)).is_dir():
        paths = sorted([*folder.glob("*"), *folder.glob("onnx/*")])
        return Repository(model, folder, {str(p.relative_to(folder)): None for p in paths}, fovea)
    owner, name, *file = model.split("/", 2)
    name, listing = f"{owner}/{name}", fovea.scratch / "listing"
    try:
        fovea.download(f"{HUGGING_FACE}/api/models/{name}?blobs=true", listing, quietly=True)
    except Failure as error:
        raise Wrong(f"'{model}' is no file, and Hugging Face does not give it: {error}") from error
    try:
        about = read_json(listing)
        revision = str(about["sha"])
        files = {
            entry["rfilename"]: (entry.get("lfs") or {}).get("sha256")
            for entry in about["siblings"]
            if is_inside(entry["rfilename"])
        }
    except (KeyError, TypeError, AttributeError) as error:
        raise Failure(f"Hugging Face's list of the files of {name} is malformed") from error
    if not re.fullmatch("[0-9a-f]+", revision):
        raise Failure(f"Hugging Face names no revision of {name}")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "fovea", "models")
    folder = cache / f"{name.replace('/', '--')}-{revision[:8]}"
    return Repository(
        name, folder, files, fovea, f"{HUGGING_FACE}/{name}/resolve/{revision}", *file
    )
