"""NumPy arrays over the library's memory."""

from __future__ import annotations

from typing import Any

from ._library import Pointer, ffi, words
from ._numpy import NDArray, np

DTYPES: dict[int, str] = words("fv_dtype")


class _Memory:
    """The `base` of a view, which keeps its owner alive."""

    def __init__(self, owner: object, data: Pointer, writable: bool, **interface: object) -> None:
        self._owner = owner
        address = int(ffi.cast("uintptr_t", data))
        self.__array_interface__ = {"version": 3, "data": (address, not writable), **interface}


def view_plane(owner: object, plane: Pointer, writable: bool = False) -> NDArray[np.uint8]:
    rank = 2 if plane.channels == 1 else 3
    shape = (plane.height, plane.width, plane.channels)[:rank]
    strides = (plane.stride, plane.channels, 1)[:rank]
    return np.asarray(
        _Memory(owner, plane.data, writable, typestr="|u1", shape=shape, strides=strides)
    )


def view_tensor(owner: object, tensor: Pointer) -> NDArray[Any]:
    dtype, shape = np.dtype(DTYPES[tensor.dtype]), tuple(tensor.shape[0 : tensor.rank])
    if 0 in shape:  # it may then have no address
        return np.empty(shape, dtype)
    return np.asarray(_Memory(owner, tensor.data, False, typestr=dtype.str, shape=shape))


def read_transform(transform: Pointer) -> NDArray[np.float64]:
    return np.array(list(transform.m), np.float64).reshape(3, 3)
