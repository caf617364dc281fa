"""Geometry operations on 1080p frames, each beside the same work in OpenCV."""

import cv2
import numpy as np

from ops import geometry
from ops.geometry import AREA, BILINEAR, FLIP_X, FLIP_Y, LETTERBOX, NEAREST, TRANSPOSE
from ops.library import BGR, GRAY8, I420, NV12, RGB, Image, address_of, c, check, ffi

WIDTH, HEIGHT = 1920, 1080
INTERPOLATIONS = {BILINEAR: cv2.INTER_LINEAR, NEAREST: cv2.INTER_NEAREST, AREA: cv2.INTER_AREA}


class Frame:
    """The same pixels as an fv_image, and as the arrays that OpenCV takes."""

    def __init__(self, name, format, whole, planes=None):
        self.name, self.whole, self.planes = name, whole, planes or [whole]
        self.image = Image.wrap(format, *self.planes)


def frames():
    random = np.random.default_rng(0)
    bgr = random.integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    yuv = random.integers(0, 256, (HEIGHT * 3 // 2, WIDTH), np.uint8)
    luma, chroma = yuv[:HEIGHT], yuv[HEIGHT:]
    return (
        Frame("grey", GRAY8, luma),
        Frame("BGR", BGR, bgr),
        Frame("I420", I420, yuv, [luma, *chroma.reshape(2, HEIGHT // 2, WIDTH // 2)]),
        Frame("NV12", NV12, yuv, [luma, chroma.reshape(HEIGHT // 2, WIDTH // 2, 2)]),
    )


def ours(function, *arguments, moves=True):
    """Makes the result and drops it, with as little Python around the call as OpenCV has."""
    result = ffi.new("fv_image **")
    call = getattr(c, f"fv_image_{function}")
    arguments += (result, ffi.NULL) if moves else (result,)

    def run():
        check(call(*arguments))
        c.fv_image_unref(result[0])

    return run


def theirs(function, arrays, *arguments, **keywords):
    """Calls `function` on each array, into a result that is allocated once."""
    results = [function(array, *arguments, **keywords) for array in arrays]

    def run():
        for array, result in zip(arrays, results, strict=True):
            function(array, *arguments, dst=result, **keywords)

    return run


def fused(frame, to_bgr):
    """YOLOX's input: 416x416 float BGR planes, letterboxed at the top left."""
    tensor = np.empty((1, 3, 416, 416), np.float32)
    options = geometry.TensorOptions(
        width=416, height=416, target=(0, 0, 416, 234), color=BGR, pad=(114, 114, 114)
    )
    address = address_of(tensor)
    bgr = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    small, padded = np.empty((234, 416, 3), np.uint8), np.empty((416, 416, 3), np.uint8)

    def opencv():
        source = frame.whole if to_bgr is None else cv2.cvtColor(frame.whole, to_bgr, dst=bgr)
        cv2.resize(source, (416, 234), dst=small)
        cv2.copyMakeBorder(small, 0, 182, 0, 0, cv2.BORDER_CONSTANT, padded, (114, 114, 114))
        cv2.dnn.blobFromImageWithParams(padded, tensor)

    return lambda: check(c.fv_image_to_tensor(frame.image.handle, options, address)), opencv


def fused_and_normalised(frame):
    """YOLOv8's input: 640x640 float RGB planes from 0 to 1, letterboxed in the centre."""
    tensor = np.empty((1, 3, 640, 640), np.float32)
    options = geometry.TensorOptions(
        width=640, height=640, target=(0, 140, 640, 360), pad=(114, 114, 114), std=(255, 255, 255)
    )
    address = address_of(tensor)
    rgb = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    small, padded = np.empty((360, 640, 3), np.uint8), np.empty((640, 640, 3), np.uint8)
    scaling = cv2.dnn.Image2BlobParams(scalefactor=(1 / 255,) * 3)

    def opencv():
        cv2.cvtColor(frame.whole, cv2.COLOR_YUV2RGB_I420, dst=rgb)
        cv2.resize(rgb, (640, 360), dst=small)
        cv2.copyMakeBorder(small, 140, 140, 0, 0, cv2.BORDER_CONSTANT, padded, (114, 114, 114))
        cv2.dnn.blobFromImageWithParams(padded, tensor, scaling)

    return lambda: check(c.fv_image_to_tensor(frame.image.handle, options, address)), opencv


def resize(frame, width, height, method):
    def resize_plane(plane, dst=None):
        size = (width * plane.shape[1] // WIDTH, height * plane.shape[0] // HEIGHT)
        return cv2.resize(plane, size, dst=dst, interpolation=INTERPOLATIONS[method])

    options = geometry.ResizeOptions(width=width, height=height, method=method)
    return ours("resize", frame.image.handle, options), theirs(resize_plane, frame.planes)


def letterbox(frame):
    small, padded = np.empty((360, 640, 3), np.uint8), np.empty((640, 640, 3), np.uint8)

    def opencv():
        cv2.resize(frame.whole, (640, 360), dst=small)
        cv2.copyMakeBorder(small, 140, 140, 0, 0, cv2.BORDER_CONSTANT, padded, (114, 114, 114))

    options = geometry.ResizeOptions(width=640, height=640, fit=LETTERBOX, pad=114)
    return ours("resize", frame.image.handle, options), opencv


def warp(frame):
    corners = [(300, 120), (1650, 60), (1880, 1040), (40, 980)]
    bounds = [(0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)]
    matrix = cv2.getPerspectiveTransform(np.float32(corners) - 0.5, np.float32(bounds) - 0.5)
    options = geometry.WarpOptions(corners=tuple(corners), width=WIDTH, height=HEIGHT)
    return (
        ours("warp", frame.image.handle, options),
        theirs(cv2.warpPerspective, frame.planes, matrix, (WIDTH, HEIGHT)),
    )


def narrow(frame):
    planes = [plane.astype(np.uint16) << 2 for plane in frame.planes]
    data = [address_of(plane) for plane in planes]
    strides = [plane.strides[0] for plane in planes]
    return (
        ours("from_16bit", frame.image.info, data, strides, 10, moves=False),
        theirs(cv2.convertScaleAbs, planes, alpha=0.25),
    )


def cases():
    gray, bgr, i420, nv12 = frames()
    yield "fused pass", *fused(i420, cv2.COLOR_YUV2BGR_I420)
    yield "fused pass from NV12", *fused(nv12, cv2.COLOR_YUV2BGR_NV12)
    yield "fused pass from BGR", *fused(bgr, None)
    yield "fused pass to 640x640, normalised", *fused_and_normalised(i420)

    for frame in gray, bgr, i420:
        yield f"resize {frame.name} to 720p", *resize(frame, 1280, 720, BILINEAR)
        yield f"resize {frame.name} to 540p", *resize(frame, 960, 540, BILINEAR)
        yield f"resize {frame.name} by area to 416x234", *resize(frame, 416, 234, AREA)
    yield "resize BGR to 416x234", *resize(bgr, 416, 234, BILINEAR)
    yield "resize BGR to 1440p", *resize(bgr, 2560, 1440, BILINEAR)
    yield "resize BGR by nearest to 720p", *resize(bgr, 1280, 720, NEAREST)
    yield "resize BGR to a 640x640 letterbox", *letterbox(bgr)

    for frame in gray, bgr, i420:
        yield (
            f"rotate {frame.name} by 90",
            ours("orient", frame.image.handle, TRANSPOSE | FLIP_X),
            theirs(cv2.rotate, frame.planes, cv2.ROTATE_90_CLOCKWISE),
        )
    for frame in bgr, i420:
        yield (
            f"rotate {frame.name} by 180",
            ours("orient", frame.image.handle, FLIP_X | FLIP_Y),
            theirs(cv2.rotate, frame.planes, cv2.ROTATE_180),
        )
    yield "flip BGR", ours("orient", bgr.image.handle, FLIP_X), theirs(cv2.flip, bgr.planes, 1)
    for frame in gray, bgr:
        yield f"warp {frame.name}", *warp(frame)

    for frame, name, format, code in [
        (i420, "BGR", BGR, cv2.COLOR_YUV2BGR_I420),
        (nv12, "RGB", RGB, cv2.COLOR_YUV2RGB_NV12),
        (bgr, "I420", I420, cv2.COLOR_BGR2YUV_I420),
        (bgr, "RGB", RGB, cv2.COLOR_BGR2RGB),
        (bgr, "grey", GRAY8, cv2.COLOR_BGR2GRAY),
    ]:
        yield (
            f"convert {frame.name} to {name}",
            ours("convert", frame.image.handle, format, moves=False),
            theirs(cv2.cvtColor, [frame.whole], code),
        )
    yield "narrow 10-bit I420", *narrow(i420)
