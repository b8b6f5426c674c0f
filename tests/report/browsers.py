"""Chromium and Firefox behind one small interface. Playwright cannot drive Debian's Firefox."""

import base64
import shutil
import time
from contextlib import contextmanager

import pytest

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find_program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"no {names[0]}")


class Chromium:
    """It also keeps what the pages asked for and logged."""

    def __init__(self, page):
        self.page, self.complaints, self.requests = page, [], []
        page.on("console", lambda message: self.complaints.append(message.text))
        page.on("pageerror", lambda error: self.complaints.append(error))
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, path):
        self.page.goto(path.as_uri())

    def evaluate(self, expression):
        return self.page.evaluate(expression)

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.click(f'a[download="{name}"]')
        assert started.value.suggested_filename == name
        return started.value.path().read_bytes()

    def print_on_letter(self):
        return self.page.pdf(format="Letter")


class Firefox:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def open(self, path):
        self.driver.navigate(path.as_uri())

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def download(self, name):
        self.driver.find_element("css selector", f'a[download="{name}"]').click()
        file = self.downloads / name
        for _ in range(600):
            if file.exists() and file.stat().st_size and not any(self.downloads.glob("*.part")):
                break
            time.sleep(0.05)
        return file.read_bytes()

    def print_on_letter(self):
        options = {"page": {"width": 21.59, "height": 27.94}, "shrinkToFit": False}
        return base64.b64decode(self.driver._send_message("WebDriver:Print", options, key="value"))


@contextmanager
def chromium(folder):
    playwright = pytest.importorskip("playwright.sync_api")
    program = find_program("chromium", "chromium-browser")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        yield Chromium(browser.new_page())


@contextmanager
def firefox(folder):
    marionette = pytest.importorskip("marionette_driver.marionette")
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
        "browser.download.alwaysOpenPanel": False,
        "pdfjs.disabled": True,
    }
    driver = marionette.Marionette(
        bin=find_program("firefox-esr", "firefox"),
        headless=True,
        port=0,
        prefs=preferences,
        workspace=str(folder),
        gecko_log=str(folder / "firefox.log"),
    )
    try:
        driver.start_session()
        yield Firefox(driver, folder)
    finally:
        profile = driver.instance.profile
        driver.cleanup()
        # Left to the end of the interpreter, this fails noisily.
        profile.cleanup()
        profile.restore = False
