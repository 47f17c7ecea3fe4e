"""Helpers for the tests of the web page: its server's routes, and a headless Chromium to show it in."""

import http.client
import json
import os
import shutil
from urllib.parse import parse_qs, urlsplit

from selenium import webdriver
from selenium.webdriver.common.by import By

from processes import wait_until

ENDLESS_QUERY = "SELECT max(xxhash64(id)) FROM range(100000000000)"


class Page:
    """The page at a URL that Firesteel printed."""

    def __init__(self, url):
        assert url.startswith("http://localhost:"), url
        self.url, self.port = url.strip(), urlsplit(url).port
        self.token = parse_qs(urlsplit(self.url).query).get("token", [None])[0]

    @classmethod
    def of(cls, server):
        return cls(server.process.stdout.readline())

    def request(self, method, path, body=None, **headers):
        """The response, with its text in `text`. A header that is None is not sent."""
        headers = {"Authorization": self.token and f"Bearer {self.token}", **headers}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            sent = {name.replace("_", "-"): value for name, value in headers.items() if value is not None}
            connection.request(method, path, body, sent)
            response = connection.getresponse()
            response.text = response.read().decode()
            return response
        finally:
            connection.close()

    def get(self, path):
        response = self.request("GET", f"/api/{path}")
        assert response.status == 200, response.text
        return json.loads(response.text)

    def queries(self):
        return self.get("overview")["queries"]

    def newest(self):
        return self.get(f"query/{self.queries()[0]['id']}")


class Browser:
    def __init__(self, profile):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        flags = f"""headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync
            disable-component-update disable-dev-shm-usage no-proxy-server user-data-dir={profile}"""
        for flag in flags.split() + (["no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        # Without the driver's path, Selenium would download one.
        driver_path = shutil.which("chromedriver")
        assert options.binary_location and driver_path, "install chromium and chromium-driver"
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(driver_path))
        screen = {"width": 1440, "height": 860, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        """Waits for it."""
        return wait_until(lambda: self.all(selector), 20)[0]

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((found) => found.textContent)"
        return self.driver.execute_script(script, selector)

    def wait_for_text(self, selector, text):
        wait_until(lambda: any(text in found for found in self.texts(selector)), 20)

    def is_in_sight(self, selector):
        """Whether its middle is on the screen, with nothing over it."""
        script = """const box = arguments[0].getBoundingClientRect();
            return arguments[0].contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))"""
        return self.driver.execute_script(script, self.one(selector))

    def errors(self):
        """Exceptions and breaches of the page's policy since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]


def wide_query(branch_count):
    """Has five or more operators for each branch. Branch 17 does by far the most work."""
    branches = [
        f"""SELECT {n} AS branch, count(DISTINCT {"sha2(string(a.id), 256)" if n == 17 else "a.id % 7"}) AS found
            FROM range({400000 if n == 17 else 1000 + n}) a JOIN range({50 + n}) b ON a.id % 50 = b.id"""
        for n in range(branch_count)
    ]
    return "\nUNION ALL ".join(branches)
