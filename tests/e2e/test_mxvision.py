"""mxVision's files: what their models are fed, what they give, and that imports do the same."""

import base64
import json

import cv2
import numpy as np
import pytest
from command import fovea
from media import clip, read_frames
from toy import constant_model, patch_finder, patches

from dialect import chain, color_model, element, levels, library, mirror_model, write, write_aipp

OPENCV = {"handleMethod": "opencv"}
MEAN, STD = np.float32([120, 110, 100]), np.float32([50, 60, 70])
NOISE = np.random.default_rng(1).integers(0, 256, (6, 8, 3), np.uint8)
PHOTO = cv2.resize(NOISE, (64, 48), interpolation=cv2.INTER_CUBIC)


def run_both(folder, stream, *options, picture=PHOTO):
    """The results of the file, which are also those of its import, kept in another folder."""
    inputs = [] if picture is None else [folder / "in.png"]
    if inputs:
        cv2.imwrite(str(inputs[0]), picture)
    path, kept = write(folder, stream), folder / "kept"
    original = fovea("run", path, *inputs, *options, cwd=folder)
    kept.mkdir()
    (kept / "native.pipeline").write_text(fovea("import", path, *options, cwd=folder).out)
    assert fovea("run", "native.pipeline", *inputs, cwd=kept).out == original.out
    return original.results


def picture_stream(*steps, decoder=OPENCV):
    return chain("appsrc", ("imagedecoder", decoder), *steps, "appsink")


def infer(model="net"):
    return ("tensorinfer", {"modelPath": f"../absent/{model}.om", "waitingTime": 2000})


def size(width, height, **props):
    return ("imageresize", {"resizeWidth": width, "resizeHeight": height, **props})


def dumped(result, key="tensorinfer0"):
    [entry] = result["metaData"]
    assert (entry["key"], entry["protoDataType"]) == (key, "MxpiTensorPackageList")
    packages = json.loads(entry["content"])["tensorPackageVec"]
    tensors = [package["tensorVec"][0] for package in packages]
    return [
        np.frombuffer(base64.b64decode(t["dataStr"]), np.float32).reshape(t["tensorShape"])[0]
        for t in tensors
    ]


def padded(image, top, color):
    return cv2.copyMakeBorder(image, top, 32 - len(image) - top, 0, 0, 0, value=color)


SMALL = cv2.resize(PHOTO, (32, 24))
STRETCHED = cv2.resize(PHOTO, (32, 32))
CENTER = ("opencvcentercrop", {"cropWidth": 32, "cropHeight": 32})
CORNER = dict(src_image_size_w=40, src_image_size_h=40, crop="true", crop_size_w=32)
CORNER |= dict(crop_size_h=32, load_start_pos_w=6, load_start_pos_h=2)
FIT = {"resizeType": "Resizer_KeepAspectRatio_Fit", "paddingType": "Padding_Around"}
LONG = ("imageresize", {"resizeType": "Resizer_KeepAspectRatio_Long", "scaleValue": 32, **OPENCV})
PAD = {"resizeType": "Resizer_OnlyPadding", "paddingType": "Padding_RightDown", "paddingWidth": 32}
NORMALIZE = ("imagenormalize", {"alpha": "100, 110, 120", "beta": "70,60,50"})
FIXED = dict(autoDetectFrame=0, cropPointx0=5, cropPointy0=7, cropPointx1=37, cropPointy1=39)

# The decoder's props, the elements after it, the AIPP file, and what the model must get.
FEEDS = {
    "swap": (
        OPENCV,
        [size(32, 32, parentName="imagedecoder0")],
        dict(rbuv_swap_switch="true", mean_chn_0=10, **levels(MEAN - [10, 0, 0], STD)),
        (STRETCHED[..., ::-1] - MEAN) / STD,
    ),
    "yuv-to-bgr": ({}, ["imageresize"], dict(yuv_to="bgr"), STRETCHED),
    "yuv-to-rgb": ({}, ["imageresize"], dict(yuv_to="rgb"), STRETCHED[..., ::-1]),
    "rgb-swapped": (
        {"cvProcessor": "opencv", "outputDataFormat": "RGB"},
        [size(32, 32)],
        dict(rbuv_swap_switch="true", **levels(MEAN, STD)),
        (STRETCHED - MEAN) / STD,
    ),
    "center": (OPENCV, [size(41, 37), CENTER], {}, cv2.resize(PHOTO, (41, 37))[2:34, 4:36]),
    "aipp-crop": (OPENCV, ["imageresize"], CORNER, cv2.resize(PHOTO, (40, 40))[2:34, 6:38]),
    "fixed-box": (OPENCV, [("imagecrop", FIXED)], {}, PHOTO[7:39, 5:37]),
    "fit": (OPENCV, [size(32, 32, paddingColorR=9, **FIT)], {}, padded(SMALL, 4, (0, 0, 9))),
    "normalise-then-pad": (
        OPENCV,
        [LONG, NORMALIZE, ("imageresize", PAD)],
        None,
        padded((SMALL - MEAN) / STD, 0, 0),
    ),
}


