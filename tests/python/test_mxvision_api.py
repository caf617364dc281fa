"""fovea.mxvision, on mxVision's files and on their imports; and the manual's examples."""

import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import pytest
from onnx import helper

import fovea
from dialect import chain, color_model, element, levels, library, write, write_aipp
from e2e import command
from e2e.toy import patch_finder, patches, save_model
from fovea.mxvision import MxDataInput, RoiBox, RoiBoxVector, StreamManagerApi
from support import BUILD, DATA, ROOT, needs_data

PATIENCE = 60_000
OPENCV = ("imagedecoder", {"handleMethod": "opencv"})


@pytest.fixture(params=["original", "imported"])
def start(request, tmp_path):
    api = StreamManagerApi()

    def start(stream):
        path = write(tmp_path, stream)
        assert api.InitManager() == 0
        if request.param == "original":
            assert api.CreateMultipleStreams(path.read_bytes()) == 0
        else:
            path.write_text(command.fovea("import", path).out)
            assert api.CreateMultipleStreamsFromFile(bytes(path)) == 0
        return api

    yield start
    assert api.DestroyAllStreams() == 0


def result(api, sink=0):
    output = api.GetResult(b"main", sink, PATIENCE)
    assert output.errorCode == 0, output.data
    return output


def ask(api, data):
    assert api.SendData(b"main", 0, MxDataInput(data)) == 0
    return result(api)


def png(**boxes):
    return cv2.imencode(".png", patches(64, 64, **boxes))[1].tobytes()


def infer(name, **props):
    return ("tensorinfer", {"modelPath": f"{name}.om", **props})


def serialize(*keys):
    return ("dataserialize", {"outputDataKeys": ",".join(keys)})


def detector(folder):
    patch_finder(folder, side=64)
    reader = ("objectpostprocessor", library("yolov3postprocess"))
    return ["appsrc", OPENCV, infer("patches"), reader]


def left_of(output):
    return json.loads(output.data)["MxpiObject"][0]["x0"]


def test_results_by_order_and_by_id(start, tmp_path):
    api = start(chain(*detector(tmp_path), serialize("objectpostprocessor0"), "appsink"))
    for left in range(50):  # more than the queues at both ends hold
        assert api.SendData(b"main", 0, MxDataInput(png(red=(left, 0, 60, 60)))) == 0
    assert [left_of(result(api)) for _ in range(50)] == list(range(50))
    assert ask(api, png()).data == b"{}"

    def by_id(left):
        unique_id = api.SendDataWithUniqueId(b"main", 0, MxDataInput(png(red=(left, 0, 60, 60))))
        return left_of(api.GetResultWithUniqueId(b"main", unique_id, PATIENCE))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(by_id, range(12))) == list(range(12))
    assert api.SendData(b"main", b"appsrc0", b"no picture") == 0
    assert api.GetResult(b"main", 0, PATIENCE).errorCode == 1001
    assert api.GetResult(b"main", 0, 1).errorCode == 1011
    assert api.GetResult(b"other", 0).errorCode == api.GetResult(b"main", 1).errorCode == 1004
    assert api.GetResultWithUniqueId(b"main", 0, 1).errorCode == 1004
    assert api.SendData(b"main", 1, b"") == api.SendDataWithUniqueId(b"other", 0, b"") == -1


