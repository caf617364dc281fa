"""Whatever comes before it, `blur` hides all that a detector found and all that none looked at.

The pictures are noise in green and blue, so a pixel is hidden if it has changed. Red marks objects.
"""

import json

import cv2
import numpy as np
import pytest
from command import PROBES, fovea, run_steps, write_pipeline
from toy import constant_model, patch_finder, patches

WIDTH, HEIGHT = 161, 121
ALL = (0, 0, WIDTH, HEIGHT)
LEFT = {"crop": {"x": 0, "y": 0, "width": 80, "height": HEIGHT}}
RIGHT = {"crop": {"x": 80, "y": 0, "width": 81, "height": HEIGHT}}
BLUR = {"blur": {"margin": 0}}
FACES = {"blur": {"objects": "face", "margin": 0}}
NOISE = np.random.default_rng(3).integers(0, 120, (HEIGHT, WIDTH, 3), np.uint8)


def detector(folder, label, *found, **more):
    """An `infer` that always finds these: a score, and corners as fractions of its input."""
    rows = np.float32(found or [(0, 0, 0, 1, 1)])
    model = folder / f"{len(list(folder.glob('*.onnx')))}.onnx"
    constant_model(model, 32, scores=rows[None, :, :1], boxes=rows[None, :, 1:])
    return {"infer": {"model": model, "output": {"decoder": "corners", "labels": [label]}, **more}}


def fractions(score, x0, y0, x1, y1):
    return score, x0 / WIDTH, y0 / HEIGHT, x1 / WIDTH, y1 / HEIGHT


def area(*boxes):
    mask = np.zeros((HEIGHT, WIDTH), bool)
    for x0, y0, x1, y1 in boxes:
        mask[y0:y1, x0:x1] = True
    return mask


def changes(folder, steps, frames=(NOISE,), **top):
    """For each frame, which pixels differ."""
    (folder / "in").mkdir(exist_ok=True)
    for index, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"in/{index}.png"), frame)
    steps = [{"decode": "in"}, *steps, {"write_images": "out/{stem}.png"}]
    fovea("run", write_pipeline(folder, steps, **top).name, cwd=folder)
    written = np.stack([cv2.imread(str(path)) for path in sorted(folder.glob("out/*.png"))])
    assert len(written) == len(frames)
    return (written != frames).any(3)


def assert_hides(changed, expected):
    """All of it, and no more than 3 pixels around it."""
    assert changed[expected].all() if expected.sum() < 100 else changed[expected].mean() > 0.995
    assert not changed[cv2.dilate(np.uint8(expected), np.ones((7, 7))) == 0].any()


WEAK, STRONG = (10, 10, 40, 40), (80, 50, 140, 110)


@pytest.mark.parametrize(
    "steps",
    [
        ["boxes", "track"],
        ["boxes", {"track": {"keep": "tracked"}}],
        ["boxes", {"filter": {"min_score": 0.95}}],
        ["boxes", {"pick": {"largest": 1}}],
        [{"boxes": {"max_objects": 1}}],
    ],
    ids=str,
)
def test_what_a_later_step_or_a_cap_drops_stays_hidden(tmp_path, steps):
    faces = detector(tmp_path, "face", fractions(0.4, *WEAK), fractions(0.9, *STRONG))
    assert_hides(*changes(tmp_path, [faces, *steps, FACES]), area(WEAK, STRONG))


def test_without_strict_only_the_results_are_hidden(tmp_path):
    faces = detector(tmp_path, "face", fractions(0.4, *WEAK), fractions(0.9, *STRONG))
    steps = [faces, "boxes", {"pick": {"largest": 1}}, {"blur": {"margin": 0, "strict": False}}]
    assert_hides(*changes(tmp_path, steps), area(STRONG))


def test_a_box_that_track_smooths_is_hidden_where_it_was_found(tmp_path):
    boxes = [(x, 30, x + 50, 90) for x in (20, 20, 20, 20, 20, 20, 36)]
    frames = [NOISE | patches(WIDTH, HEIGHT, red=box) for box in boxes]
    finder = {"infer": {"model": patch_finder(tmp_path, side=WIDTH)}}
    steps = [finder, "boxes", "track", {"write_json": "out.jsonl"}, BLUR]
    changed = changes(tmp_path, steps, frames)[-1]
    last = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[len(frames) - 1])
    assert last["objects"][0]["box"][2] < 85
    assert changed[30:90, 85].mean() > 0.95 and not changed[:, 90:].any()


def test_a_skipped_frame_is_hidden_whole_although_tracks_are_carried_into_it(tmp_path):
    steps = [{"every": 2}, detector(tmp_path, "face", fractions(0.9, *STRONG)), "boxes", "track"]
    # The join is there since `write_images` leaves skipped frames out.
    steps += [FACES, {"filter": {"from": ["blur", "decode"]}}]
    *_, seen, skipped = changes(tmp_path, steps, [NOISE] * 6)
    assert_hides(seen, area(STRONG))
    assert_hides(skipped, area(ALL))


