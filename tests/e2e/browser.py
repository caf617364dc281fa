"""Chromium, for the page of `fovea serve`."""

import shutil

import cv2
import numpy as np
import pytest
from rest import until
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput

from support import BUILD

NEEDS_BROWSER = [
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

    def __exit__(self, failure, *rest):
        if failure:
            print(self.faults(), self.part("body").text)
        return super().__exit__(failure, *rest)

    def part(self, selector):
        return self.find_element("css selector", selector)

    def each(self, selector, expression):
        """Its value for each element that can be seen, as `it`."""
        seen = "[...document.querySelectorAll(arguments[0])].filter((it) => it.checkVisibility())"
        return self.execute_script(f"return {seen}.map((it) => {expression})", selector)

    def shows(self, selector, text=""):
        until(lambda: any(text in found for found in self.each(selector, "it.innerText ?? ''")))

    def click(self, selector):
        self.shows(selector)
        self.each(selector, "it.scrollIntoView({block: 'center'})")
        self.part(selector).click()

    def fill(self, selector, text):
        self.click(selector)
        self.part(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, text)

    def stroke(self, *points, touch=False):
        """Presses at the first point and lets go at the last. They are fractions of the picture."""
        self.each("#board", "it.scrollIntoView({block: 'center'})")
        (box,) = self.each("#board", "it.getBoundingClientRect()")
        finger = PointerInput("touch", "finger") if touch else None
        actions = ActionBuilder(self, mouse=finger, duration=0)
        for index, (x, y) in enumerate(points):
            actions.pointer_action.move_to_location(
                round(box["x"] + x * box["width"]), round(box["y"] + y * box["height"])
            )
            if index == 0:
                actions.pointer_action.pointer_down()
        actions.pointer_action.pointer_up()
        actions.perform()

    def resize(self, width, height, scale=1):
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def sign_in(self, token):
        self.shows("#sign-in", "needs its token")
        self.part("#token").send_keys(token, Keys.ENTER)

    def fits_its_width(self):
        return self.execute_script("return document.documentElement.scrollWidth <= innerWidth")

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