def test_tensors_from_several_sources_give_onnx_runtimes_own_output(start, tmp_path):
    nodes = [helper.make_node("MatMul", ["a", "b"], ["c"]), helper.make_node("Tanh", ["c"], ["d"])]
    shapes = {"a": [2, 3], "b": [3, 4]}
    model = save_model(tmp_path / "net.onnx", nodes, shapes, {"c": [2, 4], "d": [2, 4]})
    stream = chain(
        infer("net", dataSource="appsrc2,appsrc10"), serialize("tensorinfer0"), "appsink"
    )
    stream["appsrc2"] = element("appsrc", "tensorinfer0:0", blocksize=409600)
    stream["appsrc10"] = element("appsrc", "tensorinfer0:1")
    api = start(stream)
    rng = np.random.default_rng(1)
    inputs = {name: rng.random(shape, np.float32) for name, shape in shapes.items()}
    assert api.SendData(b"main", 0, inputs["b"]) == 0  # appsrc10 sorts first
    assert b"nothing has been sent to appsrc2" in api.GetResult(b"main", 0, 1).data
    assert api.SendData(b"main", 1, MxDataInput(inputs["a"])) == 0
    output = result(api)
    expected = onnxruntime.InferenceSession(model).run(None, inputs)
    np.testing.assert_allclose(output.tensors, expected, rtol=1e-6)
    [package] = json.loads(output.data)["MxpiTensorPackage"]
    assert [(t["tensorShape"], t["tensorDataSize"]) for t in package["tensorVec"]] == [
        ([2, 4], 32)
    ] * 2

    with fovea.Manager() as manager:
        manager.load(tmp_path / "mx.pipeline")
        manager.start()
        manager.send("main", {"appsrc10": inputs["b"], "appsrc2": inputs["a"]})
        by_name = manager.receive("main", 60).inferences[-1].tensors
    np.testing.assert_array_equal(by_name["d"], output.tensors[1])


def test_a_picture_and_a_tensor_feed_one_model_and_that_another(start, tmp_path):
    shape = [1, 3, 64, 64]
    scale = [helper.make_node("Mul", ["x", "k"], ["y"])]
    save_model(tmp_path / "net.onnx", scale, {"x": shape, "k": [1]}, {"y": shape})
    color_model(tmp_path / "colors.onnx", 64)
    stream = chain("appsrc", OPENCV, infer("net"), infer("colors"), "appsink")
    api = start(stream | {"appsrc1": element("appsrc", "tensorinfer0:1")})
    assert api.SendData(b"main", 1, np.float32([2])) == 0
    np.testing.assert_array_equal(ask(api, png(red=(0, 0, 32, 64))).tensors, [[[0, 0, 255]]])


@pytest.mark.parametrize("key", ["ExternalObjects", "appsrc1"])
def test_the_application_chooses_the_crop(start, tmp_path, key):
    color_model(tmp_path / "colors.onnx")
    stream = chain("appsrc", OPENCV, ("imagecrop", {"dataSource": key}), infer("colors"), "appsink")
    if key == "appsrc1":
        stream["imagedecoder0"]["next"] = "imagecrop0:1"
        stream["appsrc1"] = element("appsrc", "imagecrop0:0")
    api, boxes = start(stream), RoiBoxVector()
    boxes.push_back(RoiBox(8, 16, 24, 40))
    picture = MxDataInput(png(green=(8, 16, 24, 40)))
    if key == "appsrc1":
        assert api.SendData(b"main", 1, MxDataInput(roiBoxs=boxes)) == 0
    else:
        picture.roiBoxs = boxes
    assert api.SendData(b"main", 0, picture) == 0
    np.testing.assert_array_equal(result(api).tensors, [[[0, 255, 0]]])


def test_each_appsink_has_its_own_results(start, tmp_path):
    stream = chain(*detector(tmp_path), "tee", serialize("objectpostprocessor0"), "appsink")
    stream["tee0"]["next"] = ["dataserialize0", "shrink"]
    size = {"resizeWidth": 32, "resizeHeight": 16, "dataSource": "imagedecoder0"}
    stream["shrink"] = element("imageresize", "jpeg", **size)
    stream |= {"jpeg": element("imageencoder", "appsink1"), "appsink1": element("appsink")}
    api = start(stream)
    assert left_of(ask(api, png(green=(8, 0, 64, 64)))) == 8
    picture = cv2.imdecode(np.frombuffer(result(api, 1).data, np.uint8), cv2.IMREAD_COLOR)
    assert picture.shape == (16, 32, 3) and picture[8, 20].tolist() == pytest.approx(
        [0, 255, 0], abs=4
    )


def test_a_model_that_does_not_open_fails_the_creation(tmp_path, caplog):
    (tmp_path / "net.onnx").write_text("no model")
    path = write(tmp_path, chain("appsrc", infer("net"), "appsink"))
    api = StreamManagerApi()
    assert api.CreateMultipleStreamsFromFile(path) == -1 and "net.onnx" in caplog.text
    color_model(tmp_path / "net.onnx")
    assert api.CreateMultipleStreamsFromFile(path) == 0 == api.StopStream(b"main")