@pytest.mark.parametrize("case", FEEDS)
def test_a_model_is_fed_as_on_ascend(tmp_path, case):
    decoder, steps, aipp, expected = FEEDS[case]
    mirror_model(tmp_path / "net.onnx", 32, 32)
    if aipp is not None:
        write_aipp(tmp_path / "insert_op.cfg", **aipp)
    [result] = run_both(tmp_path, picture_stream(*steps, infer(), "dumpdata", decoder=decoder))
    one_level = 1.01 if expected.dtype == np.uint8 else 1.01 / STD.min()
    np.testing.assert_allclose(dumped(result)[0].transpose(1, 2, 0), expected, atol=one_level)


def corners(found):
    return [found[key] for key in ("x0", "y0", "x1", "y1")]


def detect(folder, library_props, **outputs):
    constant_model(folder / "net.onnx", 64, **outputs)
    steps = [size(64, 64), infer(), ("objectpostprocessor", library_props), "dataserialize"]
    stream = picture_stream(*steps)
    stream["dataserialize0"]["props"] = {"outputDataKeys": "objectpostprocessor0"}
    [result] = run_both(folder, stream, "--aipp", "none", picture=np.zeros((64, 128, 3), np.uint8))
    return [(*found["classVec"][0].values(), corners(found)) for found in result["MxpiObject"]]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize(
    ("config", "arrange"),
    [
        ("MODEL_TYPE=0", lambda head: head.transpose(1, 2, 0, 3).reshape(*head.shape[1:3], -1)),
        ("MODEL_TYPE=1", lambda head: head.transpose(0, 3, 1, 2).reshape(-1, *head.shape[1:3])),
        ("YOLO_VERSION = 5", lambda head: head),
    ],
)
def test_anchored_yolo_heads(tmp_path, config, arrange):
    coarse, fine = (np.full((2, side, side, 7), -9, np.float32) for side in (2, 4))
    row = np.float32([0.4, -0.3, 0.2, -0.1, 3, -2, 2])
    coarse[1, 0, 1] = row
    fine[0, 2, 1] = [0, 0, 0, 0, 0.2, 9, -9]  # its objectness is too low
    (tmp_path / "yolo.cfg").write_text(
        f"\ufeff# comment\r\n{config}\r\nCLASS_NUM=2\r\nBIASES=4,5,6,7,8,9,20,12 # four\r\n"
        "OBJECTNESS_THRESH=0.6\r\nOBJECTNESS_THRESH=0\r\n"
    )
    (tmp_path / "pets.names").write_text("# heading\r\ncat\r\ndog\r\n")
    props = {"postProcessLibPath": "libyolov3postprocess.so", "labelPath": "pets.names"}
    props["postProcessConfigPath"] = "models/yolo.cfg"
    found = detect(tmp_path, props, a=arrange(coarse)[None], b=arrange(fine)[None])

    shift, sides = sigmoid(row[:2]), np.exp(row[2:4]) * [20, 12]
    if "5" in config:
        shift, sides = 2 * shift - 0.5, (2 * sigmoid(row[2:4])) ** 2 * [20, 12]
    center = np.add([1, 0], shift) * 32
    box = np.r_[center - sides / 2, center + sides / 2].clip(0, 64) * [2, 1, 2, 1]
    score = pytest.approx(sigmoid(3) * sigmoid(2))
    assert found == [(1, "dog", score, [], pytest.approx(box, abs=1e-3))]


YXYX = [[[0.25, 0.125, 0.75, 0.5], [0, 0, 0.1, 0.1]]]
HEAD = np.zeros((1, 2, 2, 9, 8), np.float32)
HEAD[0, 0, 0, 0] = [0.3125, 0.5, 0.375, 0.5, 1, 0, 0, 0.75]
ROWS = [[[8, 16, 32, 48, 0.75], [0, 0, 9, 9, 0.99]]]
CLASSES, IN_USE = np.int32([[[2], [1]]]), np.bool_([[[True], [False]]])
TENSORFLOW = dict(a=[1.0], b=[[0.75, 0.9]], c=YXYX, d=[[2.0, 1]])
OTHER_DECODERS = {
    "SsdMobilenetFpn_MindsporePost": dict(a=YXYX, b=[[[0.1, 0, 0.75], [0.9, 0, 0]]]),
    "ssdmobilenetv1fpnpostprocess": TENSORFLOW,
    "yolov4_mindspore_post": dict(a=HEAD),
    "ssdmobilenetfpnpostprocessor": TENSORFLOW,
    "fasterrcnnpostprocess": TENSORFLOW,
    "msfasterrcnnpostprocessor": dict(a=ROWS, b=CLASSES, c=IN_USE),
    "ssdvgg16postprocess": dict(
        a=np.int32([1]), b=[[[0, 2, 0.75, 0.125, 0.25, 0.5, 0.75, 0], [0, 1, 1, 0, 0, 1, 1, 0]]]
    ),
    "retinanetpostprocess": dict(
        a=np.float32(ROWS)[..., :4], b=[[0.75, 0.9]], c=[[2.0, 1]], d=np.int32([1])
    ),
}


