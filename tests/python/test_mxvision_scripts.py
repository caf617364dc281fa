"""mxVision's own modules: whole scripts against ONNX Runtime, and then the calls one by one."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper

import MxpiDataType_pb2 as types
import MxpiOSDType_pb2
import StreamManagerApi as mx
from dialect import chain, color_model, element, levels, library, mirror_model, write, write_aipp
from e2e.toy import patch_finder, patches, save_model
from support import DATA, needs_data

SCRIPTS = Path(__file__).parent / "mxvision_scripts"
RNG = np.random.default_rng(1)
PIXELS = RNG.integers(0, 256, (8, 12, 3), np.uint8)
OPENCV = ("imagedecoder", {"handleMethod": "opencv"})
DETECT = [("tensorinfer", {"modelPath": "patches.om"})]
DETECT += [("objectpostprocessor", library("yolov3postprocess"))]


def infer(name="net"):
    return ("tensorinfer", {"modelPath": f"{name}.om"})


def with_ports(stream, count):
    return stream | {f"appsrc{n}": element("appsrc", f"tensorinfer0:{n}") for n in range(1, count)}


def run_script(name, stream, *arrays):
    script = SCRIPTS / name
    assert "fovea" not in script.read_text().lower()
    for number, array in enumerate(arrays):
        np.save(f"{number}.npy", array)
    inputs = [f"{number}.npy" for number in range(len(arrays))]
    command = [sys.executable, script, write(Path(), stream), "out.npz", *inputs]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return list(np.load("out.npz").values())


def own_outputs(model, *arrays):
    session = onnxruntime.InferenceSession(model)
    return session.run(
        None, {it.name: a for it, a in zip(session.get_inputs(), arrays, strict=True)}
    )


def test_a_script_of_tensors(tmp_path):
    nodes = [
        helper.make_node("Gather", ["table", "ids"], ["rows"]),
        helper.make_node("Mul", ["rows", "gain"], ["product"]),
        helper.make_node("Cast", ["product"], ["half"], to=TensorProto.FLOAT16),
    ]
    inputs = {"ids": ("int32", ["batch", "length"]), "gain": [1]}
    outputs = {"product": ["batch", "length", 4], "half": ("float16", ["batch", "length", 4])}
    table = RNG.random((9, 4), np.float32)
    model = save_model(tmp_path / "net.onnx", nodes, inputs, outputs, table=table)
    arrays = np.int32([[3, 1, 8]]), np.float32([0.3])
    found = run_script("tensors.py", with_ports(chain("appsrc", infer(), "appsink"), 2), *arrays)
    for ours, theirs in zip(found, own_outputs(model, *arrays), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


@needs_data
def test_a_script_of_tensors_on_real_weights():
    model = DATA / "models/picodet_xs_320_lcnet_postprocessed.onnx"
    photo = cv2.imread(str(min(DATA.glob("coco/images/*"))))
    pixels = (cv2.resize(photo, (320, 320))[..., ::-1] / 255 - 0.45) / 0.225
    arrays = np.float32(pixels.transpose(2, 0, 1)[None]), np.float32([[1, 1]])
    stream = with_ports(chain("appsrc", infer(model.with_suffix("")), "appsink"), 2)
    found, expected = run_script("tensors.py", stream, *arrays), own_outputs(model, *arrays)
    assert expected[0][:, 1].max() > 0.4
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-3, strict=True)


def yolox_objects(rows, side, strides, scale):
    grids = [(x, y, s) for s in strides for y in range(side // s) for x in range(side // s)]
    cells, sizes = np.hsplit(np.float32(grids), [2])
    centers, sides = (rows[:, :2] + cells) * sizes, np.exp(rows[:, 2:4]) * sizes
    scores = rows[:, 4:5] * rows[:, 5:]
    at, classes = np.nonzero(scores > 0.3)
    boxes, scores = np.c_[centers - sides / 2, sides][at], scores[at, classes]
    kept = cv2.dnn.NMSBoxesBatched(boxes, scores, classes, 0, 0.45)
    corners = np.c_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:]].clip(0, side) * np.tile(scale, 2)
    return np.c_[corners, scores, classes][kept]


def check_objects_script(model, side, strides, image, *steps):
    """The image is the model's size or twice as wide, so that any resize gives the same pixels."""
    write_aipp(Path("net.aippconfig"))
    reader = library("YoloxPostProcess", STRIDES=",".join(map(str, strides)))
    stream = chain("appsrc", *steps, infer(), ("objectpostprocessor", reader), "appsink")
    wide = image.repeat(1 + len(steps), axis=1)
    tensor, objects = run_script("objects.py", stream, wide)
    [expected] = own_outputs(model, np.float32(image.transpose(2, 0, 1)[None]))
    np.testing.assert_allclose(tensor, expected, atol=1e-3)
    assert len(objects) > 1
    reference = yolox_objects(expected[0], side, strides, [1 + len(steps), 1])
    np.testing.assert_allclose(objects, reference, atol=0.02)


