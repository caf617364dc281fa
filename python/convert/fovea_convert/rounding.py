"""Rounds a convolution's weights so that their errors cancel on real inputs.

This is the method of GPTQ (Frantar and others, 2022): each weight's error is made up for by those
not yet rounded, as far as their inputs move together. The bias takes the error that is left.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnx import NodeProto, helper

Array = NDArray[Any]

TOP_LEVEL = 127
MAX_FAN_IN = 1152  # the work grows with its cube, and wider layers gain least
PATCHES_PER_PICTURE = 256
DAMPING = 0.01


class Patches:
    """The mean and covariance of what a convolution's kernel sees, for each group of channels."""

    def __init__(self, node: NodeProto, shape: tuple[int, ...]) -> None:
        attributes = {a.name: helper.get_attribute_value(a) for a in node.attribute}
        groups, fan_in = attributes.get("group", 1), int(np.prod(shape[1:]))
        self.dilations = attributes.get("dilations", [1, 1])
        self.reach = [(k - 1) * d + 1 for k, d in zip(shape[2:], self.dilations, strict=True)]
        self.count = 0
        self.sums = np.zeros((groups, 1, fan_in))
        self.products = np.zeros((groups, fan_in, fan_in))
        self.random = np.random.default_rng(0)

    @staticmethod
    def suit(node: NodeProto, shape: tuple[int, ...]) -> bool:
        return node.op_type == "Conv" and len(shape) == 4 and np.prod(shape[1:]) <= MAX_FAN_IN

    def add(self, activation: Array) -> None:
        if np.any(np.less(activation.shape[2:], self.reach)):
            return
        down, across = self.dilations
        windows = sliding_window_view(activation[0], self.reach, (1, 2))[..., ::down, ::across]
        rows, columns = self.random.integers(windows.shape[1:3], size=(PATCHES_PER_PICTURE, 2)).T
        picked = windows[:, rows, columns].swapaxes(0, 1).astype(np.float64)
        patches = picked.reshape(PATCHES_PER_PICTURE, len(self.sums), -1).swapaxes(0, 1)
        self.count += PATCHES_PER_PICTURE
        self.sums += patches.sum(1, keepdims=True)
        self.products += patches.swapaxes(1, 2) @ patches

    def round(self, kernel: Array, bias: Array | None) -> tuple[Array, Array | None]:
        """Gives floats that lie on the levels which the quantiser will choose."""
        groups, _, fan_in = self.sums.shape
        mean = self.sums / self.count * (bias is not None)
        spread = self.products / self.count - mean.swapaxes(1, 2) @ mean
        usual = np.trace(spread, axis1=1, axis2=2).reshape(-1, 1, 1) / fan_in
        spread += np.eye(fan_in) * (DAMPING * usual + 1e-9)
        passing_on = np.linalg.cholesky(np.linalg.inv(spread)).swapaxes(1, 2)

        exact = kernel.reshape(groups, -1, fan_in).astype(np.float64)
        largest = np.abs(exact).max(2)
        step = np.maximum(largest, np.finfo(np.float32).tiny) / TOP_LEVEL
        rounded = exact.copy()
        for at in range(fan_in):
            level = np.clip(np.rint(rounded[..., at] / step), -TOP_LEVEL, TOP_LEVEL)
            # The largest sets the step, so it must not move.
            chosen = np.where(np.abs(exact[..., at]) == largest, exact[..., at], level * step)
            error = (rounded[..., at] - chosen) / passing_on[:, None, at, at]
            rounded[..., at:] -= error[..., None] * passing_on[:, None, at, at:]
        if bias is not None:
            bias = (bias - ((rounded - exact) * mean).sum(2).ravel()).astype(np.float32)
        return rounded.reshape(kernel.shape).astype(np.float32), bias