@pytest.mark.parametrize("name", OTHER_DECODERS)
def test_a_librarys_name_chooses_the_decoder(tmp_path, name):
    (tmp_path / "labels").write_bytes(b"background\n\n${x}: caf\xe9\nunused\n")
    found = detect(tmp_path, library(name, "labels", CLASS_NUM=3), **OTHER_DECODERS[name])
    assert found == [(2, "${x}: caf\ufffd", 0.75, [], [16, 16, 64, 48])]


def test_a_segmentation_mask_has_the_pictures_size(tmp_path):
    mirror_model(tmp_path / "net.onnx", 32, 32)
    steps = [size(32, 32, **FIT), infer(), ("semanticsegpostprocessor", library("deeplabv3post"))]
    stream = picture_stream(
        *steps, ("dataserialize", {"outputDataKeys": "semanticsegpostprocessor0"})
    )
    picture = patches(64, 32, green=(8, 4, 24, 20), red=(40, 10, 60, 30))
    [result] = run_both(tmp_path, stream, picture=picture)
    [mask] = result["MxpiImageMask"]
    classes = np.frombuffer(base64.b64decode(mask["dataStr"]), np.uint8).reshape(mask["shape"])
    np.testing.assert_array_equal(classes, picture.argmax(axis=2))


def test_a_text_reader(tmp_path):
    constant_model(tmp_path / "net.onnx", 8, steps=np.eye(3)[[0, 0, 2, 0, 1, 1, 2]][:, None])
    (tmp_path / "symbols").write_text("a\nb\n")
    reader = ("textgenerationpostprocessor", library("crnnpostprocess", "symbols", BLANK_INDEX=2))
    keys = {"outputDataKeys": "textgenerationpostprocessor0"}
    stream = picture_stream(infer(), reader, ("dataserialize", keys))
    assert run_both(tmp_path, stream) == [{"MxpiTextsInfo": [{"text": ["aab"]}]}]


BOXES = {"red": (8, 8, 40, 40), "green": (64, 16, 80, 32), "blue": (48, 64, 112, 128)}
SCENE = patches(128, 128, **BOXES)
DETECT = [infer("patches"), ("objectpostprocessor", library("yolov3postprocess"))]


def labels_of(result):
    return [found["classVec"][0]["className"] for found in result.get("MxpiObject", [])]


def test_a_cascade_nests_classes_in_the_objects_that_were_routed_to_it(tmp_path):
    patch_finder(tmp_path)
    color_model(tmp_path / "colors.onnx")
    write_aipp(tmp_path / "colors.aippconfig", "bgr", **levels([0] * 3, [255] * 3))
    (tmp_path / "colors.names").write_text("b\ng\nr\n")
    stream = picture_stream(
        *DETECT,
        ("distributor", {"classIds": "0|2,1"}),
        ("imagecrop", {"dataSource": "distributor0_0"}),
        "imageresize",
        infer("colors"),
        ("classpostprocessor", library("resnet50postprocess", "colors.names", TOP_K=2)),
        ("dataserialize", {"outputDataKeys": "objectpostprocessor0, classpostprocessor0"}),
    ) | {"waste": element("fakesink")}
    stream["distributor0"]["next"] = ["imagecrop0", "waste"]
    [result] = run_both(tmp_path, stream, picture=SCENE)
    red, green, blue = result["MxpiObject"]
    assert [tuple(corners(found)) for found in (red, green, blue)] == list(BOXES.values())
    assert red["MxpiClass"][0] == {"classId": 2, "className": "r", "confidence": 1}
    assert [found["confidence"] for found in blue["MxpiClass"]] == [1, 0]
    assert "MxpiClass" not in green and list(result) == ["MxpiObject"]


def test_crops_are_widened_and_then_cut_by_aipp(tmp_path):
    patch_finder(tmp_path)
    mirror_model(tmp_path / "net.onnx", 32, 32)
    write_aipp(tmp_path / "net.cfg", **CORNER)
    choose = {"Type": "Area", "TopN": 1, "BottomN": 0, "MaxArea": 2000, "ConfThresh": 0.1}
    stream = picture_stream(
        *DETECT,
        ("objectselector", {"FirstDetectionFilter": choose}),
        ("imagecrop", {"leftExpandRatio": 0.25, "downExpandRatio": 0.25}),
        "imageresize",
        infer(),
        ("dumpdata", {"requiredMetaDataKeys": "tensorinfer1"}),
    )
    [result] = run_both(tmp_path, stream, picture=SCENE)
    [crop] = dumped(result, "tensorinfer1")
    np.testing.assert_array_equal(crop.transpose(1, 2, 0), SCENE[8:48, 0:40][2:34, 6:38])