def test_a_script_of_a_decoded_image_and_objects(tmp_path):
    nodes = [
        helper.make_node("Conv", ["x", "weights"], ["cells"], strides=[16, 16]),
        helper.make_node("Sigmoid", ["cells"], ["scores"]),
        helper.make_node("Reshape", ["scores", "shape"], ["columns"]),
        helper.make_node("Transpose", ["columns"], ["y"], perm=[0, 2, 1]),
    ]
    rng = np.random.default_rng(2)
    constants = dict(weights=np.float32(rng.normal(0, 3e-4, (7, 3, 16, 16))), shape=[1, 7, 16])
    shapes = {"x": [1, 3, 64, 64]}, {"y": [1, 16, 7]}
    model = save_model(tmp_path / "net.onnx", nodes, *shapes, **constants)
    check_objects_script(model, 64, [16], rng.integers(0, 256, (64, 64, 3), np.uint8))


@needs_data
def test_a_script_of_a_decoded_image_and_objects_on_real_weights():
    model = shutil.copy(DATA / "models/yolox_nano.onnx", "net.onnx")
    photo = cv2.resize(cv2.imread(str(min(DATA.glob("coco/images/*")))), (416, 416))
    check_objects_script(model, 416, [8, 16, 32], photo, ("imageresize", {"cvProcessor": "opencv"}))


@pytest.fixture
def start(tmp_path):
    api = mx.StreamManagerApi()

    def start(stream):
        assert api.CreateMultipleStreams(write(tmp_path, stream).read_bytes()) == 0
        return api

    yield start
    api.DestroyAllStreams()


def send(api, message, port=0):
    sent = mx.MxProtobufIn(
        b"key", message.DESCRIPTOR.full_name.encode(), message.SerializeToString()
    )
    return api.SendProtobuf(b"main", port, [sent])


def get(api, **kinds):
    """The messages under those keys, which must all be there."""
    found = api.GetProtobuf(b"main", 0, mx.StringVector(key.encode() for key in kinds))
    assert [(it.errorCode, it.messageName.decode()) for it in found] == [(0, key) for key in kinds]
    pairs = zip(kinds.values(), found, strict=True)
    return [getattr(types, f"Mxpi{kind}").FromString(it.messageBuf) for kind, it in pairs]


def output_of(api):
    tensor = get(api, tensorinfer0="TensorPackageList")[0].tensorPackageVec[0].tensorVec[0]
    return np.frombuffer(tensor.dataStr, np.float32).reshape(tensor.tensorShape)


def tensors(array, shape):
    tensor = {"dataStr": array.tobytes(), "tensorShape": shape}
    return types.MxpiTensorPackageList(tensorPackageVec=[{"tensorVec": [tensor]}])


def vision(array, **info):
    return types.MxpiVisionList(
        visionVec=[{"visionInfo": info, "visionData": {"dataStr": array.tobytes()}}]
    )


def png(image):
    return mx.MxDataInput(cv2.imencode(".png", image)[1].tobytes())


def test_bytes_are_the_models_input_however_they_come(start, tmp_path, caplog):
    mirror_model(tmp_path / "net.onnx", 12, 8)
    api = start(chain("appsrc", infer(), "appsink"))
    values = np.float32(PIXELS.transpose(2, 0, 1)[None])
    assert api.GetProtobuf(b"main", 0, [b"tensorinfer0"]).empty()
    for message in (
        tensors(values, [1, 288]),
        tensors(np.float16(values), values.shape),
        vision(values, format=1, width=12, height=8),
    ):
        assert send(api, message) == 0
        np.testing.assert_array_equal(output_of(api), values)
    assert api.SendData(b"main", 0, mx.MxDataInput(values.tobytes())) == 0
    np.testing.assert_array_equal(output_of(api), values)

    assert send(api, tensors(np.uint8(values), values.shape)) == 0
    [failed] = api.GetProtobuf(b"main", 0, [b"tensorinfer0"])
    assert failed.errorCode == 1001 and "must be float32 [1, 3, 8, 12]" in caplog.text
    assert "seem to be pixels" in caplog.text


