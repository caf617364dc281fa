"""What `track` reads from pixels: the camera's motion, and what objects look like."""

import cv2
import numpy as np
import pytest
from onnx import helper
from toy import save_model

from scenes import Frame, Seen, replay, standing

SIZE = (320, 240)
RED, BLUE = (40, 40, 200), (200, 80, 40)


def texture(seed):
    random = np.random.default_rng(seed)
    layers = (random.normal(0, 25, (side, side)) for side in (12, 40, 120))
    grey = 128 + sum(cv2.resize(x, (800, 800), interpolation=cv2.INTER_CUBIC) for x in layers)
    return cv2.cvtColor(grey.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)


def views(poses):
    """Pictures of one scene, and the box of a post in it, for each x, y, zoom and roll."""
    ground, pictures, boxes = texture(1), [], []
    for x, y, zoom, roll in poses:
        view = cv2.getRotationMatrix2D((400, 400), roll, zoom)
        view[:, 2] += (x - 240, y - 280)
        pictures.append(cv2.warpAffine(ground, view, SIZE))
        centre, reach = view @ (420, 390, 1), zoom * np.array([6, 15])
        boxes.append((*(centre - reach), *(centre + reach)))
    return pictures, boxes


def ids_in(results):
    return {item.get("track") for result in results for item in result.get("objects", [])}


def test_a_shaking_camera_keeps_its_track_and_sees_it_stationary(tmp_path):
    pictures, boxes = views([(12 * (-1) ** (i // 4), 3 * (i % 3), 1, 0) for i in range(24)])
    frames = [Frame([Seen(box)], size=SIZE) for box in boxes]
    results = replay(tmp_path, frames, [{"track": {"stationary": 0.8}}], pictures=pictures)
    assert ids_in(results) == {1}
    assert results[23]["objects"][0]["stationary"]
    blind = replay(tmp_path, frames, [{"track": {"camera_motion": False}}], pictures=pictures)
    assert len(ids_in(blind)) > 1


def test_predicted_boxes_follow_a_pan_a_zoom_and_a_roll(tmp_path):
    pictures, boxes = views([(30 * np.sin(i / 2), -2 * i, 1.02**i, i / 2) for i in range(14)])
    frames = [Frame([Seen(box)], size=SIZE) for box in boxes[:2]]
    frames += [Frame(kind="skipped", size=SIZE)] * 12
    results = replay(tmp_path, frames, ["track"], pictures=pictures)
    for result, box in zip(results, boxes, strict=False):
        assert result["objects"][0]["box"] == pytest.approx(box, abs=1.5)


def test_a_lorry_that_fills_half_the_view_is_no_pan(tmp_path):
    pictures, boxes = views([(0, 0, 1, 0)] * 10)
    lorry = texture(2)
    for index, picture in enumerate(pictures):
        picture[120:] = lorry[:120, 6 * index :][:, : SIZE[0]]
    frames = [Frame([Seen(box)], size=SIZE) for box in boxes]
    results = replay(tmp_path, frames, ["track"], pictures=pictures)
    assert results[9]["objects"][0]["box"] == pytest.approx(boxes[0], abs=0.05)


def test_one_thing_that_crosses_a_plain_ground_is_no_pan(tmp_path):
    pictures = [np.full((*SIZE[::-1], 3), 110, np.uint8) for _ in range(10)]
    thing = texture(2)[:110, :110]
    for index, picture in enumerate(pictures):
        picture[100:210, 20 + 6 * index : 130 + 6 * index] = thing
    post = standing(280, 90)
    results = replay(tmp_path, [Frame([post], size=SIZE)] * 10, ["track"], pictures=pictures)
    assert results[9]["objects"][0]["box"] == list(post.box)


def meet_and_turn_back(tmp_path, coats, steps):
    """Two walk up to each other, go unseen, and come back the way they came. The last frame's ids,
    from left to right. A coat is the colours of its left and right halves."""
    frames, pictures = [], []
    for gap in [*range(110, 14, -4), *range(18, 80, 4)]:
        people = [standing(160 + side * gap, 160) for side in (-1, 1)] if gap > 28 else []
        picture = np.full((*SIZE[::-1], 3), 110, np.uint8)
        for person, coat in zip(people, coats, strict=False):
            x0, y0, x1, y1 = map(int, person.box)
            picture[y0:y1, x0 : x0 + 20], picture[y0:y1, x0 + 20 : x1] = coat
        frames.append(Frame(people, size=SIZE))
        pictures.append(picture)
    last = replay(tmp_path, frames, steps, rate=20, pictures=pictures)[-2]
    return [item["track"] for item in last["objects"]]


def test_colours_tell_who_turned_back(tmp_path):
    coats = [(RED, RED), (BLUE, BLUE)]
    assert meet_and_turn_back(tmp_path, coats, ["track"]) == [1, 2]
    assert meet_and_turn_back(tmp_path, coats, [{"track": {"appearance": False}}]) != [1, 2]


def test_an_embedding_tells_apart_what_colours_cannot(tmp_path):
    model = tmp_path / "flatten.onnx"
    save_model(
        model, [helper.make_node("Flatten", ["x"], ["y"])], {"x": [1, 3, 4, 4]}, {"y": [1, 48]}
    )
    infer = {"model": str(model), "objects": "person", "input": {"color": "rgb", "fit": "stretch"}}
    coats = [(RED, BLUE), (BLUE, RED)]
    assert meet_and_turn_back(tmp_path, coats, ["track"]) != [1, 2]
    assert meet_and_turn_back(tmp_path, coats, [{"infer": infer}, "embed", "track"]) == [1, 2]
