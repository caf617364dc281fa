"""The comparisons. Each function yields the lines of the table for one kind of work."""

import functools
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from bench.common import FOLDER, FOVEA, output_of, write_pipeline
from bench.speed import inputs
from bench.speed.loop import CORES, SETTINGS
from bench.speed.timing import measure, take_turns
from bench.speed.tracks import agreement
from support import DATA

HERE = Path(__file__).parent
DETECT = [{"infer": "yolox-nano"}, "boxes"]
SHORT = 300  # frames, for the rows that would otherwise take minutes
REFERENCE_MAP = 30.54  # of the loop's method, on the COCO pictures


@dataclass
class Line:
    work: str
    ours: str
    theirs: str
    ratio: float
    target: float | None = None
    at_most: bool = False  # a lower ratio is better
    note: str = ""


def versus(work, ours, theirs, target=None, note="", counts=None):
    found = len(ours.results), len(theirs.results)
    if found != (counts or (found[1], found[1])):
        sys.exit(f"{work}: Fovea gave {found[0]} results, its peer {found[1]}")
    rates = (f"{run.rate:.1f}/s" for run in (ours, theirs))
    return Line(work, *rates, ours.rate / theirs.rate, target, note=note)


def fovea(name, source, steps, copies=1, **decode):
    stream = [{"decode": {"uri": source, **decode}}, *steps, "write_json"]
    each = {"each": {f"copy{index}": {} for index in range(copies)}, "steps": stream}
    return [FOVEA, "run", write_pipeline(name, each)]


@functools.cache
def model():
    return output_of(FOVEA, "models", "fetch", "yolox-nano").strip()


def loop(setting, *arguments):
    return [sys.executable, HERE / "loop.py", model(), setting, *arguments]


@functools.cache
def peer_python(name, *packages):
    """A peer's own environment, since its packages may want another OpenCV than the tests."""
    python = FOLDER / f"{name}-venv" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    runtime = f"onnxruntime=={version('onnxruntime')}"
    output_of(python, "-m", "pip", "install", "--quiet", runtime, *packages)
    return python


def tuned_loop(clip, side, engine):
    python = peer_python("tuned", "av", "onnx", "opencv-python-headless", "openvino")
    return [python, HERE / "tuned_loop.py", model(), clip, str(side), engine]


@functools.cache
def faster_engine():
    engines = "onnxruntime", "openvino"
    runs = take_turns(3, *([tuned_loop(inputs.opening(120), 416, engine)] for engine in engines))
    return max(zip((run.rate for run in runs), engines, strict=True))[1]


def fastest(command_for):
    """The loop's best thread setting, by a short run of each, and a second of the best two."""
    rates = {setting: measure(command_for(setting)).rate for setting in SETTINGS}
    finalists = sorted(rates, key=rates.get)[-2:]
    return max(finalists, key=lambda setting: rates[setting] + measure(command_for(setting)).rate)


@functools.cache
def video_setting():
    return fastest(lambda setting: loop(setting, inputs.opening(60)))


def accuracy(dataset, **decode):
    path = fovea("accuracy", "pictures", DETECT, **decode)[-1]
    return json.loads(output_of(FOVEA, "eval", path, dataset / "labels.json", "--json"))["ap"]


def equal():
    clip, engine = inputs.camera_clip(), faster_engine()
    ours, theirs = take_turns(5, [fovea("equal", clip, DETECT)], [tuned_loop(clip, 416, engine)])
    note = (
        f"on {engine}, which takes {theirs.processor / ours.processor:.2f} times the processor time"
    )
    yield versus("Every frame, against the tuned loop", ours, theirs, 1.3, note)


def one():
    clip, setting = inputs.camera_clip(), video_setting()
    sides = [fovea("one", clip, DETECT)], [loop(setting, clip)]
    ours, theirs = take_turns(2, *sides, weighed=True)
    note = f"mAP {accuracy(DATA / 'coco'):.2f} against {REFERENCE_MAP}; threads: {setting}"
    yield versus("One stream, every frame", ours, theirs, 2.4, note)
    sizes = (f"{run.megabytes:.0f} MB" for run in (ours, theirs))
    under = "under" if ours.megabytes < 200 else "NOT under"
    yield Line("Its memory", *sizes, ours.megabytes / theirs.megabytes, note=f"{under} 200 MB")


def eight():
    clip, processes = inputs.opening(90), min(CORES, 8)
    shares = [loop("one", *([clip] * 8)[index::processes]) for index in range(processes)]
    ours, theirs = take_turns(2, [fovea("eight", clip, DETECT, 8)], shares, weighed=True)
    yield versus("Eight streams, against a process a core", ours, theirs, 1.35)
    theirs = measure(*[loop("one", inputs.opening(30))] * 8, weighed=True)
    sizes = (f"{run.megabytes:.0f} MB" for run in (ours, theirs))
    ratio = ours.megabytes / theirs.megabytes
    yield Line("Their memory, against eight processes", *sizes, ratio, 0.5, at_most=True)


def parts():
    """Each part alone keeps all the cores busy, so the times of a frame add up."""
    clip = inputs.opening(SHORT)
    whole, decoding, inference = take_turns(
        3,
        [fovea("whole", clip, DETECT)],
        [fovea("decoding", clip, [], CORES)],
        [fovea("inference", inputs.ready_clip(SHORT), DETECT[:1])],
    )
    allowed = 1 / (1 / decoding.rate + 1 / inference.rate)
    note = f"decoding alone {decoding.rate:.0f}/s, inference alone {inference.rate:.0f}/s"
    rates = f"{whole.rate:.1f}/s", f"{allowed:.1f}/s"
    yield Line("One stream, against its parts", *rates, whole.rate / allowed, 0.93, note=note)


