"""The structs and enums of the C headers, under their C names.

A test compares each of them with what the compiler makes of the headers.
"""

import ctypes
from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_ssize_t,
    c_uint32,
    c_void_p,
)
from typing import Any, Final, Literal

FV_OK, FV_END, FV_TIMEOUT, FV_BAD_DATA, FV_INVALID, FV_FAILED = 0, 2, 3, 4, 5, 6
FV_MAX_RANK = 8
FV_STATELESS, FV_REPEATABLE, FV_RESUMABLE = 1 << 10, 1 << 11, 1 << 12
FV_APPLICATION = 1 << 14
FV_MERGE_NONE, FV_MERGE_APPEND, FV_MERGE_TABLE = 0, 1, 2
FV_MERGE_FILES, FV_MERGE_LATEST, FV_MERGE_CUSTOM = 3, 4, 5

Format = Literal["gray8", "rgb", "bgr", "i420", "nv12"]
FORMATS: dict[int, Format] = {1: "gray8", 2: "rgb", 3: "bgr", 4: "i420", 5: "nv12"}
# The rest count from 0.
MATRICES: Final = ("bt601", "bt709")
RANGES: Final = ("limited", "full")
DTYPES: Final = ("float32", "float16", "uint8", "int8", "int32", "int64")
SHAPE_KINDS: Final = ("line", "polygon", "note", "box", "dots", "text", "mask", "arrow")
STREAM_STATES: Final = ("new", "starting", "running", "finished", "failed")
LOG_LEVELS: Final = ("debug", "info", "warning", "error")


def _fields(**types: Any) -> list[tuple[str, Any]]:
    return list(types.items())


class Sized(Structure):
    """A struct that tells the library how much of it the caller knows."""

    def __init__(self, **values: object) -> None:
        super().__init__(struct_size=ctypes.sizeof(self), **values)


class fv_image_info(Structure):
    _fields_ = _fields(format=c_int, width=c_int32, height=c_int32, matrix=c_int, range=c_int)


class fv_plane(Structure):
    _fields_ = _fields(
        data=c_void_p, stride=c_ssize_t, width=c_int32, height=c_int32, channels=c_int32
    )


class fv_pixels(Structure):
    _fields_ = _fields(plane_count=c_int32, planes=fv_plane * 3)


class fv_point(Structure):
    _fields_ = _fields(x=c_double, y=c_double)


class fv_box(Structure):
    _fields_ = _fields(x0=c_float, y0=c_float, x1=c_float, y1=c_float)


class fv_transform(Structure):
    _fields_ = _fields(m=c_double * 9)


class fv_tensor(Structure):
    _fields_ = _fields(
        name=c_char_p,
        dtype=c_int,
        rank=c_int32,
        shape=c_int64 * FV_MAX_RANK,
        data=c_void_p,
        queue=c_void_p,
    )


class fv_frame(Structure):
    _fields_ = _fields(
        stream=c_char_p,
        source=c_char_p,
        index=c_int64,
        time=c_double,
        duration=c_double,
        utc=c_double,
        discontinuity=c_bool,
        skipped=c_bool,
        searched=c_bool,
        error=c_char_p,
        last=c_bool,
    )


class fv_attribute(Sized):
    _fields_ = _fields(
        struct_size=c_size_t,
        name=c_char_p,
        label=c_char_p,
        class_id=c_int32,
        score=c_float,
        value=c_double,
    )


class fv_embedding(Sized):
    _fields_ = _fields(
        struct_size=c_size_t,
        name=c_char_p,
        values=POINTER(c_float),
        count=c_size_t,
        unlisted=c_bool,
    )


class fv_keypoint(Structure):
    _fields_ = _fields(x=c_float, y=c_float, score=c_float)


class fv_limb(Structure):
    _fields_ = _fields(**{"from": c_int32, "to": c_int32})


class fv_mask_run(Structure):
    _fields_ = _fields(x=c_int32, y0=c_int32, y1=c_int32)


class fv_mask(Structure):
    _fields_ = _fields(runs=POINTER(fv_mask_run), count=c_size_t)


