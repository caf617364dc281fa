"""The clips and pictures of the speed benchmark, each made once from the test data."""

import contextlib
import json
import shutil

import cv2
import numpy as np

from bench.common import FOLDER, output_of, require_data
from support import DATA

AS_A_CAMERA = "-c:v libx264 -preset veryfast -b:v 4M -g 60 -pix_fmt yuv420p"
RATE = 30
PHOTO_PIXELS = 12e6
VISIT = range(540, 660)  # the frames of quiet_clip() in which people move, a tenth of all


@contextlib.contextmanager
def making(path):
    """So that an interrupted run leaves nothing half made under the name."""
    require_data()
    FOLDER.mkdir(exist_ok=True)
    partial = path.with_name(f"partial-{path.name}")
    shutil.rmtree(partial, ignore_errors=True)
    yield partial
    partial.rename(path)


def converted(name, source, options, before=""):
    path = FOLDER / name
    if not path.exists():
        with making(path) as partial:
            output_of("ffmpeg", "-y", *before.split(), "-i", source, *options.split(), partial)
    return path


def camera_clip():
    """The shop video as a camera would send it: 1080p H.264 at 4 Mbit/s."""
    return converted("shop.mp4", DATA / "video" / "shop-1080p-hevc.mp4", AS_A_CAMERA)


def opening(frames):
    return converted(f"shop-{frames}.mp4", camera_clip(), f"-c copy -frames:v {frames}")


def ready_clip(frames):
    """At the model's size and not compressed, so that it costs next to nothing to read."""
    return converted(f"shop-{frames}.y4m", opening(frames), "-vf scale=416:234")


def small_clip(frames):
    """The same 8 frames of 640x360 over and over, so that any length costs the same a frame."""
    unit = converted("small.mp4", camera_clip(), "-vf scale=640:360 -frames:v 8 -bf 0 -crf 28")
    return converted(f"small-{frames}.mp4", unit, "-c copy", f"-stream_loop {frames // 8 - 1}")


def quiet_clip():
    """The shop without whoever moves, but for VISIT, all under a sensor's noise."""
    path = FOLDER / "quiet.mp4"
    if path.exists():
        return path
    still = converted("still.y4m", camera_clip(), "-vf framestep=19,tmedian=radius=15 -frames:v 1")
    graph = (
        f"[1]loop={VISIT.start - 1}:1,setsar=1,split[before][after];"
        f"[0]trim=end_frame={len(VISIT)},setsar=1[visit];"
        f"[before][visit][after]concat=3,setpts=N/{RATE}/TB,noise=c0s=4:c0f=t"
    )
    with making(path) as partial:
        sources = ["-i", camera_clip(), "-i", still, "-filter_complex", graph, "-r", str(RATE)]
        output_of("ffmpeg", "-y", *sources, *AS_A_CAMERA.split(), partial)
    return path


def enlarged_set():
    """The labelled COCO pictures at 12 megapixels, with grain to give a camera's file size."""
    path = FOLDER / "photos"
    if path.exists():
        return path
    with making(path) as partial:
        (partial / "images").mkdir(parents=True)
        labels, zooms = json.loads((DATA / "coco" / "labels.json").read_text()), {}
        grain = np.random.default_rng(1).normal(0, 4, (256, 256, 1)).round().astype(np.int8)
        for entry in labels["images"]:
            picture = cv2.imread(DATA / "coco" / "images" / entry["file_name"])
            zoom = zooms[entry["id"]] = (PHOTO_PIXELS / (entry["width"] * entry["height"])) ** 0.5
            picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
            height, width = entry["height"], entry["width"] = picture.shape[:2]
            noise = np.tile(grain, (height // 256 + 1, width // 256 + 1, 3))[:height, :width]
            picture = cv2.add(picture, noise, dtype=cv2.CV_8U)
            quality = [cv2.IMWRITE_JPEG_QUALITY, 90]
            cv2.imwrite(partial / "images" / entry["file_name"], picture, quality)
        for box in labels["annotations"]:
            zoom = zooms[box["image_id"]]
            box["bbox"], box["area"] = [v * zoom for v in box["bbox"]], box["area"] * zoom**2
        (partial / "labels.json").write_text(json.dumps(labels))
    return path


def sequence(dataset, count):
    """A folder of so many links to a set's pictures."""
    path = FOLDER / f"{dataset.name}-{count}"
    if not path.exists():
        with making(path) as partial:
            partial.mkdir()
            pictures = sorted((dataset / "images").iterdir())
            for index in range(count):
                (partial / f"{index:05}.jpg").symlink_to(pictures[index % len(pictures)])
    return path
