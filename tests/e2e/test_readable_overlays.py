"""Colours, the places of captions, arrows and alerts in `draw`, on the black frames of `replay`."""

import numpy as np
from command import PROBES, fovea, write_pipeline
from media import read_picture

from scenes import Frame, Seen, events, replay, standing

SIZE = (320, 240)


def draw(folder, frames, steps):
    """Each frame's picture as RGB, by its number, and the results."""
    frames = [Frame(objects, size=SIZE) for objects in frames]
    results = replay(folder, frames, [*steps, {"write_images": "out/{frame}.png"}])
    pictures = {int(path.stem): read_picture(path) for path in (folder / "out").iterdir()}
    return {
        number: np.atleast_3d(picture).astype(int) for number, picture in pictures.items()
    }, results


def lit(picture):
    return picture.max(2) > 0


def is_red(pixels):
    return (pixels[..., 0] > 200) & (pixels[..., 1:].max(-1) < 80)


def is_green(pixels):
    return pixels[..., 1] > pixels[..., ::2].max(-1) + 60


def test_colours_go_by_meaning_unless_they_are_set(tmp_path):
    traits = [
        {"label": label} for label in ("no_mask", "NO-Hardhat", "mask", "car", "helmet", "dog")
    ]
    traits += [{"label": "face", "colour": "without_mask"}, {"label": "cat"}, {"label": "nose"}]
    objects = [Seen((10 + 34 * i, 100, 40 + 34 * i, 150), **each) for i, each in enumerate(traits)]
    line = {"lines": {"name": "door", "points": [[10, 200], [100, 200]]}}
    colors = {"car": "orange", "helmet": "#102030", "door": "blue"}
    pictures, _ = draw(tmp_path, [objects], ["track", line, {"draw": {"colors": colors}}])
    outlines = pictures[0][115, 10::34][: len(objects)]
    assert np.flatnonzero(is_red(outlines)).tolist() == [0, 1, 6]
    assert np.flatnonzero(is_green(outlines)).tolist() == [2]
    assert outlines[3:5].tolist() == [[255, 165, 0], [0x10, 0x20, 0x30]]
    assert pictures[0][200, 90].tolist() == [0, 0, 255]


def test_a_colour_that_is_none_is_named(tmp_path):
    steps = [{"replay": {"path": __file__}}, {"draw": {"colors": {"car": "ff8000"}}}]
    errors = fovea("check", write_pipeline(tmp_path, steps, plugins=[PROBES]), expect=2).err
    assert "'ff8000' is no colour for 'car'" in errors


def test_tracks_share_their_labels_colour_unless_asked(tmp_path):
    pair = [standing(60, 200), standing(200, 200)]
    for color_by, same in ("label", True), ("track", False):
        pictures, _ = draw(tmp_path, [pair], ["track", {"draw": {"color_by": color_by}}])
        assert (pictures[0][170, 40] == pictures[0][170, 180]).all() == same


def test_captions_keep_off_faces_and_each_other(tmp_path):
    corners = [(100, 100), (124, 100), (148, 100), (100, 74), (130, 128), (0, 0), (290, 0)]
    faces = [Seen((x, y, x + 20, y + 22), "face") for x, y in corners]
    pictures, _ = draw(tmp_path, [faces, *([face] for face in faces)], ["draw"])
    for x, y in corners:
        assert not lit(pictures[0])[y + 2 : y + 20, x + 2 : x + 18].any()
    # A caption that covered another, or was left out, would make the whole less than its parts.
    ground = pictures[0][110, 100]
    together, *alone = ((pictures[i] == ground).all(2).sum() for i in range(len(pictures)))
    assert together == sum(alone)


def test_a_caption_keeps_off_the_head_of_someone_behind(tmp_path):
    behind, before = Seen((100, 60, 150, 200), score=0.6), Seen((104, 86, 170, 230))
    pictures, _ = draw(tmp_path, [[before, behind]], ["draw"])
    assert not lit(pictures[0])[63:85, 108:142].any()


def test_a_caption_does_not_jump_with_a_jittering_neighbour(tmp_path):
    def frame(i):
        return [Seen((100, 100, 130, 130), "face"), Seen((100, 50, 130, 83 + 8 * (i % 2)), "face")]

    pictures, _ = draw(tmp_path, map(frame, range(9)), ["track", {"draw": {"trail": 0}}])
    below = [lit(pictures[i])[133:140, 100:130].any() for i in range(9)]
    assert np.count_nonzero(np.diff(below)) == 1


