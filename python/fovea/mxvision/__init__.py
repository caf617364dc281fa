"""mxVision's StreamManagerApi with fewer codes to tell apart.

A call that fails gives -1. A result's `errorCode` is 1001 for a failure, 1004 for a wrong argument
and 1011 for a timeout. The module `StreamManagerApi` has mxVision's own codes.
"""

from .._errors import Error, InvalidError, Timeout
from . import _api
from ._types import Code, MxDataInput, MxDataOutput, RoiBox, RoiBoxVector

__all__ = ["MxDataInput", "MxDataOutput", "RoiBox", "RoiBoxVector", "StreamManagerApi"]


class StreamManagerApi(_api.StreamManagerApi):
    """Runs mxVision's files, and those that `fovea import` made of them. Safe from any thread."""

    def _call_code(self, error: Error, usual: Code) -> int:
        return -1

    def _result_code(self, error: Error, on_timeout: Code) -> int:
        if isinstance(error, Timeout):
            return int(Code.TIMEOUT)
        return int(Code.INVALID_PARAMETER if isinstance(error, InvalidError) else Code.FAILURE)