@pytest.mark.parametrize("batch", [3, "batch"])
def test_each_package_is_a_member_of_a_batch(start, tmp_path, batch):
    shape = ("int32", [batch, 2])
    save_model(
        tmp_path / "net.onnx", [helper.make_node("Neg", ["x"], ["y"])], {"x": shape}, {"y": shape}
    )
    api = start(chain("appsrc", infer(), "appsink"))
    for count in (1, 2, 3):
        rows, sent = (
            np.arange(2 * count, dtype=np.int32).reshape(-1, 2),
            types.MxpiTensorPackageList(),
        )
        for row in rows:
            sent.MergeFrom(tensors(row, [1, 2]))
        assert send(api, sent) == 0
        packages = get(api, tensorinfer0="TensorPackageList")[0].tensorPackageVec
        found = [(it.tensorVec[0].tensorShape, it.tensorVec[0].dataStr) for it in packages]
        assert found == [([1, 2], (-row).tobytes()) for row in rows]


def test_only_some_messages_are_kept_for_a_script_that_has_asked_for_none(start, tmp_path, caplog):
    color_model(tmp_path / "net.onnx", 2)
    api = start(chain("appsrc", infer(), "appsink"))
    sent = mx.MxDataInput(bytes(48))
    for _ in range(257):
        assert api.SendData(b"main", 0, sent) == 0
    while api._streams["main"]._in_flight:
        time.sleep(0.001)
    codes = [api.GetProtobuf(b"main", 0, [b"tensorinfer0"])[0].errorCode for _ in range(257)]
    assert codes == [0] * 256 + [1001] and "ask sooner" in caplog.text


def test_pixels_sent_straight_to_a_model_go_through_its_aipp_file(start, tmp_path):
    shape = [1, 3, 8, 12]
    nodes = [helper.make_node("Mul", ["x", "k"], ["y"])]
    save_model(tmp_path / "net.onnx", nodes, {"x": shape, "k": [1]}, {"y": shape})
    write_aipp(tmp_path / "net.cfg", rbuv_swap_switch="true", **levels([1, 2, 3], [2, 4, 8]))
    api = start(with_ports(chain("appsrc", infer(), "appsink"), 2))
    padded = np.pad(PIXELS, [(0, 2), (0, 4), (0, 0)])
    for message in (
        tensors(PIXELS, [1, 8, 12, 3]),
        tensors(PIXELS, []),
        vision(padded, width=12, height=8, widthAligned=16, heightAligned=10),
    ):
        assert send(api, message) == send(api, tensors(np.float32([3]), [1]), 1) == 0
        expected = 3 * (PIXELS[..., ::-1] - [1, 2, 3]) / [2, 4, 8]
        np.testing.assert_allclose(output_of(api)[0].transpose(1, 2, 0), expected, atol=1e-4)
    assert send(api, vision(PIXELS[1:], width=12, height=8)) == 1001


def test_nv12_in_a_buffer(start, tmp_path):
    color_model(tmp_path / "net.onnx")
    write_aipp(tmp_path / "net.aipp", "rgb")
    api = start(chain("appsrc", "imageresize", infer(), "appsink"))
    luma, red, blue = cv2.cvtColor(np.uint8([[[40, 120, 200]]]), cv2.COLOR_BGR2YCrCb)[0, 0]
    info = types.MxpiVisionInfo(format=1, width=6, height=4, widthAligned=16, heightAligned=4)
    sent = mx.MxBufferInput(bytes([luma] * 64 + [blue, red] * 16), b"", info.SerializeToString())
    assert api.SendData(b"main", b"appsrc0", mx.MetadataInputVector(), sent) == 0
    np.testing.assert_allclose(output_of(api), [[200, 120, 40]], atol=2)