class fv_object(Structure):
    _fields_ = _fields(
        id=c_uint32,
        parent=c_uint32,
        label=c_char_p,
        class_id=c_int32,
        score=c_float,
        box=fv_box,
        track=c_int64,
        predicted=c_bool,
        keypoints=POINTER(fv_keypoint),
        keypoint_count=c_size_t,
    )


class fv_event(Sized):
    _fields_ = _fields(
        struct_size=c_size_t,
        type=c_char_p,
        step=c_char_p,
        name=c_char_p,
        track=c_int64,
        label=c_char_p,
        data=c_char_p,
    )


class fv_shape(Sized):
    _fields_ = _fields(
        struct_size=c_size_t,
        kind=c_int,
        points=POINTER(fv_point),
        point_count=c_size_t,
        caption=c_char_p,
        active=c_bool,
        mask=c_void_p,
        mask_to_source=fv_transform,
        color=c_uint32,
        fill=c_uint32,
        width=c_float,
        edged=c_bool,
    )


class fv_payload(Sized):
    _fields_ = _fields(
        struct_size=c_size_t, type=c_char_p, step=c_char_p, bytes=c_void_p, byte_count=c_size_t
    )


class fv_class_map(Sized):
    _fields_ = _fields(
        struct_size=c_size_t,
        image=c_void_p,
        to_source=fv_transform,
        labels=POINTER(c_char_p),
        label_count=c_size_t,
    )


class fv_inference(Structure):
    _fields_ = _fields(
        model=c_void_p,
        tensors=POINTER(fv_tensor),
        tensor_count=c_size_t,
        input_width=c_int32,
        input_height=c_int32,
        to_source=fv_transform,
        parent=c_uint32,
        content=fv_box,
        step=c_char_p,
    )


class fv_load_options(Sized):
    _fields_ = _fields(
        struct_size=c_size_t,
        settings=POINTER(c_char_p),
        inputs=POINTER(c_char_p),
        device=c_char_p,
        check_only=c_bool,
        stream=c_char_p,
        untrusted_settings=POINTER(c_char_p),
        untrusted_stream=c_bool,
        allowed_hosts=POINTER(c_char_p),
        no_models=c_bool,
        models=POINTER(c_char_p),
        aipp_files=POINTER(c_char_p),
    )


class fv_plugin(Sized):
    _fields_ = _fields(
        struct_size=c_size_t,
        name=c_char_p,
        help=c_char_p,
        needs=c_uint32,
        makes=c_uint32,
        flags=c_uint32,
    )


class fv_step_info(Structure):
    _fields_ = _fields(
        name=c_char_p,
        plugin=POINTER(fv_plugin),
        position=c_size_t,
        flags=c_uint32,
        merge=c_int,
        input_property=c_char_p,
        output_path=c_char_p,
    )


class fv_part(Sized):
    _fields_ = _fields(
        struct_size=c_size_t, files=POINTER(c_char_p), first_frame=c_int64, folder=c_char_p
    )


FileCallback = ctypes.CFUNCTYPE(None, c_char_p, c_void_p)


class fv_input(Sized):
    _fields_ = _fields(
        struct_size=c_size_t,
        bytes=c_void_p,
        byte_count=c_size_t,
        image=c_void_p,
        tensors=POINTER(fv_tensor),
        tensor_count=c_size_t,
        source=c_char_p,
        has_time=c_bool,
        time=c_double,
    )


class fv_stream_statistics(Sized):
    _fields_ = _fields(
        struct_size=c_size_t,
        state=c_int,
        frames=c_int64,
        skipped=c_int64,
        failed=c_int64,
        dropped=c_int64,
        expected_frames=c_int64,
        objects=c_int64,
        seconds=c_double,
        takes_input=c_bool,
        gives_results=c_bool,
        earlier_frames=c_int64,
        earlier_failed=c_int64,
        stuck_step=c_char_p,
        restarts=c_int64,
        restarting=c_bool,
        interrupted=c_bool,
        left_out=c_int64,
        lost_packets=c_int64,
    )


class fv_step_statistics(Sized):
    _fields_ = _fields(
        struct_size=c_size_t,
        name=c_char_p,
        calls=c_int64,
        seconds=c_double,
        device=c_int32,
        uploads=c_int64,
        uploaded_bytes=c_int64,
        downloads=c_int64,
        downloaded_bytes=c_int64,
        dropped=c_int64,
        down=c_bool,
    )
