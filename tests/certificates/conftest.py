import pytest

from tests.support.certified import session_with


@pytest.fixture
def session(tmp_path):
    with session_with(tmp_path / "session.h5", ["dry healthy", "dry mouldy"]) as opened:
        yield opened