def moving_patch(path, frames=9):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), 25, (128, 128))
    for frame in range(frames):
        writer.write(patches(128, 128, red=(8 + 2 * frame, 32, 56 + 2 * frame, 80)))
    writer.release()


def camera(name, channel=0):
    return ("rtspsrc", {"rtspUrl": name, "channelId": channel})


def test_frames_are_skipped_and_objects_tracked(tmp_path):
    patch_finder(tmp_path)
    moving_patch(tmp_path / "in.mp4")
    keys = {"outputDataKeys": "ReservedFrameInfo,objectpostprocessor0,motsimplesortV20"}
    steps = [("skipframe", {"frameNum": 2}), "queue", *DETECT, "motsimplesortV2"]
    stream = chain(camera("in.mp4", 7), "videodecoder", *steps, ("dataserialize", keys), "appsink")
    results = run_both(tmp_path, stream, picture=None)
    frames = [{"channelId": 7, "frameId": frame, "isEos": False} for frame in (2, 5, 8)]
    assert [result["MxpiFrameInfo"][0] for result in results] == frames
    tracks = [result["MxpiObject"][0].get("MxpiTrackLet") for result in results]
    assert tracks[0] is None, "a track is confirmed by its second box"
    assert tracks[-1] == [{"age": 2, "hits": 2, "trackFlag": 1, "trackId": 1}]


def test_merged_cameras_are_routed_by_channel(tmp_path):
    clip(tmp_path / "in.mp4", frames=2)
    keys = {"outputDataKeys": "ReservedFrameInfo"}
    stream = chain("parallel2serial", ("distributor", {"channelIds": "0|2,1"}))
    stream["distributor0"]["next"] = ["json", "waste"]
    stream |= {"json": element("dataserialize", "appsink0", **keys), "waste": element("fakesink")}
    stream["appsink0"] = element("appsink")
    for n in range(3):
        stream[f"camera{n}"] = element("rtspsrc", f"decoder{n}", rtspUrl="in.mp4", channelId=n)
        stream[f"decoder{n}"] = element("videodecoder", f"parallel2serial0:{n}", vdecChannelId=n)
    results = fovea("run", write(tmp_path, stream), cwd=tmp_path).results
    assert sorted(result["MxpiFrameInfo"][0]["channelId"] for result in results) == [0, 0, 2, 2]


def test_objects_are_drawn_into_a_raw_video_and_dumped_on_the_way(tmp_path):
    patch_finder(tmp_path)
    moving_patch(tmp_path / "in.mp4")
    dump = ("dumpdata", {"location": "dump.json", "requiredMetaDataKeys": "objectpostprocessor0"})
    stream = chain(camera("in.mp4"), "videodecoder", "tee", *DETECT, dump, "object2osdinstances")
    stream |= chain("opencvosd", "videoencoder", ("filesink", {"location": "out.h264"}))
    stream["tee0"]["next"] = ["tensorinfer0", "opencvosd0:0"]
    stream["object2osdinstances0"]["next"] = "opencvosd0:1"
    assert run_both(tmp_path, stream, picture=None) == []
    frames = read_frames(tmp_path / "out.h264")
    assert len(frames) == 9 and frames[0][:30].max() > 100 and frames[0][100:].max() < 30
    lines = (tmp_path / "dump.json").read_text().splitlines()
    dumps = [json.loads(json.loads(line)["metaData"][0]["content"]) for line in lines]
    lefts = [found["objectVec"][0]["x0"] for found in dumps]
    assert lefts == pytest.approx(range(8, 26, 2), abs=1)


def test_the_model_option_and_its_message(tmp_path):
    card = patch_finder(tmp_path)
    steps = [("modelinfer", {"modelPath": "x.om", **library("MpYOLOv3PostProcessor")})]
    stream = picture_stream(*steps, ("dataserialize", {"outputDataKeys": "modelinfer0"}))
    [result] = run_both(tmp_path, stream, "--model", f"x.om={card}", picture=SCENE)
    assert labels_of(result) == list(BOXES)
    told = fovea("check", "mx.pipeline", "--model", card, cwd=tmp_path).err
    assert f"'{card}' stands for 'x.om'" in told
    wrong = fovea("check", "--no-models", tmp_path / "mx.pipeline", "--model=y=z.onnx", expect=2)
    assert "no model takes 'y=z.onnx'" in wrong.err
