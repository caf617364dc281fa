"""No password gets out, and no name can forge a line of the log."""

import json
import re

import pytest
from command import PROBES, fovea, run_steps, write_pipeline
from media import PASSWORD, clip, http_reply, picture, read_request, reply, serving

from dialect import chain, write

# PW stands for the password in what is given, and for the stars in what is shown.
URLS = [
    "rtsp://admin:PW@camera:554/cam/realmonitor?channel=1&subtype=0",
    "rtsp://admin:PW@[::1]:554/live",
    "http://camera/snap.cgi?user=admin&p=PW&channel=2",
    "http://camera/snap.cgi?PW",
    "http://camera/video#PW",
    "https://PW@camera/video",
    "srt://camera:9000?mode=caller&streamid=PW",
    "rtsp://camera/user=admin&password=PW&channel=1",
    "http://camera/token/PW/live.m3u8",
    "rtsp://camera/user=admin&p=PW&channel=1",
    "rtsp://admin:PW/live",
    "rtmp://server/live/PW",
    "rtsp:/admin:PW@camera/live",
    "rtsp//admin:PW@camera/live",
    "rtsp/admin:PW@camera/live",
    "rtsp;//admin:PW@camera/live",
    "rstp:/admin:PW@camera/live",
    "rtsp:///admin:PW@camera/live",
    "//admin:PW@camera/live",
    "admin:PW@camera/live",
    "admin:PW@192.0.2.1",
    "camera/snap.cgi?p=PW",
]


def shown(folder, url):
    graph = fovea("graph", write_pipeline(folder, [{"decode": url}]).name, cwd=folder).out
    return re.search(r"uri: (.*)\\non cpu", graph)[1].replace("&amp;", "&")


@pytest.mark.parametrize("url", URLS)
def test_a_password_is_hidden_and_the_rest_is_not(tmp_path, url):
    assert shown(tmp_path, url.replace("PW", PASSWORD)) == url.replace("PW", "***")


@pytest.mark.parametrize("password", ["zq@zq", "zq?zq=zq", "zq#zq", "12/zq", "zq zq", "zq:zq'"])
@pytest.mark.parametrize("url", ["rtsp://me:PW@camera/a", "me:PW@camera/a", "http://camera/?p=PW"])
def test_a_password_that_is_not_escaped_is_hidden_whole(tmp_path, url, password):
    assert shown(tmp_path, url.replace("PW", password)) == url.replace("PW", "***")


def test_a_long_random_name_of_a_stream_is_hidden(tmp_path):
    assert shown(tmp_path, "rtsps://nvr:7441/a9Xk2LmQ7pRt4VwZ") == "rtsps://nvr:7441/***"


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://camera/Streaming/Channels/101?transportmode=unicast",
        "rtsp://camera/h264Preview_01_main",
        "http://192.0.2.1:8080/logo@2x.png",
        "udp://@239.0.0.1:1234",
    ],
)
def test_a_url_with_no_secret_is_shown_whole(tmp_path, url):
    assert shown(tmp_path, url) == url


@pytest.mark.parametrize("url", [url for url in URLS if not re.match(r"\w+://", url)])
def test_a_mistyped_url_is_hidden_when_it_is_not_found(tmp_path, url):
    """Each is taken for a file. With two inputs, the streams are named after them."""
    url = url.replace("PW", PASSWORD)
    pipeline = write_pipeline(
        tmp_path, [{"decode": "${input}"}, "write_json"], params={"input": ""}
    )
    done = fovea("run", pipeline, url, "absent.mp4", "--verbose", cwd=tmp_path, expect=1)
    assert "***" in done.err and PASSWORD not in done.out + done.err


def test_a_query_is_hidden_in_results_and_in_ffmpegs_messages(tmp_path):
    body = clip(tmp_path / "a.ts").read_bytes()
    with serving("http", http_reply(body, {"Content-Length": len(body)})) as address:
        steps = [{"decode": f"{address}?u=me&p={PASSWORD}"}, "write_json"]
        done = fovea("run", write_pipeline(tmp_path, steps), "--verbose")
    assert done.results[0]["source"] == f"{address}?u=***&p=***".replace(PASSWORD, "***")
    assert PASSWORD not in done.err


def test_a_url_is_hidden_in_a_launch_line_and_in_gstreamers_log(tmp_path):
    launch = {"gst": {"launch": "identity name=${env:URL} ! identity name=user-pw=zq"}}
    path = write_pipeline(tmp_path, [{"counter": {"frames": 1}}, launch], plugins=[PROBES])
    environment = {"URL": f"rtsp://me:{PASSWORD}@camera/a", "GST_DEBUG": "GST_PIPELINE:4"}
    graph, run = (fovea(command, path, env=environment) for command in ("graph", "run"))
    assert "me:***@camera" in graph.out and "me:***@camera" in run.err
    assert not re.search(f"{PASSWORD}|zq", graph.out + run.err)


