"""The page of `fovea serve`, in Chromium."""

import cv2
import numpy as np
import pytest
from browser import NEEDS_BROWSER, Page
from media import PASSWORD, serving
from rest import CAMERA, TOKEN, serve, until, write_file
from selenium.webdriver import Keys
from toy import patch_finder, patches

from scenes import Frame, Seen, write_script
from support import BUILD

pytestmark = NEEDS_BROWSER
PLATE = "AB123CD"


def open_camera(page, number):
    page.click("#tab-wall")
    page.click(f"#streams li:nth-child({number}) a")


def check_watching(page, folder):
    open_camera(page, 1)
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
    page.click("#health summary")
    page.shows("#graph", "boxes")

    open_camera(page, 2)
    page.shows("#name", "<b>camera</b>")
    page.shows("#events", "<img src=x>")
    before = page.picture().mean()
    until(lambda: page.picture().mean() != before)
    page.refresh()
    page.shows("#name", "<b>camera</b>")
    page.click("#all-events")
    page.shows("#timeline", "<img src=x>")
    assert page.each("main b, main img[src=x]", "it.tagName") == []

    open_camera(page, 4)
    page.shows("#veil", "The camera is offline")
    page.shows("#events", "offline")
    assert PASSWORD not in page.page_source

    open_camera(page, 3)
    page.shows("#veil", "missing.mp4")
    page.shows("#state", "Failed")


def check_that_hidden_text_stays_hidden(page):
    for number, shown in (5, True), (6, False):
        open_camera(page, number)
        page.shows("#events", "votes: ")
        assert (PLATE in page.part("#events").text) == shown
        page.click("#all-events")
        page.shows("#timeline", "votes: ")
        assert (PLATE in page.part("#timeline").text) == shown


def check_drawing_by_keyboard(page, server):
    open_camera(page, 1)
    page.click("#mode-edit")
    page.shows("#add-lines")
    page.tab_to("add-lines")
    page.press(Keys.ENTER, Keys.LEFT * 20, Keys.ENTER, Keys.RIGHT * 40, Keys.ENTER)
    # The whole line goes down, and then its first end goes up.
    page.press(Keys.DOWN * 5, Keys.TAB, Keys.UP * 10)
    (text,) = page.execute_script(
        "return [...document.querySelectorAll('.yaml')].map((it) => it.value)"
    )
    assert text == '- lines: {name: "line1", points: [[0.1, 0.4], [0.9, 0.6]]}'
    page.back()
    page.click("#confirm-cancel")
    page.shows("#save-state", "Not saved yet")
    assert page.current_url.endswith("mode=edit")
    page.click("#tab-wall")
    page.shows("#confirm-dialog", "Leave without saving?")
    page.click("#confirm")
    page.shows("#summary")
    assert not server.get("/v1/streams/photos/config")["edited"]


def config_of(server):
    steps = server.get("/v1/streams/hall/config")["steps"]
    return {one["name"]: {p["name"]: p.get("value") for p in one["properties"]} for one in steps}


def save(page):
    page.click("#save")
    page.shows("#save-state", "Saved")


def check_editing_the_files_own_shapes(page, server, folder):
    """The picture is 128 pixels a side."""
    server.ask("POST", "/v1/streams/hall/pictures", (folder / "in.png").read_bytes())
    open_camera(page, 7)
    page.click("#mode-edit")
    page.shows("#rules", "<i>till</i>")
    page.stroke((0.3, 0.3), (0.55, 0.3))
    page.fill("[data-step='<i>till</i>'] [name=name]", "desk")
    page.click("#add-bays")
    for corner in (0.1, 0.8), (0.3, 0.8), (0.3, 0.95), (0.1, 0.8):
        page.stroke(corner)
    save(page)
    config = config_of(server)
    np.testing.assert_allclose(
        config["desk"]["points"], [[0.5, 0.25], [0.75, 0.25], [0.5, 0.5]], atol=0.01
    )
    assert config["wait"]["zone"] == "desk"
    assert list(config["bay1"]["areas"]) == ["P1"]

    page.click("[data-step=desk] > summary")
    page.click("#delete-shape")
    change = {"change": "boxes", "values": {"min_score": 0.45}}
    server.ask("PATCH", "/v1/streams/hall/config", {"changes": [change]})
    page.click("#save")
    page.shows("#save-error", "Someone else")
    save(page)
    config = config_of(server)
    assert not {"desk", "wait"} & set(config) and config["boxes"]["min_score"] == 0.45