@pytest.mark.parametrize("decoder", ["imagedecoder", OPENCV])
def test_images_come_back_in_the_decoders_format(start, tmp_path, decoder):
    mirror_model(tmp_path / "net.onnx", 32, 32)
    fit = {"resizeType": "Resizer_KeepAspectRatio_Fit", "RGBValue": "90,0,0"}
    api = start(chain("appsrc", decoder, ("imageresize", fit), infer(), "appsink"))
    picture = patches(64, 32, green=(8, 4, 24, 20))
    assert api.SendData(b"main", 0, png(picture)) == 0
    small = np.vstack([cv2.resize(picture, (32, 16)), np.full((16, 32, 3), [0, 0, 90], np.uint8)])
    found = get(api, imagedecoder0="VisionList", imageresize0="VisionList")
    for images, expected in zip(found, (picture, small), strict=True):
        [image] = images.visionVec
        info, data = image.visionInfo, np.frombuffer(image.visionData.dataStr, np.uint8)
        assert info.format == (13 if decoder is OPENCV else 1)
        if info.format == 1:
            data = cv2.cvtColor(data.reshape(-1, info.widthAligned), cv2.COLOR_YUV2BGR_NV12)
        np.testing.assert_allclose(data.reshape(info.height, info.width, 3), expected, atol=2)


def test_each_element_of_a_cascade_has_its_own_message(start, tmp_path, caplog):
    patch_finder(tmp_path, side=64)
    color_model(tmp_path / "colors.onnx")
    steps = [("distributor", {"classIds": "1|2"}), "imagecrop", "imageresize", infer("colors")]
    steps.append(("classpostprocessor", library("resnet50postprocess")))
    api = start(chain("appsrc", OPENCV, *DETECT, *steps, "appsink"))
    scene = patches(64, 64, red=(0, 0, 8, 8), green=(8, 8, 24, 24), blue=(32, 32, 64, 64))
    assert api.SendData(b"main", 0, png(scene)) == 0
    kinds = dict(objectpostprocessor0="ObjectList", distributor0_0="ObjectList")
    kinds |= dict(tensorinfer1="TensorPackageList", classpostprocessor0="ClassList")
    every, routed, packages, classes, frame = get(api, **kinds, ReservedFrameInfo="FrameInfo")
    assert [found.classVec[0].className for found in every.objectVec] == ["red", "green", "blue"]
    assert [found.x1 for found in routed.objectVec] == [24, 64] and frame.frameId == 0
    means = [np.frombuffer(it.tensorVec[0].dataStr, np.float32) for it in packages.tensorPackageVec]
    np.testing.assert_array_equal(means, [[0, 255, 0], [255, 0, 0]])
    assert [(it.headerVec[0].memberId, it.classId) for it in classes.classVec] == [(0, 1), (1, 0)]

    assert api.SendData(b"main", 0, png(patches(64, 64))) == 0
    assert api.GetProtobuf(b"main", 0, [b"objectpostprocessor0", b"slip"]).size() == 0
    assert "nothing has the key 'slip'" in caplog.text


def test_results_are_not_given_in_the_wrong_pixels(start, tmp_path, caplog):
    patch_finder(tmp_path, side=64)
    api = start(chain("appsrc", "imageresize", *DETECT, "appsink"))
    for width, code in ((12, 0), (24, 1001)):
        steps = [{"widthSrc": width, "heightSrc": 8}]
        assert send(api, vision(PIXELS, width=12, height=8, preprocessInfo=steps)) == code
    assert "preprocessInfo" in caplog.text


def test_a_letterboxed_tensors_boxes_are_in_the_size_that_its_message_gives(start, caplog):
    rows = np.zeros((1, 4, 6), np.float32)
    rows[0, 0] = [0.5, 0.5, 0, 0, 1, 1]  # the first cell, whole
    nodes, shapes = [helper.make_node("Identity", ["rows"], ["y"])], {"x": [1, 3, 16, 16]}
    save_model(Path("net.onnx"), nodes, shapes, {"y": [1, 4, 6]}, rows=rows)
    steps = ["appsrc", infer(), ("objectpostprocessor", library("YoloxPostProcess", STRIDES=8))]
    api, tensor = start(chain(*steps, "appsink")), np.zeros((3, 16, 16), np.float32)
    for width, height, side in ((16, 16, 8), (64, 48, 32), (6, 8, 4)):
        sent = vision(tensor, width=width, height=height)
        assert send(api, sent) == send(api, sent) == 0
        [found] = get(api, objectpostprocessor0="ObjectList")[0].objectVec
        assert (found.x1, found.y1) == api.GetResult(b"main", 0).objects[0].box[2:] == (side, side)
    api.DestroyAllStreams()
    assert send(start(chain(*steps, "dataserialize", "appsink")), sent) == 1001
    assert "not in its visionInfo's 6x8" in caplog.text


