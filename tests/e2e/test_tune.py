"""`fovea tune`, on steps that sleep, so that what is faster is beyond doubt."""

import json
import re

import cv2
from command import PROBES, fovea, write_pipeline
from toy import patch_finder, patches


def outcomes(errors):
    return dict(re.findall(r"^  (\S+(?: \S+)?)  .*a second: (.*)$", errors, re.M))


def test_it_keeps_a_gain_but_not_a_loss_or_noise_and_run_applies_the_file(tmp_path):
    steps = [
        {"counter": {"frames": 8}},
        {"act": {"name": "slow", "action": "wait", "seconds": 0.07, "enabled": "${careful}"}},
        {"act": {"name": "finder", "enabled": "${careful}"}},
        "write_json",
    ]
    path = write_pipeline(tmp_path, steps, plugins=[PROBES], params={"careful": True})
    tries = ["--try=slow.label=same", "--try=careful=false", "--try=slow.seconds=0"]
    errors = fovea("tune", path, *tries, cwd=tmp_path, env={"FOVEA_THREADS": 1}).err
    assert outcomes(errors) == {
        "slow.label=same": "no sure gain",
        "careful=false": "faster, but loses 100.00 points",
        "slow.seconds=0": "faster, and kept",
    }
    assert (tmp_path / "test.settings").read_text().splitlines()[1:] == ["slow.seconds=0"]
    assert len(fovea("run", path, "--settings", tmp_path / "test.settings").results) == 8


def test_it_tries_a_models_and_a_decoders_settings_on_a_dataset(tmp_path):
    for i in range(8):
        cv2.imwrite(str(tmp_path / f"{i}.png"), patches(32, 32, red=(8, 8, 24, 24)))
        (tmp_path / f"{i}.txt").write_text("0 0.5 0.5 0.5 0.5")
    (tmp_path / "classes.txt").write_text("red")
    infer = {"model": patch_finder(tmp_path, side=32, batch="n")}
    path = write_pipeline(tmp_path, [{"decode": {"uri": "a.mp4"}}, {"infer": infer}, "boxes"])
    arguments = ["--dataset", tmp_path, "-o", tmp_path / "out" / "fast"]
    errors = fovea("tune", path, *arguments, env={"FOVEA_THREADS": 2}).err
    tried = {"infer.workers=0 infer.threads=2", "infer.workers=1", "infer.batch=4"}
    assert tried <= set(outcomes(errors)) and "mAP on the dataset" in errors
    scored = fovea("eval", path, tmp_path, "--settings", tmp_path / "out" / "fast", "--json")
    assert json.loads(scored.out)["ap"] == 100


def test_it_refuses_what_it_cannot_time_and_a_file_that_is_not_its_own(tmp_path):
    path = write_pipeline(tmp_path, [{"counter": {"frames": 3}}], plugins=[PROBES])
    assert "too few frames" in fovea("tune", path, cwd=tmp_path, expect=1).err
    assert "would be lost" in fovea("tune", path, "-o", path, expect=2).err
    assert "no step 'x'" in fovea("tune", path, "--try", "x.y=1", cwd=tmp_path, expect=2).err


def test_the_threads_of_a_users_step_are_tried_within_their_bounds(tmp_path):
    (tmp_path / "set").mkdir()
    for i in range(8):
        cv2.imwrite(str(tmp_path / f"set/{i}.png"), patches(32, 32))
        (tmp_path / f"set/{i}.txt").write_text("0 0.5 0.5 0.5 0.5")
    steps = [{"gallery": {"picture": "set/0.png"}}, "act"]
    path = write_pipeline(tmp_path, steps, plugins=[PROBES])
    errors = fovea("tune", path, "--dataset", "set", cwd=tmp_path, env={"FOVEA_THREADS": 4}).err
    assert set(outcomes(errors)) == {"gallery.threads=2"}
