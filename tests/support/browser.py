"""Opening a page in headless Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def opened(path, width=1100):
    """Yield the page. On leaving, assert that it logged nothing and fetched nothing."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium") and not os.environ.get("CI"):
        pytest.skip("chromium is not on the PATH")
    events, address = [], path.as_uri()
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": 800})
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.on("request", lambda request: events.append(request.url))
        page.goto(address)
        yield page
        browser.close()
    assert [event for event in events if not event.startswith("data:")] == [address]
