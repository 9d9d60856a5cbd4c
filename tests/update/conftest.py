import pytest

from edge.update import device
from edge.update.self_test import judge


@pytest.fixture
def _quick(monkeypatch):
    """Run the self-test in this process."""
    monkeypatch.setattr(device, "try_out", judge)
