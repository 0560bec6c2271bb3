"""Opens a report in Chromium with the network off. Import the `open_page` fixture to use it."""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@dataclass
class Opened:
    page: object
    errors: list = field(default_factory=list)
    requests: list = field(default_factory=list)

    def blank_charts(self):
        """The titles of the charts that hold no drawn mark."""
        return self.page.evaluate(
            """() => [...document.querySelectorAll("figure.chart")]
                .filter((chart) => !chart.querySelector("svg .role-mark > *"))
                .map((chart) => chart.querySelector("figcaption").textContent)"""
        )


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


def open_offline(browser, path):
    """Load the file and wait for its charts, noting each console error and other request."""
    page = browser.new_page(offline=True, viewport={"width": 1366, "height": 900})
    opened, address = Opened(page), path.as_uri()
    page.on("pageerror", lambda error: opened.errors.append(str(error)))
    page.on("console", lambda line: line.type == "error" and opened.errors.append(line.text))
    page.on("request", lambda sent: sent.url != address and opened.requests.append(sent.url))
    page.goto(address)
    page.wait_for_selector("body[data-state=drawn]", timeout=120_000)
    return opened


@pytest.fixture
def open_page():
    with chromium() as browser:
        yield lambda path: open_offline(browser, path)