def test_a_cameras_tracks(start, tmp_path):
    patch_finder(tmp_path, side=64)
    writer = cv2.VideoWriter("in.mp4", cv2.VideoWriter_fourcc(*"mp4v"), 25, (64, 64))
    for _ in range(3):
        writer.write(patches(64, 64, red=(16, 16, 48, 48)))
    writer.release()
    camera = ("rtspsrc", {"rtspUrl": "in.mp4", "channelId": 4})
    keys = ("dataserialize", {"outputDataKeys": "motsimplesort0"})
    api = start(chain(camera, "videodecoder", *DETECT, "motsimplesort", keys, "appsink"))
    keys = [b"ReservedFrameInfo", b"motsimplesort0"]
    *_, last = (api.GetResult(b"main", b"appsink0", keys, 60_000) for _ in range(3))
    frame, tracks = (item.serializedMetadata for item in last.metadataVec)
    assert types.MxpiFrameInfo.FromString(frame) == types.MxpiFrameInfo(channelId=4, frameId=2)
    [track] = types.MxpiTrackLetList.FromString(tracks).trackLetVec
    [written] = json.loads(last.bufferOutput.data)["MxpiTrackLet"]
    assert written == {name: getattr(track, name) for name in written} and track.hits == 2
    assert track.headerVec[0].dataSource == "objectpostprocessor0"
    assert api.GetProtobuf(b"main", 0, keys)[0].errorCode == 1001, "the video has ended"


def test_mxvisions_codes(start, tmp_path):
    color_model(tmp_path / "net.onnx")
    stream = with_ports(chain("appsrc", infer(), "appsink"), 2)
    api, sent = start(stream), mx.MxDataInput(b"1234")
    assert api.CreateMultipleStreams(write(tmp_path, stream).read_bytes()) == 6001
    assert api.CreateMultipleStreams(b"{") == 6005
    assert api.SendData(b"other", 0, sent) == api.StopStream(b"other") == 6002
    assert api.SendData(b"main", 2, sent) == api.SendData(b"main", b"appsrc2", sent) == 6006
    assert api.SendDataWithUniqueId(b"other", 0, sent) == -1
    assert send(api, MxpiOSDType_pb2.MxpiOsdInstancesList()) == 1001
    assert send(api, types.MxpiVisionList()) == 1001
    assert (
        api.SendProtobuf(b"main", 0, [mx.MxProtobufIn(b"", b"MxTools.MxpiVisionList", b"\xff")])
        == 1001
    )
    assert api.GetResult(b"main", 0, 1).errorCode == 1002
    assert api.GetResult(b"main", b"appsink0", mx.StringVector(), 1).errorCode == 1001
    assert api.GetResult(b"main", b"tensorinfer0", mx.StringVector()).errorCode == 6011
    unique_id = api.SendDataWithUniqueId(b"main", 0, sent)
    assert api.GetResultWithUniqueId(b"main", unique_id, 1).errorCode == 6010


def test_a_vector_holds_copies():
    box, boxes = mx.RoiBox(), mx.RoiBoxVector()
    for box.x1 in (1, 2):
        boxes.push_back(box)
    assert (boxes.size(), boxes.front().x1, boxes.back().x1) == (2, 1, 2)


def test_messages_have_mxvisions_field_numbers():
    """The bytes are protobuf's wire format, by hand: a field's number times 8, plus its kind."""
    tensor = types.MxpiTensor(memType=2, tensorShape=[3], dataStr=b"x", tensorDataType=9)
    assert tensor.SerializeToString() == bytes([32, 2, 50, 1, 3, 58, 1, 120, 64, 9])
    found = types.MxpiObject(y1=2, classVec=[{"className": "a"}])
    assert found.SerializeToString() == bytes([45, 0, 0, 0, 64, 50, 3, 26, 1, 97])
    custom = types.MxpiCustomData(map={"a": "b"})
    assert custom.SerializeToString() == bytes([18, 6, 10, 1, 97, 18, 1, 98])
    assert types.MXPI_MEMORY_DVPP == 2
