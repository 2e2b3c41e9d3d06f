import pytest
from hypothesis import HealthCheck, settings

from rocsolid.counting import dispatch
from rocsolid.metrics import shortcut

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(params=["numpy", "kernels"])
def path(request, monkeypatch):
    """Runs a test once on each way of counting."""
    monkeypatch.setattr(dispatch, "mode", "always" if request.param == "kernels" else "never")
    monkeypatch.setattr(shortcut, "_loops", {})
    return request.param