def encoder_settings(path):
    """As x264 writes them into the video."""
    return set(re.search(rb"options: ([^\0]*)", path.read_bytes())[1].split())


def annotate():
    clip, videos = inputs.opening(150), [FOLDER / "ours.mp4", FOLDER / "theirs.mp4"]
    python = peer_python("supervision", "supervision==0.34.1", "trackers==2.6.1")
    peer = [python, HERE / "annotating_loop.py", model()]
    setting = fastest(lambda setting: [*peer, setting, inputs.opening(30), videos[1]])
    steps = [*DETECT, "track", "draw", {"write_video": {"path": videos[0]}}]
    sides = [fovea("annotate", clip, steps)], [[*peer, setting, clip, videos[1]]]
    ours, theirs = take_turns(2, *sides)
    if differences := encoder_settings(videos[0]) ^ encoder_settings(videos[1]):
        sys.exit(f"The encoders' settings differ: {sorted(differences)}")
    work = "Detect, track, draw and encode"
    yield versus(work, ours, theirs, 2, f"with supervision; threads: {setting}")


def pictures():
    """The pictures repeat, so the loop's rate on a part of them is its rate on all."""
    counts = 2000, 400
    folder, part = (inputs.sequence(DATA / "coco", count) for count in counts)
    setting = fastest(lambda setting: loop(setting, inputs.sequence(DATA / "coco", 40)))
    ours, theirs = take_turns(1, [fovea("pictures", folder, DETECT)], [loop(setting, part)])
    yield versus("2,000 JPEGs", ours, theirs, 1.7, f"threads: {setting}", counts)


def photos():
    dataset, counts = inputs.enlarged_set(), (200, 80)
    folder, part = (inputs.sequence(dataset, count) for count in counts)
    setting = fastest(lambda setting: loop(setting, inputs.sequence(dataset, 8)))
    full, reduced, theirs, theirs_reduced = take_turns(
        1,
        [fovea("photos", folder, DETECT)],
        [fovea("reduced", folder, DETECT, reduce_to=416)],
        [loop(setting, part)],
        [loop(setting, part, "--reduced")],
    )
    note = f"mAP {accuracy(dataset):.2f}; threads: {setting}"
    yield versus("200 JPEGs of 12 megapixels", full, theirs, 3, note, counts)
    note = f"mAP {accuracy(dataset, reduce_to=416):.2f}"
    yield versus("The same with `reduce_to: 416`", reduced, theirs, 3, note, counts)
    yield versus(
        "That against a loop that reads at an eighth", reduced, theirs_reduced, counts=counts
    )


def every():
    clip, steps = inputs.opening(SHORT), [{"every": 3}, *DETECT, "track"]
    sides = [fovea("every", clip, steps)], [fovea("sparing", clip, steps[1:], every=3)]
    ours, sparing, theirs = take_turns(2, *sides, [loop(video_setting(), clip)])
    mota, idf1 = agreement(measure(fovea("tracked", clip, steps[1:])).results, ours.results)
    note = f"MOTA {mota:.1f} and IDF1 {idf1:.1f} against the tracks of every frame"
    yield versus("`every: 3` with `track`", ours, theirs, 4.5, note)
    note = f"{'the same' if sparing.results == ours.results else 'OTHER'} results"
    yield versus("The same with `every: 3` in `decode`", sparing, theirs, 4.5, note)


def people_visiting(run):
    visit = (result for result in run.results if result["frame"] in inputs.VISIT)
    return sum(item["label"] == "person" for result in visit for item in result.get("objects", []))


def motion():
    clip = inputs.quiet_clip()
    sides = [fovea("motion", clip, ["motion", *DETECT])], [fovea("decoding", clip, [])]
    ours, decoding = take_turns(2, *sides)
    visit = {"start": inputs.VISIT.start / inputs.RATE, "duration": len(inputs.VISIT) / inputs.RATE}
    found, there = map(people_visiting, (ours, measure(fovea("ungated", clip, DETECT, **visit))))
    note = (
        f"{found} of the {there} boxes of people in the busy frames; "
        f"{ours.processor / decoding.processor:.2f} times the processor time"
    )
    times = (f"{1000 / run.rate:.2f} ms" for run in (ours, decoding))
    work = "A quiet camera with `motion`, against decoding alone"
    yield Line(work, *times, decoding.rate / ours.rate, 1.25, at_most=True, note=note)


def start():
    clip = inputs.opening(10)
    ours, *loops = take_turns(
        3, [fovea("start", clip, DETECT)], *([loop(setting, clip)] for setting in SETTINGS)
    )
    theirs = min(run.start for run in loops)
    times = (f"{1000 * seconds:.0f} ms" for seconds in (ours.start, theirs))
    note = f"{'under' if ours.start < 0.3 else 'NOT under'} 300 ms"
    yield Line("Start to first result", *times, theirs / ours.start, 3, note=note)


def streams():
    counts = 1, 8, 64, 256
    clips = [inputs.small_clip(max(8, 1024 // count)) for count in counts]
    runs = {
        count: measure(fovea("many", clip, DETECT, count), weighed=True)
        for count, clip in zip(counts, clips, strict=True)
    }
    for fewer, count in ((1, 8), (8, 64), (64, 256)):
        run = runs[count]
        further = (run.megabytes - runs[fewer].megabytes) / (count - fewer)
        note = f"{run.megabytes:.0f} MB, which is {further:.1f} for each stream past {fewer}"
        rates = f"{run.rate:.1f}/s", f"{runs[1].rate:.1f}/s"
        work = f"{count} small streams, against one"
        yield Line(work, *rates, run.rate / runs[1].rate, 0.9, note=note)


ROWS = [equal, one, eight, parts, annotate, pictures, photos, every, motion, start, streams]
