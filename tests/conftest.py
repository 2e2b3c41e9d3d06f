import gc

import pytest
from hypothesis import HealthCheck, settings

from rocsolid.counting import dispatch
from rocsolid.metrics import shortcut

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Marks the tests of Spark. Gives each file to one process, and the engines' files to one, so Dask starts once."""
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        folder, names = item.path.parent.name, [own for own in parameters if isinstance(own, str)]
        if folder == "engines" and "spark" in [*item.fixturenames, *names]:
            item.add_marker(pytest.mark.spark)
        if config.pluginmanager.hasplugin("xdist"):
            item.add_marker(pytest.mark.xdist_group(folder if folder == "engines" else f"{folder}/{item.path.stem}"))


def pytest_collection_finish():
    """Spares the collector of garbage a walk through every test and library each time."""
    gc.freeze()


@pytest.fixture(params=["numpy", "kernels"])
def path(request, monkeypatch):
    """Runs a test once on each way of counting."""
    monkeypatch.setattr(dispatch, "mode", "always" if request.param == "kernels" else "never")
    monkeypatch.setattr(shortcut, "_loops", {})
    return request.param
