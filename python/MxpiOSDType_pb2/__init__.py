"""mxVision's messages of drawing instructions. A script can make them, but no stream takes them."""

import MxpiDataType_pb2
from fovea.mxvision._schema import define

_HEADERS = "MxpiMetaHeader[] headerVec"

define(
    globals(),
    "MxpiOSDType.proto",
    needs=MxpiDataType_pb2.DESCRIPTOR.name,
    MxpiOsdInstancesList="MxpiOsdInstances[] osdInstancesVec",
    MxpiOsdInstances=f"{_HEADERS}, MxpiOsdText[] osdTextVec, MxpiOsdLine[] osdLineVec, "
    "MxpiOsdRect[] osdRectVec, MxpiOsdCircle[] osdCircleVec",
    MxpiOsdText=f"{_HEADERS}, string text, int32 x0 y0 fontFace, double fontScale, "
    "bool bottomLeftOrigin, MxpiOsdParams osdParams, bool fixedArea",
    MxpiOsdLine=f"{_HEADERS}, int32 x0 y0 x1 y1, MxpiOsdParams osdParams",
    MxpiOsdRect=f"{_HEADERS}, int32 x0 y0 x1 y1, MxpiOsdParams osdParams, bool fixedArea",
    MxpiOsdCircle=f"{_HEADERS}, int32 x0 y0 radius, MxpiOsdParams osdParams",
    MxpiOsdParams="uint32 scalorB scalorG scalorR, int32 thickness lineType shift",
)
