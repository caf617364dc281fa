"""mxVision's protobuf messages. Fields and an enum's values are numbered in the order given."""

from typing import TYPE_CHECKING, Any

from fovea.mxvision._schema import define

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...


_HEADERS = "MxpiMetaHeader[] headerVec"

define(
    globals(),
    "MxpiDataType.proto",
    enums={
        "MxpiMemoryType": "MXPI_MEMORY_HOST MXPI_MEMORY_DEVICE MXPI_MEMORY_DVPP "
        "MXPI_MEMORY_HOST_MALLOC MXPI_MEMORY_HOST_NEW",
        "MxpiDataType": "MXPI_DATA_TYPE_UINT8 MXPI_DATA_TYPE_FLOAT32",
    },
    MxpiMetaHeader="string parentName, int32 memberId, string dataSource",
    MxpiFrame="MxpiFrameInfo frameInfo, MxpiVisionList visionList",
    MxpiFrameInfo="uint32 channelId frameId, bool isEos",
    MxpiTensorPackageList="MxpiTensorPackage[] tensorPackageVec",
    MxpiTensorPackage=f"{_HEADERS}, MxpiTensor[] tensorVec",
    MxpiTensor="uint64 tensorDataPtr, int32 tensorDataSize, uint32 deviceId, "
    "MxpiMemoryType memType, uint64 freeFunc, int32[] tensorShape, bytes dataStr, "
    "int32 tensorDataType",
    MxpiVisionList="MxpiVision[] visionVec",
    MxpiVision=f"{_HEADERS}, MxpiVisionInfo visionInfo, MxpiVisionData visionData",
    MxpiVisionInfo="uint32 format width height widthAligned heightAligned resizeType, "
    "float keepAspectRatioScaling, MxpiVisionPreProcess[] preprocessInfo",
    MxpiVisionPreProcess="uint32 widthSrc heightSrc cropLeft cropRight cropTop cropBottom "
    "pasteLeft pasteRight pasteTop pasteBottom interpolation, string elementName",
    MxpiVisionData="uint64 dataPtr, int32 dataSize, uint32 deviceId, MxpiMemoryType memType, "
    "uint64 freeFunc, bytes dataStr, MxpiDataType dataType, uint64 matPtr",
    MxpiObjectList="MxpiObject[] objectVec",
    MxpiObject=f"{_HEADERS}, float x0 y0 x1 y1, MxpiClass[] classVec, MxpiImageMask imageMask",
    MxpiClassList="MxpiClass[] classVec",
    MxpiClass=f"{_HEADERS}, int32 classId, string className, float confidence",
    MxpiImageMaskList="MxpiImageMask[] imageMaskVec",
    MxpiImageMask=f"{_HEADERS}, string[] className, int32[] shape, int32 dataType, bytes dataStr",
    MxpiAttributeList="MxpiAttribute[] attributeVec",
    MxpiAttribute=f"{_HEADERS}, int32 attrId, string attrName attrValue, float confidence",
    MxpiTrackLetList="MxpiTrackLet[] trackLetVec",
    MxpiTrackLet=f"{_HEADERS}, uint32 trackId age hits, int32 trackFlag",
    MxpiFeatureVectorList="MxpiFeatureVector[] featureVec",
    MxpiFeatureVector=f"{_HEADERS}, float[] featureValues",
    MxpiPoseList="MxpiPose[] poseVec",
    MxpiPose=f"{_HEADERS}, MxpiKeyPoint[] keyPointVec, float score",
    MxpiKeyPoint="float x y, int32 name, float score",
    MxpiKeyPointAndAngleList="MxpiKeyPointAndAngle[] keyPointAndAngleVec",
    MxpiKeyPointAndAngle=f"{_HEADERS}, float[] keyPointsVec, float angleYaw anglePitch angleRoll",
    MxpiTextObjectList="MxpiTextObject[] objectVec",
    MxpiTextObject=f"{_HEADERS}, float x0 y0 x1 y1 x2 y2 x3 y3 confidence, string text",
    MxpiTextsInfoList="MxpiTextsInfo[] textsInfoVec",
    MxpiTextsInfo=f"{_HEADERS}, string[] text",
    MxpiCustomDataList="MxpiCustomData[] dataVec",
    MxpiCustomData=f"{_HEADERS}, map map",
)