@pytest.mark.parametrize(
    ("before", "infer", "seen"),
    [
        ([], {}, ALL),
        ([], {"input": {"fit": "letterbox", "align": "top-left"}}, ALL),
        ([], {"tiles": [3, 2], "whole": False}, ALL),
        ([{"rotate": {"angle": 90}}, {"resize": {"size": 50, "fit": "letterbox"}}], {}, ALL),
        ([], {"input": {"fit": "cover"}}, (19, 0, 143, HEIGHT)),
        ([{"resize": {"size": HEIGHT, "fit": "cover"}}], {}, (20, 0, 141, HEIGHT)),
        ([LEFT], {}, (0, 0, 80, HEIGHT)),
        ([LEFT], {"tiles": 2}, (0, 0, 80, HEIGHT)),
        # Their padding lies over parts of the source image, and shows nothing of them.
        ([LEFT, {"resize": {"size": 64, "fit": "letterbox"}}], {}, (0, 0, 80, HEIGHT)),
        ([LEFT, {"rotate": {"angle": 30}}], {}, (0, 0, 80, HEIGHT)),
    ],
    ids=str,
)
def test_what_the_detector_was_not_shown_is_hidden(tmp_path, before, infer, seen):
    (changed,) = changes(tmp_path, [*before, detector(tmp_path, "face", **infer), "boxes", BLUR])
    if seen == ALL:
        assert not changed.any()
    else:
        assert_hides(changed, ~area(seen))


def test_all_around_a_warp_is_hidden(tmp_path):
    corners = [[60, 20], [100, 20], [150, 110], [10, 110]]
    inside = cv2.fillConvexPoly(np.zeros((HEIGHT, WIDTH), np.uint8), np.int32(corners), 1)
    warp = [
        {"warp": {"corners": corners}},
        {"resize": {"width": 40, "height": 400, "fit": "letterbox"}},
    ]
    assert_hides(
        *changes(tmp_path, [*warp, detector(tmp_path, "face"), "boxes", BLUR]), inside == 0
    )


def test_gaps_in_a_video_are_hidden_in_colour_too(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), cv2.resize(NOISE[::4, ::4] * 2, (160, 120)))
    steps = [{"decode": "in.png"}, {"convert": {"format": "nv12"}}]
    steps += [{"gst": {"launch": "identity", "geometry": "new"}}, LEFT]
    steps += [detector(tmp_path, "face"), "boxes", BLUR, {"write_images": "out.png"}]
    run_steps(tmp_path, steps)
    colour = cv2.cvtColor(cv2.imread(str(tmp_path / "out.png")), cv2.COLOR_BGR2YUV)[..., 1:]
    roughness = np.abs(np.diff(colour.astype(int), axis=0))
    assert roughness[:, 84:].mean() < roughness[:, :76].mean() / 2


def two_halves(folder, left, right):
    return [
        *(LEFT, detector(folder, left), {"boxes": {"name": "left"}}),
        {"crop": RIGHT["crop"] | {"from": "decode"}},
        *(detector(folder, right), {"boxes": {"name": "right"}}),
        {"filter": {"from": ["left", "right"]}},
    ]


def test_branches_that_share_the_frame_between_them_leave_no_gap(tmp_path):
    assert not changes(tmp_path, [*two_halves(tmp_path, "face", "face"), FACES])[0].any()


def test_a_detector_vouches_only_for_its_own_labels(tmp_path):
    halves = two_halves(tmp_path, "face", "plate")
    assert_hides(*changes(tmp_path, [*halves, FACES]), area((80, 0, WIDTH, HEIGHT)))
    assert_hides(*changes(tmp_path, [*halves, BLUR]), area(ALL))


def test_a_label_that_boxes_leaves_out_was_not_looked_for(tmp_path):
    steps = [{"infer": {"model": patch_finder(tmp_path)}}, {"boxes": {"labels": "red"}}]
    assert_hides(*changes(tmp_path, [*steps, {"blur": "green"}]), area(ALL))


def test_detectors_vouch_through_the_steps_that_name_them(tmp_path):
    steps = [detector(tmp_path, "face", name="faces"), detector(tmp_path, "plate", name="plates")]
    steps += [{"boxes": {"of": "plates"}}, {"boxes": {"of": "faces"}}, FACES]
    assert not changes(tmp_path, steps)[0].any()


def test_a_cascade_through_a_chain_of_models_hides_only_who_was_not_searched(tmp_path):
    people = detector(tmp_path, "person", fractions(0.8, *WEAK), fractions(0.9, *STRONG))
    first = constant_model(tmp_path / "first.onnx", 32, picture=np.zeros((1, 3, 32, 32)))
    crops = {"infer": {"model": first, "objects": "person", "min_size": 40}}
    steps = [people, "boxes", crops, detector(tmp_path, "face", feed="tensors"), "boxes", FACES]
    assert_hides(*changes(tmp_path, steps), area(WEAK))