def test_an_arrow_points_the_way_that_is_counted(tmp_path):
    walk = [[standing(30, y, 20, 30)] for y in range(60, 200, 10)]
    for points, goes_down in ([[0, 120], [320, 120]], True), ([[320, 120], [0, 120]], False):
        steps = ["track", {"lines": {"points": points, "only": "in"}}, "draw"]
        pictures, results = draw(tmp_path, walk, steps)
        above, below = (
            lit(pictures[0])[rows, 160].any() for rows in (np.s_[104:117], np.s_[123:136])
        )
        assert (bool(events(results, "cross")), below, above) == (
            goes_down,
            goes_down,
            not goes_down,
        )


class TestAnAlertsSnapshot:
    """One bare face has had its alert when a second gets its own; a third has a mask."""

    first, masked = Seen((40, 100, 80, 150), "no_mask"), Seen((140, 100, 180, 150), "mask")
    second = Seen((240, 100, 280, 150), "no_mask")
    frames = [[first, masked]] * 5 + [[first, masked, second]] * 8

    def last_snapshot(self, folder, **properties):
        steps = ["track", {"alert": {"objects": "no_mask", "for": 0.15}}, {"tone": {"offset": 100}}]
        pictures, results = draw(
            folder, self.frames, [*steps, {"draw": {"image": "tone", **properties}}]
        )
        earlier, later = (event["frame"] for event in events(results, "alert"))
        assert earlier < later
        return pictures[later], pictures[later + 1]

    def test_only_the_culprit_has_colour_and_its_face_is_clear(self, tmp_path):
        snapshot, after = self.last_snapshot(tmp_path)
        colored = np.ptp(snapshot, axis=2) > 20
        assert not colored[:, :200].any() and is_red(snapshot[125, 230:240]).sum() >= 4
        assert (snapshot[100:147, 240:280] == 100).all() and (snapshot[200:] == 100).all()
        assert is_red(after[125, 40]) and is_green(after[125, 140])

    def test_a_draw_for_snapshots_alone_dims_the_rest(self, tmp_path):
        snapshot, _ = self.last_snapshot(tmp_path, when="alert")
        assert (snapshot[100:150, 240:280] == 100).all() and (snapshot[200:] == 50).all()


def test_nothing_redraws_what_blur_has_hidden(tmp_path):
    """`furnish` gives a car at (1, 2, 31, 42) keypoints and a colour, and a class map across it."""
    zoom = [{"crop": {"x": 0, "y": 0, "width": 80, "height": 60}}, {"resize": {"width": 960}}]

    def picture(*steps):
        return draw(tmp_path, [[]], ["furnish", *steps, *zoom, {"draw": {"image": "resize"}}])[0][0]

    shown, hidden = picture(), picture({"blur": "car"})
    np.testing.assert_array_equal(picture({"blur": {"objects": "car", "redraw": True}}), shown)
    keypoint, map_inside, map_outside = (72, 60), (270, 100), (270, 700)
    for place in keypoint, map_inside:
        assert lit(shown)[place] and not lit(hidden)[place]
    assert lit(hidden)[map_outside]
    caption = np.s_[:20, 100:]  # the car's, which loses the colour
    assert 0.5 < lit(hidden)[caption].sum() / lit(shown)[caption].sum() < 0.9


def test_a_vehicle_does_not_show_the_text_of_its_hidden_plate(tmp_path):
    """The text is the vehicle's, as after `vote`. In the second frame no plate is found."""

    def pictures(text, *steps):
        car, plate = (
            Seen((60, 60, 260, 200), "car", colour=text),
            Seen((140, 170, 190, 185), "plate"),
        )
        return draw(tmp_path, [[car, plate], [car]], [*steps, "draw"])[0]

    blur = {"blur": "plate"}
    for steps, shown in ([blur], [False, True]), (["track", blur], [False, False]):
        one, other = pictures("AB123", *steps), pictures("XY987", *steps)
        assert [(one[frame] != other[frame]).any() for frame in (0, 1)] == shown
