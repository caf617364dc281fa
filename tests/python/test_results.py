"""What a result holds, and the memory under its arrays."""

import gc
import pickle
import weakref
from datetime import datetime, timezone

import cv2
import numpy as np
import pycocotools.mask
import pytest
from setups import png, started, stream

import fovea
from e2e.media import COLORS, H264, distance, ffmpeg, quarter_colors, quarters_clip
from e2e.toy import constant_model

NOISE = np.random.default_rng(1).integers(0, 256, (17, 33, 3), np.uint8)


def address(array):
    return array.ctypes.data


def test_a_result_has_all_that_a_step_put_in_the_packet():
    result = next(fovea.run(stream("counter", "furnish")))
    (car,) = result.objects
    (plate,) = car.children
    assert car == fovea.Object(
        id=car.id,
        label="car",
        class_id=2,
        score=0.75,
        box=fovea.Box(1, 2, 31, 42),
        track=5_000_000_000,
        predicted=True,
        attributes={"colour": fovea.Classification("colour", "grün", 0, 0.25), "speed": 12.5},
        keypoints=[(3, 4, 0.5), (5, 6, None)],
        children=[
            fovea.Object(plate.id, "plate", None, 0, (10, 30, 20, 35), None, False, {}, [], [])
        ],
    )
    assert (car.box.width, car.box.height) == (30, 40) and car.id != plate.id
    assert pickle.loads(pickle.dumps(car)) == car
    assert result.classes == [fovea.Classification("scene", "street", 7, 0.5)]
    assert result.events == [fovea.Event("enter", "furnish", "gate", 9, "car", {"count": 3})]
    assert result.shapes == [fovea.Shape("polygon", [(0, 0), (9, 0), (0, 8.5)], "yard", True)]
    assert result.class_map.classes.tolist() == [[0, 1, 1], [1, 0, 1]]
    assert result.class_map.labels == ["sky", "road"]
    assert (result.class_map.to_source @ (3, 2, 1)).tolist() == [64, 28, 1]
    assert (result.width, result.height, result.duration, result.searched) == (64, 48, 0.1, True)


def test_a_bare_live_result():
    before = datetime.now(timezone.utc)
    result = next(fovea.run(stream({"counter": {"live": True}})))
    assert before <= result.utc <= datetime.now(timezone.utc)
    assert (result.source, result.class_map, result.searched) == (None, None, False)
    assert (result.objects, result.events, result.tensors) == ([], [], {})
    with pytest.raises(TypeError, match="to_dict"):
        pickle.dumps(result)


def test_pixels_come_back_uncopied_and_read_only(manager):
    image = fovea.Image.from_array(NOISE)
    result = started(manager, "input", "output").submit("main", image).result()
    pixels = result.image.bgr()
    assert address(pixels) == address(image.planes[0])
    np.testing.assert_array_equal(result.image.rgb(), NOISE[..., ::-1])
    assert distance(result.image.gray(), cv2.cvtColor(NOISE, cv2.COLOR_BGR2GRAY)).max() <= 1
    with pytest.raises(ValueError, match="read-only"):
        pixels[0, 0] = 0
    with pytest.raises(ValueError, match="WRITEABLE"):
        pixels.flags.writeable = True


def test_views_outlive_their_results_and_then_give_the_memory_back():
    corners = [result.image.gray()[40:, 60:] for result in fovea.run(stream("counter"))]
    gc.collect()
    fovea.run(stream({"counter": {"frames": 100}})).wait()
    assert [np.unique(corner).tolist() for corner in corners] == [[n] for n in range(20)]
    # The pool hands out again whatever has been released.
    places = {address(r.image.gray()) for r in fovea.run(stream({"counter": {"frames": 3000}}))}
    assert len(places) < 300


