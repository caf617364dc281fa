import cv2
import numpy as np
import pytest
from command import fovea, run_steps, write_pipeline
from media import clip, picture, quarters, read_picture
from PIL import Image


def steps(uri, *between, **properties):
    return [{"decode": {"uri": uri}}, *between, {"write_images": properties}]


def listing(folder):
    return sorted(path.name for path in folder.iterdir())


def test_each_picture_gets_a_file_of_the_current_image(tmp_path):
    picture(tmp_path / "in/cat.png")
    picture(tmp_path / "in/dog.bmp")
    run_steps(tmp_path, steps("in", {"resize": {"width": 48}}, path="new/out/{stem}.PNG"))
    assert listing(tmp_path / "new/out") == ["cat.PNG", "dog.PNG"]
    with Image.open(tmp_path / "new/out/dog.PNG", formats=["PNG"]) as written:
        assert np.array_equal(written, quarters(48, 32))


@pytest.mark.parametrize(("properties", "quality"), [({}, 90), ({"quality": 20}, 20)])
def test_jpeg_has_the_quality_asked_for(tmp_path, properties, quality):
    run_steps(tmp_path, steps(picture(tmp_path / "a.png"), path="ours.jpg", **properties))
    theirs = tmp_path / "theirs.jpg"
    cv2.imwrite(str(theirs), quarters()[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    assert np.array_equal(read_picture(tmp_path / "ours.jpg"), read_picture(theirs))


def test_fixed_path_holds_the_latest_frame(tmp_path):
    latest = {"write_images": {"path": "latest.png", "name": "latest"}}
    run_steps(tmp_path, steps(clip(tmp_path / "a.mp4"), latest, path="all/{frame}.png"))
    frames = sorted((tmp_path / "all").iterdir())
    assert len({path.read_bytes() for path in frames}) == 10
    assert (tmp_path / "latest.png").read_bytes() == frames[-1].read_bytes()


def test_sources_with_one_stem_do_not_overwrite_each_other(tmp_path):
    picture(tmp_path / "in/cat.bmp")
    picture(tmp_path / "in/cat.png", quarters(8, 8))
    picture(tmp_path / "in/dog.png")
    outcome = run_steps(tmp_path, steps("in", path="out/{stem}.png"), expect=1)
    assert "already written for" in outcome.err
    assert listing(tmp_path / "out") == ["cat.png", "dog.png"]
    assert np.array_equal(read_picture(tmp_path / "out/cat.png"), quarters())


def test_inputs_are_never_replaced(tmp_path):
    before = picture(tmp_path / "in/cat.jpg").read_bytes()
    run_steps(tmp_path, steps("in", path="in/{stem}.jpg", quality=1), expect=1)
    assert (tmp_path / "in/cat.jpg").read_bytes() == before


def test_unknown_extension_is_refused_by_check(tmp_path):
    pipeline = write_pipeline(tmp_path, steps(picture(tmp_path / "a.png"), path="{stem}.gif"))
    assert "must end in .jpg, .jpeg or .png" in fovea("check", pipeline, expect=2).err


def test_path_that_cannot_be_written_fails_and_leaves_nothing(tmp_path):
    (tmp_path / "out/a.png").mkdir(parents=True)
    outcome = run_steps(
        tmp_path, steps(picture(tmp_path / "a.bmp"), path="out/{stem}.png"), expect=1
    )
    assert "Is a directory" in outcome.err
    assert listing(tmp_path / "out") == ["a.png"]
