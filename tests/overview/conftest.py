from tests.display.conftest import browser, open_page  # noqa: F401 (fixtures)
