import pytest

from seedstation.sessions.session import Session


@pytest.fixture
def session(tmp_path):
    with Session(tmp_path / "种子 day.h5", create=True) as session:
        yield session
