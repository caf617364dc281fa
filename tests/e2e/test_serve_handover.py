"""A site as an integrator sets it up and its owner uses it: in Chromium, with RTSP cameras."""

import csv
import signal
import time

import numpy as np
from browser import NEEDS_BROWSER, Page
from media import H264, ffmpeg
from rest import TOKEN, serve, until, write_file
from selenium.webdriver import Keys
from servers import RtspServer, free_port, needs
from toy import patch_finder, patches

pytestmark = [*NEEDS_BROWSER, needs("mediamtx")]

READ_TOKEN = "a-token-that-only-looks"
LABEL = "<img src=x>"
BARS = (
    "Chart.getChart(it)?.data.datasets.map((set) => [set.label, set.data.reduce((a, b) => a + b)])"
)


def walking_clip(path):
    """Every 3 seconds a patch walks down the middle, and then the scene is empty."""
    frames = [patches(160, 120, red=(60, 4 * step, 100, 30 + 4 * step)) for step in range(20)]
    frames += [patches(160, 120)] * 10
    source = "-f rawvideo -pix_fmt bgr24 -s 160x120 -r 10 -i -"
    ffmpeg(
        *source.split(), *H264.split(), "-g", 5, "-bf", 0, path, stdin=np.array(frames).tobytes()
    )
    return path


def add_camera(page, name, uri):
    page.click("#tab-wall")
    page.click("#add")
    page.fill("#add-name", name)
    page.fill("[name=input]", uri + Keys.ENTER)
    page.shows("#name", name)
    page.shows("#state", "Live")


def saved(server, step, key):
    steps = server.get("/v1/streams/door/config")["steps"]
    properties = [p for one in steps if one["name"] == step for p in one["properties"]]
    return next((p.get("value") for p in properties if p["name"] == key), None)


def draw_and_save(page, server):
    page.click("#mode-edit")
    page.click("#add-lines")
    page.stroke((0.1, 0.3), (0.9, 0.3))
    page.fill("[data-step=line1] [name=name]", "gate")
    page.stroke((0.3, 0.3), (0.3, 0.6), touch=True)  # the whole line
    page.stroke((0.9, 0.6), (0.95, 0.6))  # one end

    page.click("#add-zones")
    for corner in (0.2, 0.65), (0.8, 0.65), (0.8, 0.9), (0.2, 0.9), (0.2, 0.65):
        page.stroke(corner, touch=True)
    page.stroke((0.2, 0.9), (0.2, 0.98), touch=True)
    page.click("#add-alert")
    page.fill("[data-step=alert1] [name=name]", "visitor")
    page.click("[data-step=alert1] details summary")
    page.fill("[data-step=alert1] [name=cooldown]", "1h")

    page.click("#add-ignore")
    for corner in (0.02, 0.02), (0.2, 0.02), (0.02, 0.2):
        page.stroke(corner)
    page.click("#draw-done")

    page.click("[data-step=boxes] > summary")
    page.fill("[data-step=boxes] [name=min_score]", "7")
    page.click("#save")
    page.shows("[data-step=boxes] .field .error", "min_score")
    assert saved(server, "gate", "points") is None
    assert server.stream("door")["state"] == "running"
    page.fill("[data-step=boxes] [name=min_score]", "0.4")
    page.click("#save")
    page.shows("#save-state", "Saved")

    assert saved(server, "ignored1", "points")
    page.click("[data-step=ignored1] > summary")
    page.click("[data-step=ignored1] .delete")
    page.click("#save")
    page.shows("#save-state", "Saved")


def check_the_edits(server):
    zone = [[0.2, 0.65], [0.8, 0.65], [0.8, 0.9], [0.2, 0.98]]
    np.testing.assert_allclose(
        saved(server, "gate", "points"), [[0.1, 0.6], [0.95, 0.6]], atol=0.01
    )
    np.testing.assert_allclose(saved(server, "zone1", "points"), zone, atol=0.01)
    assert saved(server, "visitor", "zone") == "zone1"
    assert saved(server, "visitor", "cooldown") == 3600
    assert saved(server, "boxes", "min_score") == 0.4
    assert saved(server, "ignored1", "points") is None


def crossings_in_the_chart(page):
    return dict(pair for bars in page.each(".plot canvas", BARS) for pair in bars or []).get(
        "in", 0
    )


