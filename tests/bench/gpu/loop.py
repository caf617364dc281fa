"""The baseline loop of bench.speed, with its model on one of ONNX Runtime's providers.

usage: python -m bench.gpu.loop MODEL.onnx CLIP PROVIDER
"""

import sys

from bench.speed.loop import detector, frames_of, report


def main(model, clip, provider):
    detect = detector(model, "one-for-the-model", provider)
    for index, frame in enumerate(frames_of(clip, "one-for-the-model")):
        report(index, *detect(frame))


if __name__ == "__main__":
    main(*sys.argv[1:])
