"""Vision pipelines from a YAML file, on the CPU or an NVIDIA GPU.

print(fovea.Model("yolox-nano")("photo.jpg").boxes)

for result in fovea.run("pedestrian", input="clip.mp4"):
    print(result.frame, [found.box for found in result.objects])
"""

from ._detections import Detections
from ._errors import BadDataError, EndOfStream, Error, FailedError, InvalidError, Timeout
from ._frame import Frame, FrameObject
from ._image import Format, Image
from ._library import version as _version
from ._manager import Manager, Ticket
from ._model import Model
from ._pictures import Picture
from ._pipeline import Pipeline, PipelineSource
from ._records import Box, Classification, ClassMap, Event, Inference, Keypoint, Mask, Object, Shape
from ._result import Result
from ._run import Run, run
from ._sending import Sendable
from ._statistics import Statistics, StepStatistics
from ._steps import decoder, step

__version__ = _version()

__all__ = [
    "BadDataError",
    "Box",
    "ClassMap",
    "Classification",
    "Detections",
    "EndOfStream",
    "Error",
    "Event",
    "FailedError",
    "Format",
    "Frame",
    "FrameObject",
    "Image",
    "Inference",
    "InvalidError",
    "Keypoint",
    "Manager",
    "Mask",
    "Model",
    "Object",
    "Picture",
    "Pipeline",
    "PipelineSource",
    "Result",
    "Run",
    "Sendable",
    "Shape",
    "Statistics",
    "StepStatistics",
    "Ticket",
    "Timeout",
    "decoder",
    "run",
    "step",
]

# Tracebacks and pickles then use the public names, which outlast the files.
for _public in map(globals().get, __all__):
    if isinstance(_public, type) and issubclass(_public, Error):
        _public.__module__ = __name__
