"""What an application gets in its log handler, and in its environment."""

import logging

from setups import python

import fovea


def test_a_files_name_cannot_forge_a_line_of_the_log(tmp_path, caplog):
    (tmp_path / "a\nforged\x1b.png").write_text("no picture")
    with caplog.at_level(logging.WARNING):
        (result,) = fovea.run(f"streams: {{a: [decode: '{tmp_path}']}}")
    assert result.source.endswith("a\nforged\x1b.png")
    assert "a\\nforged\\x1b.png" in caplog.text and "\nforged" not in caplog.text


def test_importing_the_package_turns_the_runtimes_telemetry_off(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    assert python("-c", "import os, fovea; print(os.environ['ORT_DISABLE_TELEMETRY'])") == "1\n"
