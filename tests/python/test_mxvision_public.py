"""The calls of public scripts, made again on their own pipeline files with stand-in models.

The files are the first 14 of `random.Random(0).sample(pipelines, 20)`, in the order of sources.tsv,
less two beside which no script was found. Each row is what that script sends and reads.
"""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from onnx import helper

import MxpiDataType_pb2 as types
import StreamManagerApi as mx
from e2e.toy import save_model
from support import DATA, needs_data

SCORES, IDS = np.float32([[0.1, 0.7, 0.2]]), ("int32", [1, 50])
KERNELS = np.full((1, 7, 64, 64), -4, np.float32)
KERNELS[..., 8:40, 8:56] = 4


def floats(*shape):
    return ("float32", list(shape))


# By the file's number: how it sends, the model's inputs and output, and what it reads.
SCRIPTS = {
    "217": ("tensors", [IDS, ("int32", [1]), ("int32", [1])], SCORES, "mxpi_tensorinfer0"),
    "099": ("jpeg", [floats(1, 3, 227, 227)], SCORES, "MxpiClass"),
    "195": ("tensors", [floats(1, 3, 32, 16)], SCORES, "mxpi_tensorinfer0"),
    "108": ("tensors", [floats(1, 3, 320, 320)], SCORES, "mxpi_tensorinfer0"),
    "011": ("jpeg", [floats(1, 3, 704, 1216)], KERNELS, "MxpiTextObject"),
    "131": ("image", [floats(1, 3, 256, 192)], SCORES, "mxpi_modelinfer0"),
    "125": ("tensors", [IDS] * 3, SCORES, "mxpi_tensorinfer0"),
    "104": ("tensors", [floats(1, 1, 32, 32)], SCORES, "MxpiClass"),
    "201": ("jpeg", [floats(1, 3, 32, 32)], SCORES, "MxpiClass"),
    "213": ("jpeg", [floats(1, 3, 256, 256)], SCORES, "MxpiClass"),
    "078": ("jpeg", [floats(1, 3, 304, 304)], SCORES, "MxpiClass"),
    "123": ("flat", [floats(9, 9), floats(9, 5)], np.float16(SCORES), "mxpi_tensorinfer0"),
}


def stand_in(stream, inputs, output):
    """Under their files' names, which is enough for them to be found."""
    for props in (element.get("props", {}) for element in stream.values()):
        for key, text in (("postProcessConfigPath", "TOP_K=1"), ("labelPath", "a\nb\nc\n")):
            if key in props:
                Path(Path(props[key]).name).write_text(text)
        if "modelPath" in props:
            path = Path(Path(props["modelPath"]).stem + ".onnx")
            nodes = [helper.make_node("Identity", ["value"], ["y"])]
            declared = {f"x{port}": kind for port, kind in enumerate(inputs)}
            save_model(path, nodes, declared, {"y": (output.dtype, output.shape)}, value=output)


def message(how, dtype, shape):
    data = np.ones(shape, dtype).tobytes()
    if how == "image":
        info = {"format": 1, "width": shape[3], "height": shape[2]}
        return types.MxpiVisionList(
            visionVec=[{"visionInfo": info, "visionData": {"dataStr": data}}]
        )
    tensor = {"dataStr": data, "tensorShape": [1, np.prod(shape)] if how == "flat" else shape}
    return types.MxpiTensorPackageList(tensorPackageVec=[{"tensorVec": [tensor]}])


@needs_data
@pytest.mark.parametrize("number", SCRIPTS)
def test_a_public_scripts_calls(number):
    how, inputs, output, wanted = SCRIPTS[number]
    [path] = DATA.glob(f"mxvision/pipelines/{number}-*")
    [(name, stream)] = json.loads(path.read_bytes()).items()
    assert "rtsp" not in path.read_text(), "other people's cameras are never opened"
    stand_in(stream, inputs, output)
    api, name = mx.StreamManagerApi(), name.encode()
    assert api.InitManager() == api.CreateMultipleStreams(path.read_bytes()) == 0
    for port, (dtype, shape) in enumerate(inputs):
        if how == "jpeg":
            picture = cv2.imencode(".jpg", np.zeros((48, 64, 3), np.uint8))[1]
            assert api.SendData(name, port, mx.MxDataInput(picture.tobytes())) == 0
            continue
        sent = message(how, dtype, shape)
        kind, data = sent.DESCRIPTOR.full_name.encode(), sent.SerializeToString()
        assert api.SendProtobuf(name, port, [mx.MxProtobufIn(b"appsrc%d" % port, kind, data)]) == 0
    if wanted.startswith("Mxpi"):
        [record] = json.loads(api.GetResult(name, 0).data)[wanted]
        assert record["className"] == "b" if wanted == "MxpiClass" else record["x2"] == 55
    else:
        [found] = api.GetProtobuf(name, 0, [wanted.encode()])
        [package] = types.MxpiTensorPackageList.FromString(found.messageBuf).tensorPackageVec
        assert package.tensorVec[0].dataStr == output.tobytes()
    api.DestroyAllStreams()
