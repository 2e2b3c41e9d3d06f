import pytest
from hypothesis import HealthCheck, settings

from rocsolid import jit

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(params=["numpy", "kernels"])
def path(request, monkeypatch):
    """Runs a test once on each way of counting."""
    monkeypatch.setattr(jit, "_rows_to_go", 0 if request.param == "kernels" else float("inf"))
    return request.param