def example(language, folder):
    """The manual's, with the files that it reads."""
    stream = chain(*detector(folder), serialize("objectpostprocessor0"), "appsink")
    text = json.dumps({"door": stream}).replace("objectpostprocessor0", "mxpi_objectpostprocessor0")
    Path("door.pipeline").write_text(text)
    Path("photo.jpg").write_bytes(png(blue=(8, 8, 40, 40)))
    [code] = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/mxvision.md").read_text(), re.S)
    return code


def test_the_manuals_script(tmp_path, capsys):
    exec(example("python", tmp_path), {})
    assert 'className: "blue"' in capsys.readouterr().out


@pytest.mark.skipif(BUILD.name == "sanitize", reason="the program would need the sanitizers too")
def test_the_manuals_cpp_program(tmp_path):
    Path("door.cpp").write_text(example("cpp", tmp_path))
    flags = [f"-I{BUILD}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lfovea"]
    subprocess.run(
        ["c++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "door.cpp", *flags], check=True
    )
    done = subprocess.run(["./a.out"], capture_output=True, check=True, timeout=60)
    assert json.loads(done.stdout)["MxpiObject"][0]["classVec"][0]["className"] == "blue"


def real_detector(folder):
    shutil.copy(DATA / "models/yolox_nano.onnx", folder)
    write_aipp(folder / "yolox_nano.aippconfig", "bgr", src_image_size_w=416, src_image_size_h=416)
    fit = {"resizeType": "Resizer_KeepAspectRatio_Fit", "RGBValue": "114,114,114"}
    reader = ("objectpostprocessor", library("YoloxPostProcess", CLASS_NUM=80))
    return ["appsrc", "imagedecoder", ("imageresize", fit), infer("yolox_nano"), reader]


def real_classifier(folder):
    shutil.copy(DATA / "models/mobilenet_v2_quant.onnx", folder)
    imagenet = levels([123.675, 116.28, 103.53], [58.395, 57.12, 57.375])
    write_aipp(folder / "mobilenet_v2_quant.aippconfig", "rgb", **imagenet)
    (folder / "imagenet.names").write_text(
        "# " + (DATA / "models/mobilenet_v2_quant.labels.txt").read_text()
    )
    reader = library("resnet50postprocess", "imagenet.names", TOP_K=2, SOFTMAX=True)
    return ["imageresize", infer("mobilenet_v2_quant"), ("classpostprocessor", reader)]


@needs_data
def test_a_real_classifier_names_the_orange(start, tmp_path):
    steps = ["appsrc", "imagedecoder", *real_classifier(tmp_path)]
    api = start(chain(*steps, serialize("classpostprocessor0"), "appsink"))
    best, _ = json.loads(ask(api, (DATA / "formats/orange.png").read_bytes()).data)["MxpiClass"]
    assert (best["classId"], best["className"]) == (950, "orange")


@needs_data
def test_a_real_cascade_has_the_native_pipelines_boxes(start, tmp_path):
    steps = [*real_detector(tmp_path), "imagecrop", *real_classifier(tmp_path)]
    api = start(chain(*steps, serialize("objectpostprocessor0", "classpostprocessor0"), "appsink"))
    model = {"model": "yolox-nano", "input": {"multiple_of": 0}}
    native = {"streams": {"main": [{"decode": {"uri": "${input}"}}, {"infer": model}, "boxes"]}}
    for path in sorted(DATA.glob("coco/images/*"))[:3]:
        [expected] = [found.objects for found in fovea.run(native, input=path)]
        found = json.loads(ask(api, path.read_bytes()).data)["MxpiObject"]
        boxes = [[item[key] for key in ("x0", "y0", "x1", "y1")] for item in found]
        np.testing.assert_allclose(boxes, [tuple(item.box) for item in expected], atol=1e-4)
        assert [item["classVec"][0]["classId"] for item in found] == [o.class_id for o in expected]
        assert all(len(item["MxpiClass"]) == 2 for item in found)