def test_a_frame_that_one_of_two_detectors_skips_is_hidden(tmp_path):
    steps = [detector(tmp_path, "face"), {"boxes": {"name": "faces"}}]
    steps += [{"every": {"frames": 2, "from": "decode"}}, detector(tmp_path, "plate")]
    steps += [{"boxes": {"name": "plates"}}, {"blur": {"from": ["faces", "plates"]}}]
    both, one = changes(tmp_path, steps, [NOISE] * 2)
    assert not both.any()
    assert_hides(one, area(ALL))


@pytest.mark.parametrize(
    ("between", "infer", "unseen"),
    [
        ([], {}, []),
        ([], {"min_size": 40}, [WEAK]),
        ([{"pick": {"largest": 1}}], {}, [WEAK]),
        (["track"], {"once": "track"}, [WEAK, STRONG]),
        (["track"], {"when": "track_end"}, [WEAK, STRONG]),
    ],
    ids=str,
)
def test_in_a_cascade_a_person_whose_crop_was_not_searched_is_hidden(
    tmp_path, between, infer, unseen
):
    people = detector(tmp_path, "person", fractions(0.8, *WEAK), fractions(0.9, *STRONG))
    faces = detector(tmp_path, "face", objects="person", **infer)
    changed = changes(tmp_path, [people, "boxes", *between, faces, "boxes", FACES], [NOISE] * 5)
    assert_hides(changed[-1], area(*unseen))


def test_a_face_that_reaches_out_of_its_crop_is_hidden_whole(tmp_path):
    people = detector(tmp_path, "person", fractions(0.9, *STRONG))
    faces = detector(tmp_path, "face", (0.9, 0, -0.5, 0.5, 0.5), objects="person")
    changed = changes(tmp_path, [people, "boxes", faces, "boxes", FACES])
    assert_hides(*changed, area((80, 20, 110, 80)))


def test_a_users_detector_vouches_for_the_image_that_it_was_given(tmp_path):
    steps = [LEFT, "act", {"blur": "face"}]
    assert_hides(*changes(tmp_path, steps, plugins=[PROBES]), area((80, 0, WIDTH, HEIGHT)))


@pytest.mark.parametrize("order", [["boxes", "blur"], ["blur", "boxes"]])
def test_a_join_with_a_branch_from_before_the_blur_stays_hidden(tmp_path, order):
    steps = [detector(tmp_path, "face", fractions(0.9, *STRONG)), "boxes", FACES]
    assert_hides(*changes(tmp_path, [*steps, {"filter": {"from": order}}]), area(STRONG))


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (["blur", {"draw": {"from": ["boxes", "blur"], "image": "decode"}}], "no image of a step"),
        (["encode", "blur", {"write_payload": "a.jpg"}], "needs a payload"),
        (
            [
                "encode",
                {"blur": {"from": "boxes"}},
                {"write_payload": {"path": "a.jpg", "from": ["encode", "blur"]}},
            ],
            "needs a payload",
        ),
        (
            [
                {"blur": {"name": "a"}},
                {"blur": {"name": "b", "from": "boxes"}},
                {"draw": {"from": ["a", "b"]}},
            ],
            "put 'b' after the join",
        ),
    ],
)
def test_no_way_leads_around_a_blur(tmp_path, steps, message):
    start = [{"decode": "in.png"}, detector(tmp_path, "face"), "boxes"]
    assert message in fovea("check", write_pipeline(tmp_path, [*start, *steps]), expect=2).err


@pytest.mark.parametrize(
    ("person", "head"),
    [((20, 10, 40, 110), 25), ((20, 10, 70, 110), 30), ((20, 10, 140, 60), 50)],
    ids=["standing", "close up", "lying"],
)
def test_heads_are_hidden_even_of_people_whom_a_step_dropped(tmp_path, person, head):
    face = (100, 80, 130, 110)
    steps = [detector(tmp_path, "person", fractions(0.4, *person))]
    steps += [detector(tmp_path, "face", fractions(0.9, *face)), "boxes", "track"]
    blur = {"heads": "person", "margin": 0}
    top = (*person[:3], person[1] + head)
    assert_hides(*changes(tmp_path, [*steps, {"blur": blur}]), area(top))
    assert_hides(
        *changes(tmp_path, [*steps, {"blur": blur | {"objects": "face"}}]), area(top, face)
    )


def test_heads_are_hidden_wherever_no_one_looked_for_people(tmp_path):
    steps = [detector(tmp_path, "face"), LEFT, detector(tmp_path, "person"), "boxes"]
    steps.append({"blur": {"objects": "face", "heads": "person"}})
    assert_hides(*changes(tmp_path, steps), area((80, 0, WIDTH, HEIGHT)))