@pytest.mark.parametrize("matrix", ["bt601", "bt709"])
def test_a_videos_frame_keeps_its_planes_and_converts_by_its_tags(matrix):
    tag = {"bt601": "smpte170m", "bt709": "bt709"}[matrix]
    clip = quarters_clip("a.mp4", f"{H264} -vf scale=out_color_matrix={matrix} -colorspace {tag}")
    image = next(fovea.run(stream({"decode": {"uri": clip}}))).image
    assert (image.format, image.matrix, image.range) == ("i420", matrix, "limited")
    raw = ffmpeg("-i", clip, "-frames:v", 1, "-f", "rawvideo", "-")
    assert b"".join(plane.tobytes() for plane in image.planes) == raw
    assert distance(quarter_colors(image.rgb()), COLORS).max() <= 4
    u, v = image.planes[1:]
    np.testing.assert_array_equal(image.convert("nv12").planes[1], np.dstack([u, v]))


def test_the_current_image_maps_back_to_the_source():
    result = next(fovea.run(stream("counter", {"resize": {"width": 16}})))
    assert (result.image.gray().shape, result.current_image.gray().shape) == ((48, 64), (12, 16))
    assert (result.current_to_source @ (16, 12, 1)).tolist() == [64, 48, 1]


def test_raw_tensors_are_views_that_outlive_the_model(tmp_path):
    values = np.arange(6, dtype=np.float32).reshape(1, 2, 3)
    model = constant_model(tmp_path / "fixed.onnx", 32, first=values, second=-values)
    infer = {"model": model, "input": {"fit": "letterbox", "align": "top-left"}}
    result = next(fovea.run(stream("counter", {"infer": infer})))
    (inference,) = result.inferences
    assert inference.content == (0, 0, 32, 24)
    assert (inference.input_width, inference.input_height, inference.parent) == (32, 32, None)
    assert "fixed" in inference.model and list(result.tensors) == ["first", "second"]
    second, gone = result.tensors["second"], weakref.ref(result)
    del result, inference
    assert gone() is None and not second.flags.owndata and not second.flags.writeable
    np.testing.assert_array_equal(second, -values)


def test_several_inferences_are_not_mistaken_for_one(tmp_path):
    model = constant_model(tmp_path / "fixed.onnx", 8, out=np.zeros((1, 1)))
    result = next(fovea.run(stream("counter", {"regions": {"model": model}})))
    assert len(result.inferences) == 8
    with pytest.raises(fovea.InvalidError, match="inferences"):
        _ = result.tensors


def test_decoding_a_picture():
    np.testing.assert_array_equal(fovea.Image.decode(png(NOISE)).bgr(), NOISE)
    for corrupt in (b"", png(NOISE)[:99]):
        with pytest.raises(fovea.BadDataError):
            fovea.Image.decode(corrupt)


def test_embeddings_reach_python_even_if_json_has_none(tmp_path):
    model = {"model": str(constant_model(tmp_path / "m.onnx", 8, out=[[3, 4.0]]))}
    crops = {"infer": model | {"name": "crops", "objects": "*"}}
    quiet = {"embed": {"write": False}}
    result = next(fovea.run(stream("counter", "furnish", {"infer": model}, quiet, crops, quiet)))
    for vectors in result.embeddings, result.objects[0].children[0].embeddings:
        assert {name: list(v) for name, v in vectors.items()} == {"m": pytest.approx([0.6, 0.8])}
    assert "embeddings" not in result.to_json()


def test_an_object_has_its_mask_corners_and_skeleton(tmp_path):
    row = [16, 14, 30, 20, 0.9, 0, 4, 5, 1, 8, 9, 1, 1, 0.1]
    logits = np.random.default_rng(2).normal(size=(1, 1, 8, 8))
    model = constant_model(tmp_path / "m.onnx", 32, rows=[[row]], planes=logits)
    output = {"decoder": "end-to-end", "keypoints": 2, "skeleton": [[1, 0]], "masks": 1}
    infer = {"infer": {"model": str(model), "output": output | {"oriented": True}}}
    result = next(fovea.run(stream("counter", infer, "boxes")))
    (found,), (line,) = result.objects, result.to_dict()["objects"]
    expected = pycocotools.mask.decode([line["mask"]])[..., 0] > 0
    assert np.array_equal(found.mask.to_array(), expected) and found.mask.area == expected.sum() > 0
    np.testing.assert_allclose(found.corners, line["corners"], atol=0.051)
    assert found.skeleton == [(1, 0)]
    assert pickle.loads(pickle.dumps(found)) == found
