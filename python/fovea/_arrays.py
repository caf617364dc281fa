"""NumPy arrays over the library's memory."""

from __future__ import annotations

from typing import Any

from . import _structs as s
from ._library import Handle
from ._numpy import NDArray, np


class _Memory:
    """The `base` of a view, which keeps its owner alive."""

    def __init__(self, owner: Handle, **interface: object) -> None:
        self._owner = owner
        self.__array_interface__ = {"version": 3, **interface}


def view_plane(owner: Handle, plane: s.fv_plane, writable: bool = False) -> NDArray[np.uint8]:
    rank = 2 if plane.channels == 1 else 3
    memory = _Memory(
        owner,
        data=(plane.data, not writable),
        typestr="|u1",
        shape=(plane.height, plane.width, plane.channels)[:rank],
        strides=(plane.stride, plane.channels, 1)[:rank],
    )
    return np.asarray(memory)


def view_tensor(owner: Handle, tensor: s.fv_tensor) -> NDArray[Any]:
    dtype, shape = np.dtype(s.DTYPES[tensor.dtype]), tuple(tensor.shape[: tensor.rank])
    if 0 in shape:  # it may then have no address
        return np.empty(shape, dtype)
    return np.asarray(_Memory(owner, data=(tensor.data, True), typestr=dtype.str, shape=shape))


def read_transform(transform: s.fv_transform) -> NDArray[np.float64]:
    return np.array(transform.m, np.float64).reshape(3, 3)
