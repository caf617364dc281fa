"""Times the fused pass on a GPU against the same work in PyTorch.

A batch of 1080p NV12 frames becomes letterboxed, normalised RGB tensors. Exits with 1 if the
results disagree or the target is missed, 2 on an error and 77 without a GPU.
"""

import argparse
import ctypes
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

TARGET = 5
PAD = 114
MEAN = np.array([123.675, 116.28, 103.53], np.float32).reshape(3, 1, 1)
STD = np.array([58.395, 57.12, 57.375], np.float32).reshape(3, 1, 1)
# In levels of 255. PyTorch rounds neither the converted taps nor their blend.
OPENCV_TOLERANCE, PYTORCH_TOLERANCE = 1.01, 2


class Workload(NamedTuple):
    count: int
    width: int
    height: int
    side: int
    turns: int

    @property
    def fitted_height(self):
        return round(self.side * self.height / self.width)


class Request(ctypes.Structure):
    _fields_ = (
        ("frames", ctypes.c_void_p),
        ("tensors", ctypes.c_void_p),
        ("count", ctypes.c_int32),
        ("width", ctypes.c_int32),
        ("height", ctypes.c_int32),
        ("side", ctypes.c_int32),
        ("fitted_height", ctypes.c_int32),
        ("pad", ctypes.c_int32),
        ("mean", ctypes.c_float * 3),
        ("std", ctypes.c_float * 3),
        ("turns", ctypes.c_int32),
        ("seconds", ctypes.c_double),
    )


def load(path):
    library = ctypes.CDLL(str(path.resolve()))
    library.is_emulated.restype = ctypes.c_bool
    library.reason_for_no_gpu.restype = ctypes.c_char_p
    library.time_fused_pass.restype = ctypes.c_char_p
    return library


def with_fovea(library, frames, work):
    """The tensors, and the seconds for a batch."""
    tensors = np.empty((work.count, 3, work.side, work.side), np.float32)
    request = Request(
        frames=frames.ctypes.data,
        tensors=tensors.ctypes.data,
        fitted_height=work.fitted_height,
        pad=PAD,
        mean=tuple(MEAN.flat),
        std=tuple(STD.flat),
        **work._asdict(),
    )
    if cause := library.time_fused_pass(ctypes.byref(request)):
        raise RuntimeError(cause.decode())
    return tensors, request.seconds


def with_opencv(frames, work):
    levels = np.full((work.count, 3, work.side, work.side), PAD, np.float32)
    for frame, tensor in zip(frames, levels, strict=True):
        rgb = cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12)
        fitted = cv2.resize(rgb, (work.side, work.fitted_height))
        tensor[:, : work.fitted_height] = fitted.transpose(2, 0, 1)
    return (levels - MEAN) / STD


def with_pytorch(frames, work):
    """The tensors, and the seconds for a batch, timed in the same way as the fused pass."""
    import torch

    count, width, height, side, turns = work
    frames = torch.from_numpy(frames).cuda()
    scale, bias = torch.from_numpy(1 / STD).cuda(), torch.from_numpy(-MEAN / STD).cuda()
    padding = PAD * scale + bias
    gains = torch.tensor([[0, -0.391, 2.018], [1.596, -0.813, 0]]).cuda().view(2, 3, 1, 1)
    offset = -128 * gains.sum(0) - 16 * 1.164
    tensors = torch.empty(count, 3, side, side, device="cuda")

    def convert():
        # The whole batch at once; chroma is weighed at its own size and spread by broadcasting.
        luma = frames[:, :height].clamp(min=16).view(count, 1, height // 2, 2, width // 2, 2)
        pairs = frames[:, height:].view(count, 1, height // 2, width // 2, 2).float()
        chroma = torch.addcmul(offset, pairs[..., 0], gains[0]).addcmul_(pairs[..., 1], gains[1])
        rgb = torch.add(chroma[:, :, :, None, :, None], luma, alpha=1.164).clamp_(0, 255)
        fitted = torch.nn.functional.interpolate(
            rgb.reshape(count, 3, height, width), (work.fitted_height, side), mode="bilinear"
        )
        torch.addcmul(bias, fitted, scale, out=tensors[:, :, : work.fitted_height])
        tensors[:, :, work.fitted_height :] = padding

    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    rounds = []
    for _ in range(8):
        start.record()
        for _ in range(turns):
            convert()
        stop.record()
        stop.synchronize()
        rounds.append(start.elapsed_time(stop) / 1e3 / turns)
    return tensors.cpu().numpy(), statistics.median(rounds[1:])


def agrees(name, ours, theirs, tolerance):
    levels = (np.abs(ours - theirs) * STD).max()
    print(f"Largest difference from {name}: {levels:.2f} levels, of {tolerance:.0f} allowed.")
    return levels <= tolerance


def compare(library, work, timed):
    shape = (work.count, work.height * 3 // 2, work.width)
    frames = np.random.default_rng(1).integers(0, 256, shape, np.uint8)
    ours, our_seconds = with_fovea(library, frames, work)
    correct = agrees("OpenCV", ours, with_opencv(frames, work), OPENCV_TOLERANCE)
    if not timed:
        print("Nothing was measured, and PyTorch was not run.")
        return correct

    theirs, their_seconds = with_pytorch(frames, work)
    correct &= agrees("PyTorch", ours, theirs, PYTORCH_TOLERANCE)
    ratio = their_seconds / our_seconds
    print(
        f"\n{work.count} NV12 frames of {work.width}x{work.height}, already on the GPU, to float32 "
        f"tensors of {work.side}x{work.side}:\n\n"
        "| Fused pass, µs | PyTorch (eager), µs |\n|--:|--:|\n"
        f"| {our_seconds * 1e6:.0f} | {their_seconds * 1e6:.0f} |\n\n"
        f"The fused pass is {ratio:.2f} times as fast; the target of {TARGET} is "
        f"{'met' if ratio >= TARGET else 'missed'}{'' if correct else ', but the results differ'}."
    )
    return correct and ratio >= TARGET


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the built libgpu_fused_pass.so")
    parser.add_argument("--tiny", action="store_true", help="only check small frames with OpenCV")
    # At 640, a third of the width, most taps have no weight, which would flatter the fused pass.
    parser.add_argument("--side", type=int, default=608, help="of the tensor (default: 608)")
    arguments = parser.parse_args()
    if not 2 <= arguments.side <= 4096:
        parser.error("--side must be from 2 to 4096")
    try:
        library = load(arguments.library)
        if reason := library.reason_for_no_gpu():
            print(f"no GPU: {reason.decode()}")
            return 77
        tiny = arguments.tiny or library.is_emulated()
        work = (
            Workload(3, 192, 108, 80, 1) if tiny else Workload(32, 1920, 1080, arguments.side, 10)
        )
        return 0 if compare(library, work, timed=not tiny) else 1
    except (ImportError, OSError, RuntimeError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
