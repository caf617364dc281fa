"""The page of `fovea serve`, in Chromium."""

import json
import shutil

import cv2
import numpy as np
import pytest
from command import fovea
from media import PASSWORD, serving
from rest import CAMERA, TOKEN, serve, until, write_file
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from toy import patch_finder, patches

from support import BUILD

pytestmark = [
    pytest.mark.skipif(BUILD.name == "sanitize", reason="the page is tested in the release build"),
    pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs Chromium and chromedriver"),
]


class Page(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        for flag in (
            "headless=new",
            "no-sandbox",
            "disable-gpu",
            "disable-dev-shm-usage",
            "disable-background-networking",
            "disable-component-update",
            "no-proxy-server",
            "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "window-size=1400,1100",
        ):
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        # With the driver's path given, Selenium downloads nothing.
        super().__init__(options, webdriver.ChromeService(shutil.which("chromedriver")))

    def part(self, selector):
        return self.find_element("css selector", selector)

    def shows(self, selector, text):
        script = "const it = document.querySelector(arguments[0]);"
        script += "return it?.checkVisibility() && it.innerText"
        until(lambda: text in (self.execute_script(script, selector) or ""))

    def press(self, *keys):
        ActionChains(self).send_keys(*keys).perform()

    def tab_to(self, id):
        until(
            lambda: self.switch_to.active_element.get_attribute("id") == id or self.press(Keys.TAB)
        )

    def picture(self):
        png = np.frombuffer(self.part("#picture").screenshot_as_png, np.uint8)
        return cv2.imdecode(png, cv2.IMREAD_COLOR)

    def faults(self):
        """Errors of scripts and of the content policy; a refused request is the server's answer."""
        return [entry for entry in self.get_log("browser") if entry["source"] != "network"]


def draw_with_the_pointer(page):
    page.part("#draw-zone").click()
    area = page.part("#sketch")
    width, height = area.size["width"], area.size["height"]
    actions = ActionChains(page, duration=0)
    for x, y in (-0.25, -0.25), (0.25, -0.25), (0, 0):
        actions.move_to_element_with_offset(area, int(x * width), int(y * height)).click()
    actions.click_and_hold().move_by_offset(0, height // 4).release().perform()
    text = page.part("#yaml").text
    assert text.startswith("- zones: {name: area, points: [[")
    points = json.loads(text[text.index("[") : -1])
    np.testing.assert_allclose(points, [[0.25, 0.25], [0.75, 0.25], [0.5, 0.75]], atol=0.01)
    return text


def draw_with_the_keyboard(page):
    page.tab_to("draw-line")
    page.press(Keys.ENTER, Keys.LEFT * 20, Keys.ENTER, Keys.UP, Keys.ENTER, Keys.BACKSPACE)
    page.press(Keys.DOWN, Keys.RIGHT * 40, Keys.ENTER)
    assert page.part("#yaml").text == "- lines: {name: door, points: [[0.1, 0.5], [0.9, 0.5]]}"
    page.tab_to("shape-name")
    page.press('a: "${b}", #c')
    page.tab_to("copy")
    page.press(Keys.ENTER)
    page.shows("#copied", "Copied")
    page.set_permissions("clipboard-read", "granted")
    return page.execute_script("return navigator.clipboard.readText()")


def check_watching(page, folder):
    page.shows("#veil", "Waiting for a picture")
    cv2.imwrite(str(folder / "in.png"), patches(128, 128, blue=(32, 48, 96, 112)))
    page.part("#file").send_keys(str(folder / "in.png"))

    def box_is_drawn():
        """The picture has no green; the outline around its blue patch has."""
        picture = page.picture()
        row = picture[picture.shape[0] * 80 // 128]
        edges = (4 + np.flatnonzero(row[4:-4, 1] > 100)) * 128 / len(row)
        return row[len(row) // 2, 0] > 240 and set(edges.round()) == {32, 96}

    until(box_is_drawn)
    page.shows("#graph", "boxes")

    steps = [draw_with_the_keyboard(page), draw_with_the_pointer(page)]
    drawn = folder / "drawn.pipeline"
    start = ["- input", "- infer: {model: patches.card}", "- boxes", "- track"]
    drawn.write_text("\n    ".join(["streams:\n  main:", *start, *steps]))
    assert 'a: \\"${b}\\", #c' in fovea("graph", drawn).out

    page.part("#streams li:nth-child(2) a").send_keys(Keys.ENTER)
    page.shows("#name", "<b>camera</b>")
    page.shows("#events", "<img src=x>")
    before = page.picture().mean()
    until(lambda: page.picture().mean() != before)

    page.part("#streams li:nth-child(4) a").click()
    page.shows("#veil", "The camera is offline")
    page.shows("#events", "offline")
    assert PASSWORD not in page.page_source

    page.part("#streams li:nth-child(3) a").click()
    page.shows("#veil", "missing.mp4")
    page.shows("#state", "Failed")
    page.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride",
        {"width": 340, "height": 700, "deviceScaleFactor": 1, "mobile": False},
    )
    assert page.execute_script("return document.documentElement.scrollWidth") <= 340


def check_removing_and_adding(page, server):
    for name in "photos", "<b>camera</b>", "away":
        server.remove(name)
    page.tab_to("remove")
    page.press(Keys.ENTER)
    page.tab_to("remove-confirm")
    page.press(Keys.ENTER)
    page.shows("#empty", "No streams yet")

    page.tab_to("add-first")
    page.press(Keys.ENTER)
    page.shows("#add-params", "frames")
    page.press(Keys.TAB, "new", Keys.TAB, "many", Keys.ENTER)
    page.shows("#add-error", "must be a whole number")
    page.press(Keys.BACKSPACE * 4, "3", Keys.ENTER)
    page.shows("#name", "new")
    page.shows("#state", "Finished")
    assert server.stream("new")["frames"] == 3


@pytest.fixture
def silent_camera():
    with serving("rtsp", lambda reader, writer: None) as address:
        yield address


# One test, so that parallel workers start one browser between them.
def test_the_page_as_a_user_goes_through_it(tmp_path, silent_camera):
    streams = {
        "photos": ["input", {"infer": {"model": patch_finder(tmp_path)}}, "boxes", "output"],
        "<b>camera</b>": [
            CAMERA,
            {"act": {"action": "event", "label": "<img src=x>", "every": 10}},
        ],
        "broken": [{"decode": {"uri": "missing.mp4"}}],
        "away": [{"decode": {"uri": silent_camera}}],
    }
    counting = [{"counter": {"frames": "${frames}"}}]
    files = [
        write_file(tmp_path, "counting", counting, params={"frames": None}),
        write_file(tmp_path, "shop", streams),
    ]
    with Page() as page:
        with serve(tmp_path, *files, token=TOKEN) as server:
            page.get(server.url)
            page.shows("#sign-in", "needs its token")
            page.press("wrong", Keys.ENTER)
            page.shows("#token-error", "wrong")
            page.press(TOKEN, Keys.ENTER)
            check_watching(page, tmp_path)
            check_removing_and_adding(page, server)
        page.shows("#unreachable", "not answering")
        assert page.faults() == []


def test_a_plugins_own_type_and_a_class_map_are_drawn_on_the_page(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), patches(320, 240, red=(160, 80, 280, 200)))
    steps = [
        {"decode": "in.png"},
        {"infer": patch_finder(tmp_path)},
        "boxes",
        "centroid",
        "furnish",
    ]
    path = write_file(tmp_path, "own", steps, plugins=[BUILD / "lib" / "test" / "custom.so"])
    with serve(tmp_path, path) as server, Page() as page:
        page.get(server.url)

        def cyan():
            picture = cv2.resize(page.picture(), (320, 240), interpolation=cv2.INTER_AREA)
            rows, columns = np.nonzero(np.abs(picture.astype(int) - (255, 255, 0)).max(2) < 40)
            return len(rows) and (picture, columns.mean(), rows.mean())

        picture, x, y = until(cyan)
        assert (x, y) == pytest.approx((220, 140), abs=3)
        # Class 1 of the map, half over black, in the palette's second colour.
        assert picture[23, 55] == pytest.approx((0, 88, 128), abs=12)
        assert page.faults() == []
