import pytest
from matplotlib.figure import Figure

from tests.display.conftest import browser, open_page  # noqa: F401 (fixtures)


@pytest.fixture
def ax():
    return Figure().add_subplot()