def check_the_counts(page, folder, at_least):
    page.click("#tab-counts")
    page.click("#range-week")
    until(lambda: crossings_in_the_chart(page) >= at_least)
    page.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)}
    )
    page.click("#csv")
    (table,) = until(lambda: list(folder.glob("counts-week-*.csv")))
    rows = [
        row for row in csv.DictReader(table.open(encoding="utf-8-sig")) if row["name"] == "gate"
    ]
    assert {(row["label"], row["direction"]) for row in rows} == {(LABEL, "in")}
    assert sum(int(row["count"]) for row in rows) >= at_least


def check_the_heat_map(page):
    """The patch's foot goes down the middle, and nowhere else."""
    page.click("#mode-heat")
    page.shows("#heat-most", "in one spot")
    column = "it.getContext('2d').getImageData(it.width * {}, 0, 1, it.height).data.some(Boolean)"
    assert [page.each("#heat", column.format(x)) for x in (0.1, 0.5, 0.9)] == [
        [False],
        [True],
        [False],
    ]


def check_playback(page, alert):
    card = f"#timeline [data-id='{alert}']"
    page.click("#tab-alerts")
    page.shows(card, LABEL)
    until(lambda: page.each(f"{card} img", "it.naturalWidth") == [160])
    page.click(f"{card} a")
    page.shows("#player", "visitor")
    page.refresh()
    (began,) = until(lambda: page.each("#clip", "it.currentTime"))
    until(lambda: page.each("#clip", "it.currentTime")[0] > began)
    assert page.each("#clip", "it.videoWidth") == [160]
    urls = " ".join(page.execute_script("return performance.getEntries().map((it) => it.name)"))
    assert "/clip" in urls and READ_TOKEN not in urls
    page.click("#player-close")


def test_a_site_is_set_up_killed_and_found_again(tmp_path):
    model = patch_finder(tmp_path, labels=(LABEL, "green", "blue"))
    steps = [
        {"decode": {"uri": "${input}"}},
        {"infer": {"model": model}},
        {"boxes": {"min_score": 0.2}},
    ]
    file = write_file(tmp_path, "shop", steps, params={"input": None})
    arguments = [file, "--allow-camera", "127.0.0.1", "--data", "data", "--port", str(free_port())]
    options = {"token": TOKEN, "env": {"FOVEA_READ_TOKEN": READ_TOKEN}}
    clip = walking_clip(tmp_path / "walk.mp4")
    with RtspServer(tmp_path).start() as cameras, Page() as page:
        # There it is noon, so that "today" lasts.
        zone = f"Etc/GMT{time.gmtime().tm_hour - 12:+d}"
        page.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": zone})
        cameras.publish(clip, "yard").publish(clip, "door")
        with serve(tmp_path, *arguments, **options, exit_code=-signal.SIGKILL) as server:
            page.get(server.url)
            page.sign_in(TOKEN)
            for name in "yard", "door":
                add_camera(page, name, cameras.uri(name))
            draw_and_save(page, server)
            check_the_edits(server)

            page.click("#mode-live")
            until(lambda: crossings_in_the_chart(page) >= 2)
            page.shows("#events", "visitor")
            check_the_heat_map(page)

            def recorded():
                alerts = server.get("/v1/history?type=alert")["events"]
                return [one["id"] for one in alerts if "clip" in one and not one.get("recording")]

            alert = until(recorded)[-1]
            crossings = until(lambda: crossings_in_the_chart(page))
            shown = page.each("#events li", "it.dataset.id")
            server.process.kill()
            page.shows("#unreachable", "not answering")
        assert len(shown) >= 5

        with serve(tmp_path, *arguments, **options) as server:
            check_the_edits(server)
            page.click("#mode-edit")
            until(lambda: {"gate", "zone1"} <= set(page.each("#board text", "it.textContent")))

            page.click("#sign-out")
            page.resize(360, 740)
            page.sign_in(READ_TOKEN)
            page.shows("#state", "Live")
            assert page.each("#mode-edit, #editor", "it.id") == []
            assert page.fits_its_width()
            page.click("#all-events")
            until(lambda: page.each("#timeline [data-id]", "it.id"))
            while not set(shown) <= set(page.each("#timeline [data-id]", "it.dataset.id")):
                count = len(page.each("#timeline [data-id]", "it.id"))
                page.click("#older")
                until(lambda count=count: len(page.each("#timeline [data-id]", "it.id")) > count)

            check_playback(page, alert)
            assert page.fits_its_width()
            check_the_counts(page, tmp_path, crossings)
            assert page.fits_its_width()
            page.click("#tab-wall")
            page.shows("#summary", "2 of 2 live")
            page.shows("#streams .today", "gate")
            page.shows("#streams .now", "zone1")
            assert page.each("#add, img[src=x]", "it.id") == []
            assert page.fits_its_width()
        assert page.faults() == []
