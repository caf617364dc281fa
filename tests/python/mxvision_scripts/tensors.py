"""PIPELINE OUT.npz IN.npy...: each input goes to its own appsrc, with no word of its type."""

import sys

import numpy as np

import MxpiDataType_pb2 as MxpiDataType
from StreamManagerApi import InProtobufVector, MxProtobufIn, StreamManagerApi, StringVector

manager = StreamManagerApi()
assert manager.InitManager() == 0
with open(sys.argv[1], "rb") as file:
    assert manager.CreateMultipleStreams(file.read()) == 0

for port, path in enumerate(sys.argv[3:]):
    array = np.load(path)
    packages = MxpiDataType.MxpiTensorPackageList()
    tensor = packages.tensorPackageVec.add().tensorVec.add()
    tensor.memType = 0
    tensor.tensorShape.extend(array.shape)
    tensor.dataStr = array.tobytes()
    tensor.tensorDataSize = array.nbytes
    message = MxProtobufIn()
    message.key = b"appsrc%d" % port
    message.type = b"MxTools.MxpiTensorPackageList"
    message.protobuf = packages.SerializeToString()
    messages = InProtobufVector()
    messages.push_back(message)
    assert manager.SendProtobuf(b"main", port, messages) == 0

keys = StringVector()
keys.push_back(b"tensorinfer0")
results = manager.GetProtobuf(b"main", 0, keys)
assert results.size() == 1 and results[0].errorCode == 0
packages = MxpiDataType.MxpiTensorPackageList()
packages.ParseFromString(results[0].messageBuf)
types = {0: "<f4", 1: "<f2", 3: "<i4", 9: "<i8"}
outputs = [
    np.frombuffer(tensor.dataStr, types[tensor.tensorDataType]).reshape(tensor.tensorShape)
    for tensor in packages.tensorPackageVec[0].tensorVec
]
np.savez(sys.argv[2], *outputs)
manager.DestroyAllStreams()
