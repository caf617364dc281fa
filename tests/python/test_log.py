"""What an application gets in its log handler, and in its environment."""

import logging

from setups import python, until

import fovea
from dialect import chain, write
from e2e.media import clip
from fovea.mxvision import StreamManagerApi


def test_a_files_name_cannot_forge_a_line_of_the_log(tmp_path, caplog):
    (tmp_path / "a\nforged\x1b.png").write_text("no picture")
    with caplog.at_level(logging.WARNING):
        (result,) = fovea.run(f"streams: {{a: [decode: '{tmp_path}']}}")
    assert result.source.endswith("a\nforged\x1b.png")
    assert "a\\nforged\\x1b.png" in caplog.text and "\nforged" not in caplog.text


def test_importing_the_package_turns_the_runtimes_telemetry_off(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    assert python("-c", "import os, fovea; print(os.environ['ORT_DISABLE_TELEMETRY'])") == "1\n"


def test_results_that_a_script_is_too_slow_for_are_not_dropped_in_silence(tmp_path, caplog):
    video = ("rtspsrc", {"rtspUrl": clip(tmp_path / "a.mp4", frames=300)})
    path = write(tmp_path, chain(video, "videodecoder", "dataserialize", "appsink"))
    api = StreamManagerApi()
    assert api.InitManager() == 0 and api.CreateMultipleStreamsFromFile(str(path)) == 0
    until(lambda: "the oldest are dropped" in caplog.text)
    api.DestroyAllStreams()
    assert caplog.text.count("256 results are waiting") == 1