@pytest.mark.parametrize(
    "name", ["me:x@door.png", "cam:1@door/a.png", "a?p=1.png", "rtsp:/me:x@door/a.png"]
)
def test_a_files_name_stays_as_it_is(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    picture(tmp_path / name)
    assert run_steps(tmp_path, [{"decode": name}, "write_json"]).results[0]["source"] == name


def test_a_short_password_does_not_change_a_files_name_in_the_results(tmp_path):
    picture(tmp_path / "001234.png")
    steps = [{"decode": "001234.png"}, {"echo": {"secret": "1234"}}, "write_json"]
    done = fovea("run", write_pipeline(tmp_path, steps, plugins=[PROBES]).name, cwd=tmp_path)
    assert done.results[0]["source"] == "001234.png"


def test_import_takes_secrets_from_the_environment(tmp_path):
    body, asked = clip(tmp_path / "a.ts").read_bytes(), []

    def talk(reader, writer):
        asked.append(read_request(reader))
        writer.write(reply("HTTP/1.0 200 OK", {"Content-Length": len(body)}, body))

    with serving("http", talk) as address:
        camera = ("rtspsrc", {"rtspUrl": f"{address}?channel=1&p={PASSWORD}&t=zq"})
        imported = fovea("import", write(tmp_path, chain(camera, "videodecoder", "fakesink")))
        assert not re.search(f"{PASSWORD}|zq", imported.out + imported.err)
        assert "Set CAMERA_SECRET_2" in imported.out and "export CAMERA_SECRET=" in imported.err
        (tmp_path / "native.pipeline").write_text(imported.out)
        secrets = {"CAMERA_SECRET": PASSWORD, "CAMERA_SECRET_2": "zq"}
        fovea("run", tmp_path / "native.pipeline", env=secrets, timeout=20)
    assert f"?channel=1&p={PASSWORD}&t=zq " in str(asked[0])


def test_import_leaves_out_the_password_of_a_mistyped_url(tmp_path):
    camera = ("rtspsrc", {"rtspUrl": f"rtsp//me:{PASSWORD}@camera/a"})
    imported = fovea("import", write(tmp_path, chain(camera, "videodecoder", "fakesink")))
    assert '"rtsp//me:${env:CAMERA_SECRET}@camera/a"' in imported.out


FORGERIES = {
    "\n": "\\n",
    "\r": "\\r",
    "\x1b[2K": "\\x1b[2K",
    "\x9b2K": "\\x9b2K",
    "\udc9b2K": "\\x9b2K",
    "\u2028": "\\u2028",
}


@pytest.mark.parametrize("control", FORGERIES, ids=ascii)
def test_a_files_name_cannot_forge_a_line(tmp_path, control):
    """It also names its stream, in the warning and in the summary."""
    name = f"a{control}error: forged.png"
    (tmp_path / name).write_text("no picture")
    picture(tmp_path / "b.png")
    pipeline = write_pipeline(tmp_path, [{"decode": "${input}"}], params={"input": ""})
    lines = fovea("run", pipeline, name, "b.png", cwd=tmp_path, expect=1).err.splitlines()
    forged = [line for line in lines if "forged" in line]
    assert forged and all(f"a{FORGERIES[control]}error: forged" in line for line in forged)


def test_a_report_has_one_error_a_line(tmp_path):
    steps = [{"decode": "a.png"}, "one\nforged", "two\rforged"]
    (tmp_path / "a.pipeline").write_text(json.dumps({"streams": {"main": steps}}, indent=1))
    for command in ("check", "run"):
        lines = fovea(command, "a.pipeline", cwd=tmp_path, expect=2).err.splitlines()
        assert len(lines) == 2 and all(
            re.match(r"a.pipeline:\d+:\d+: error:", line) for line in lines
        )


@pytest.mark.parametrize("typed", ["password:zq9zq", "password=zq9zq", "password: *zq9zq"])
def test_a_mistake_in_the_yaml_shows_no_password(tmp_path, typed):
    path = tmp_path / "a.pipeline"
    path.write_text(f"streams: {{a: [decode: a.mp4, mqtt: {{host: a, {typed}}}]}}")
    err = fovea("check", path, expect=2).err
    assert "zq9zq" not in err and ("'password" in err or "put it in quotes" in err)
