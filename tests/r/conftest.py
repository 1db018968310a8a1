import sys

import pytest

from simstudy.r.session import end_r


@pytest.fixture(autouse=True)
def own_code(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("twin", None)


@pytest.fixture(autouse=True, scope="module")
def no_r_afterwards():
    """The tests of a file share one R where they can, since starting it takes most of their time."""
    yield
    end_r()
