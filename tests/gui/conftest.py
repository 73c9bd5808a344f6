"""pytest-qt already fails a test in which a slot raises; these add faults in jobs, and threads left running."""

import threading

import pytest

from seedstation.gui.jobs import Jobs
from seedstation.gui.messages import route
from seedstation.gui.theme import Theme, apply_theme


@pytest.fixture(scope="session", autouse=True)
def themed(qapp):
    apply_theme(Theme.LIGHT)


@pytest.fixture(autouse=True)
def messages(qapp):
    """Every message that reached the user. A test that provokes a fault takes it off the list."""
    heard = []

    def hear(message):
        heard.append(message)

    route().posted.connect(hear)
    yield heard
    route().posted.disconnect(hear)
    for message in heard:
        if message.fault:
            raise message.fault


@pytest.fixture(autouse=True)
def no_thread_left():
    before = set(threading.enumerate())
    yield
    assert not [thread.name for thread in set(threading.enumerate()) - before if not thread.daemon]


@pytest.fixture
def jobs(qapp, no_thread_left, messages):
    made = Jobs()
    yield made
    made.close()


@pytest.fixture
def settle(qtbot, jobs):
    """Call it to wait until no job is left."""
    return lambda: qtbot.waitUntil(lambda: not jobs.busy, timeout=300_000)
