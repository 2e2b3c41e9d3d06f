import os
import shutil

import pytest
from matplotlib.figure import Figure

SEEDED_RANDOM = "{ let state = 12345; Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647; }"


def installed(*names):
    """Finds a browser under any of its names. Without it, a test is skipped, or fails in CI."""
    if (found := next(filter(None, map(shutil.which, names)), None)) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on PATH.")
    return found


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    """Firefox under Marionette, whose profile turns off updates and background services. It looks up no host."""
    binary, folder = installed("firefox-esr", "firefox"), tmp_path_factory.mktemp("firefox")
    from marionette_driver.marionette import Marionette

    prefs = {"toolkit.telemetry.enabled": False, "datareporting.policy.dataSubmissionEnabled": False}
    prefs |= {"network.dns.disabled": True, "network.proxy.type": 0}
    # With port 0, Firefox picks a free one.
    files = {"workspace": str(folder), "gecko_log": str(folder / "gecko.log")}
    driver = Marionette(bin=binary, app="fxdesktop", port=0, headless=True, prefs=prefs, **files)
    try:
        driver.start_session()
        yield driver
    finally:
        driver.cleanup()


# Not for the session: while Playwright is open its event loop is running, which other libraries' tests do not expect.
@pytest.fixture(scope="module")
def browser():
    chromium = installed("chromium-headless-shell", "chromium", "chromium-browser")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


@pytest.fixture
def open_page(browser):
    """Opens an HTML file, with options of Playwright's `new_context`.

    The test fails if the page logs an error, throws, or asks for anything but itself. What the page's own policy
    blocks is logged as an error, and so fails too.
    """
    contexts, faults = [], []

    def opened(path, *, width=1280, height=1100, **options):
        context = browser.new_context(viewport={"width": width, "height": height}, offline=True, **options)
        contexts.append(context)
        context.add_init_script(SEEDED_RANDOM)
        page = context.new_page()
        page.set_default_timeout(15_000)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: request.url != path.as_uri() and faults.append(f"request: {request.url}"))
        page.goto(path.as_uri())
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def ax():
    return Figure().add_subplot()