def check_removing_and_adding(page, server):
    for name in "photos", "<b>camera</b>", "away", "plain", "blurred", "hall":
        server.remove(name)
    page.get(f"{server.url}/#stream=broken&mode=edit")
    page.tab_to("remove")
    page.press(Keys.ENTER)
    page.tab_to("confirm")
    page.press(Keys.ENTER)
    page.shows("#empty", "No cameras yet")

    page.tab_to("add")
    page.press(Keys.ENTER)
    page.shows("#add-params", "Frames")
    assert page.part("[name=period]").get_attribute("placeholder") == "20ms"
    page.press("new", Keys.TAB, Keys.TAB, "many", Keys.ENTER)
    page.shows("#add-error", "must be a whole number")
    page.press(Keys.BACKSPACE * 4, "3", Keys.ENTER)
    page.shows("#name", "new")
    page.shows("#state", "Finished")
    assert server.stream("new")["frames"] == 3


def check_changing_params(page, server):
    page.click("#mode-edit")
    page.click("#change-params")
    page.shows("#params-params", "Frames")
    assert page.part("#params-form [name=frames]").get_attribute("value") == "3"
    page.fill("#params-form [name=frames]", "5" + Keys.ENTER)
    server.wait_for("new", "finished", frames=5)


def check_that_a_camera_connects_until_its_first_frame(page, server):
    with serving("rtsp", lambda reader, writer: None, freezes=True) as address:
        server.add("watching", "slow", input=address)
        page.get(f"{server.url}/#stream=slow")
        page.shows("#state", "Connecting")


@pytest.fixture
def silent_camera():
    with serving("rtsp", lambda reader, writer: None) as address:
        yield address


# One test, so that parallel workers start one browser between them.
def test_the_page_as_a_user_goes_through_it(tmp_path, silent_camera):
    write_script(
        tmp_path / "scene.txt", [Frame([Seen((10, 10, 90, 70), "car", colour=PLATE)])] * 9, 25
    )
    reading = [{"replay": {"path": "scene.txt"}}, "track", {"vote": {"attribute": "colour"}}]
    streams = {
        "photos": ["input", {"infer": {"model": patch_finder(tmp_path)}}, "boxes", "output"],
        "<b>camera</b>": [
            CAMERA,
            {"act": {"action": "event", "label": "<img src=x>", "every": 10}},
        ],
        "broken": [{"decode": {"uri": "missing.mp4"}}],
        "away": [{"decode": {"uri": silent_camera}}],
        "plain": reading,
        "blurred": [*reading, "blur"],
        "hall": [
            "input",
            {"infer": {"model": patch_finder(tmp_path)}},
            "boxes",
            "track",
            {"zones": {"name": "<i>till</i>", "points": [[32, 32], [64, 32], [32, 64]]}},
            {"alert": {"name": "wait", "zone": "<i>till</i>"}},
            "output",
        ],
    }
    counting = [{"counter": {"frames": "${frames}", "period": "${period}"}}]
    files = [
        write_file(tmp_path, "counting", counting, params={"frames": None, "period": "20ms"}),
        write_file(tmp_path, "shop", streams),
        write_file(tmp_path, "watching", [{"decode": "${input}"}], params={"input": None}),
    ]
    with Page() as page:
        with serve(tmp_path, *files, "--allow-camera", "127.0.0.1", token=TOKEN) as server:
            page.get(server.url)
            page.sign_in("wrong")
            page.shows("#token-error", "wrong")
            page.press(TOKEN, Keys.ENTER)
            check_watching(page, tmp_path)
            check_that_hidden_text_stays_hidden(page)
            check_drawing_by_keyboard(page, server)
            check_editing_the_files_own_shapes(page, server, tmp_path)
            check_removing_and_adding(page, server)
            check_changing_params(page, server)
            check_that_a_camera_connects_until_its_first_frame(page, server)
        page.shows("#unreachable", "not answering")
        assert page.faults() == []


def test_with_a_damaged_history_the_page_says_so_and_lists_live_events(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "history.db").write_text("not a database" * 100)
    steps = [CAMERA, {"act": {"action": "event", "label": "tick", "every": 10}}]
    with (
        serve(tmp_path, write_file(tmp_path, "door", steps), "--data", "data") as server,
        Page() as page,
    ):
        page.get(f"{server.url}/#stream=door")
        page.shows("#history-error", "History is not being kept")
        page.shows("#events", "tick")
        page.click("#tab-counts")
        page.shows("#counts-error", "history")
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
        page.get(f"{server.url}/#stream=own")
        page.shows("#picture")

        def cyan():
            picture = cv2.resize(page.picture(), (320, 240), interpolation=cv2.INTER_AREA)
            rows, columns = np.nonzero(np.abs(picture.astype(int) - (255, 255, 0)).max(2) < 40)
            return len(rows) and (picture, columns.mean(), rows.mean())

        picture, x, y = until(cyan)
        assert (x, y) == pytest.approx((220, 140), abs=3)
        # Class 1 of the map, half over black, in the palette's second colour.
        assert picture[23, 55] == pytest.approx((0, 88, 128), abs=12)
        assert page.faults() == []
