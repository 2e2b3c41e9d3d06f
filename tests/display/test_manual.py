"""The built manual works when it is opened from a disk, with no network."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    subprocess.run(build, cwd=Path(__file__).parents[2], check=True)
    return folder


@pytest.fixture
def home(browser, site):
    faults = []
    with browser.new_context(offline=True, viewport={"width": 1400, "height": 900}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request.url))
        page.on("requestfailed", lambda request: faults.append(request.url))
        page.goto((site / "index.html").as_uri())
        yield page
    assert not faults


def test_every_link_of_the_first_page_leads_to_a_file(home, site):
    links = home.eval_on_selector_all("nav a, article a", "links => links.map(link => link.href.split('#')[0])")
    pages = {path.as_uri() for path in site.rglob("*.html") if path.name != "404.html"}
    assert set(links) == pages


@pytest.mark.parametrize("query", ["--max-fpr", "cutoff"])
def test_search_finds_options_and_everyday_words(home, query):
    home.get_by_role("textbox", name="Search").press_sequentially(query)
    # The page must be among the first five that are found.
    home.locator(".md-search-result__item:nth-child(-n+5) > a[href*='thresholds.html']").first.click()
    home.wait_for_url("**/thresholds.html*")
    assert query in home.locator("article").inner_text()
