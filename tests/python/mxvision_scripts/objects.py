"""PIPELINE OUT.npz BGR.npy: a decoded image goes in; tensors and objects come out."""

# ruff: noqa: F403, F405
import sys

import numpy as np

import MxpiDataType_pb2 as MxpiDataType
from StreamManagerApi import *


class Detector:
    def __init__(self, path):
        self.manager = StreamManagerApi()
        assert self.manager.InitManager() == 0
        assert self.manager.CreateMultipleStreamsFromFile(path.encode()) == 0

    def __del__(self):
        self.manager.DestroyAllStreams()

    def __call__(self, pixels):
        images = MxpiDataType.MxpiVisionList()
        image = images.visionVec.add()
        image.visionInfo.format = 1  # NV12's, as scripts have it for anything
        image.visionInfo.height = image.visionInfo.heightAligned = pixels.shape[0]
        image.visionInfo.width = image.visionInfo.widthAligned = pixels.shape[1]
        image.visionData.dataStr = pixels.tobytes()
        metadata = MxMetadataInput()
        metadata.dataSource = b"appsrc0"
        metadata.dataType = b"MxTools.MxpiVisionList"
        metadata.serializedMetadata = images.SerializeToString()
        sent = MetadataInputVector()
        sent.push_back(metadata)
        assert self.manager.SendData(b"main", b"appsrc0", sent, MxBufferInput()) == 0

        keys = StringVector([b"tensorinfer0", b"objectpostprocessor0"])
        result = self.manager.GetResult(b"main", b"appsink0", keys)
        assert result.errorCode == 0, result.errorMsg.decode()
        return [
            getattr(MxpiDataType, item.dataType.decode()).FromString(item.serializedMetadata)
            for item in result.metadataVec
        ]


detector = Detector(sys.argv[1])
tensors, objects = detector(np.load(sys.argv[3]))
tensor = tensors.tensorPackageVec[0].tensorVec[0]
rows = [
    (it.x0, it.y0, it.x1, it.y1, it.classVec[0].confidence, it.classVec[0].classId)
    for it in objects.objectVec
]
np.savez(sys.argv[2], np.frombuffer(tensor.dataStr, "<f4").reshape(tensor.tensorShape), rows)
