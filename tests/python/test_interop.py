"""A result as arrays, as a picture, and in the types of pandas and supervision."""

import io

import cv2
import numpy as np
import PIL.Image
import pycocotools.mask
import pytest
import supervision
from setups import person_finder, stream, walker

import fovea
from e2e.toy import constant_model, patch_finder, patches

NOISE = np.random.default_rng(0).integers(0, 100, (96, 128, 3), np.uint8)


def first(*steps, **options):
    with fovea.run(stream(*steps), **options) as run:
        return next(run)


def outlined(tmp_path):
    """Steps that find two objects with masks and keypoints."""
    rows = [
        [4, 4, 20, 28, 0.9, 0, 6, 8, 1, 9, 20, 1, 1],
        [22, 2, 30, 12, 0.8, 1, *[25, 5, 1] * 2, 1],
    ]
    planes = np.random.default_rng(2).normal(size=(1, 1, 8, 8))
    model = constant_model(tmp_path / "m.onnx", 32, rows=[rows], planes=planes)
    output = {"decoder": "end-to-end", "keypoints": 2, "masks": 1, "labels": ["a", "b"]}
    return "input", {"infer": {"model": str(model), "output": output}}, "boxes"


def test_the_arrays_have_a_row_for_each_outermost_object():
    result = first("counter", "furnish", {"act": {"label": "other"}})
    assert result.labels == ["car", "other"] and result.boxes[0].tolist() == [1, 2, 31, 42]
    assert (result.scores[0], result.class_ids[0]) == (0.75, 2)
    assert result.track_ids.tolist() == [5_000_000_000, -1]
    expected = [[[3, 4, 0.5], [5, 6, np.nan]], np.full((2, 3), np.nan)]
    np.testing.assert_array_equal(result.keypoints, expected)
    assert result.masks is result.corners is result.object_embeddings is result.embedding is None
    empty = first("input", input=NOISE)
    assert (empty.boxes.shape, empty.masks.shape) == ((0, 4), (0, 96, 128))
    assert len(empty.to_supervision()) == len(empty.to_pandas()) == 0


def test_the_arrays_hold_a_crowd(tmp_path):
    rows = [[n / 8, 0, n / 8 + 1, 1, 1 - n / 400, n] for n in range(200)]
    model = str(constant_model(tmp_path / "m.onnx", 32, rows=[rows]))
    result = fovea.Model(model, output={"decoder": "end-to-end"})(NOISE[:32, :32])
    np.testing.assert_allclose(np.c_[result.boxes, result.scores, result.class_ids], rows, 1e-6)


def test_masks_and_embeddings(tmp_path):
    model = {"model": str(constant_model(tmp_path / "e.onnx", 8, out=[[3, 4.0]])), "objects": "b"}
    result = first(*outlined(tmp_path), {"infer": model}, "embed", input=NOISE)
    expected = pycocotools.mask.decode([found["mask"] for found in result.to_dict()["objects"]])
    assert np.array_equal(result.masks, expected.transpose(2, 0, 1)) and expected.any((0, 1)).all()
    np.testing.assert_allclose(result.object_embeddings, [[np.nan] * 2, [0.6, 0.8]])
    detections = result.to_supervision()
    assert detections.area.tolist() == expected.sum((0, 1)).tolist()
    assert detections.xyxy.tolist() == [[16, 12, 80, 84], [88, 6, 120, 36]]
    assert list(detections["class_name"]) == ["a", "b"] and detections.tracker_id is None
    tinted = supervision.MaskAnnotator().annotate(NOISE.copy(), detections)
    assert np.array_equal((tinted != NOISE).any(2), expected.any(2))


def test_supervision_counts_our_tracks(tmp_path):
    line = supervision.LineZone(supervision.Point(50, 0), supervision.Point(50, 64))
    steps = {"decode": walker("clip.mp4", 10)}, {"infer": str(person_finder(tmp_path))}
    for result in fovea.run(stream(*steps, {"boxes": {"labels": "person"}}, "track")):
        line.trigger(result.to_supervision())
    assert line.in_count + line.out_count == 1
    unnumbered = first("counter", "furnish", "act").to_supervision()
    assert supervision.BoxAnnotator().annotate(NOISE.copy(), unnumbered).shape == NOISE.shape


def test_a_table_has_children_and_attributes():
    table = first("counter", "furnish").to_pandas()
    car, plate = table.to_dict("records")
    assert (car["label"], car["x1"], car["track"]) == ("car", 31, 5_000_000_000)
    assert (car["attributes.colour"], car["attributes.speed"]) == ("grün", 12.5)
    assert plate["parent"] == car["id"] and table["class_id"].isna().tolist() == [False, True]


def test_metadata_of_plugins_and_of_the_tracker(tmp_path):
    result = first("counter", "furnish", {"annotate": "hi"})
    assert result.meta == {"merged": "hi", "first": "hi", "listed": ["hi"]}
    assert result.objects[0].meta == {"thumbnail": "hi"} and not result.objects[0].stationary
    steps = {"infer": str(patch_finder(tmp_path))}, "boxes", {"track": {"stationary": 1}}
    with fovea.Manager() as manager:
        manager.load(stream("input", *steps, "output"))
        manager.start()
        still = patches(128, 64, red=(8, 8, 40, 40))
        results = [manager.submit("main", still, time=n / 5).result() for n in range(12)]
    assert [results[n].objects[0].stationary for n in (3, 11)] == [False, True]


@pytest.mark.parametrize("hiding", [[], [{"blur": "a"}]])
def test_a_plot_is_what_draw_paints(tmp_path, hiding):
    steps, options = [*outlined(tmp_path), *hiding], {"colors": {"a": "orange"}}
    result = first(*steps, input=NOISE)
    before, plotted = result.image.bgr().copy(), result.plot(**options).bgr()
    assert np.array_equal(
        plotted, first(*steps, {"draw": options}, input=NOISE).current_image.bgr()
    )
    assert np.array_equal(result.image.bgr(), before) and not np.array_equal(plotted, before)
    # Within the hidden box there is neither the noise, nor the mask and keypoints.
    inside = np.s_[30:78, 22:74]
    assert np.array_equal(plotted[inside], before[inside]) == bool(hiding)
    assert (np.abs(np.diff(plotted[inside].astype(int), axis=0)).max() < 9) == bool(hiding)


def test_an_image_is_an_array_a_file_and_a_picture_in_jupyter(tmp_path):
    pixels = patches(64, 48, red=(0, 0, 32, 48))
    result = fovea.Model(patch_finder(tmp_path))(pixels)
    assert np.array_equal(np.asarray(result.image), pixels[..., ::-1])
    assert np.array(result.image).flags.writeable and np.asarray(result.image, float).max() == 255
    assert np.asarray(fovea.Image.from_array(pixels[..., 2])).shape == (48, 64)
    result.image.save("a.PNG")
    assert np.array_equal(cv2.imread("a.PNG"), pixels)
    shown = np.asarray(PIL.Image.open(io.BytesIO(result._repr_jpeg_())), int)
    assert np.abs(shown - result.plot().rgb()).mean() < np.abs(shown - pixels[..., ::-1]).mean()
    with pytest.raises(fovea.InvalidError, match=r"\.png"):
        result.image.save("a.gif")
    corrupt = first("input", input=b"x")
    assert corrupt._repr_jpeg_() is None
    with pytest.raises(fovea.InvalidError, match="no image"):
        corrupt.plot()
