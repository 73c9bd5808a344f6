import pytest

from seedstation.methods.library import add_to_library
from tests.support.methods import lot_samples, tiny_method, write_samples
from tests.support.window import Desk

HEALTHY, MOULDY = "dry healthy", "dry mouldy"


@pytest.fixture
def sit_down(qapp, no_thread_left, messages):
    """Opens a window. Call it again for a second one, or for the next day."""
    desks = []

    def open_window(session=None, **how):
        desks.append(Desk(session, **how))
        return desks[-1]

    yield open_window
    for desk in reversed(desks):
        desk.close()


@pytest.fixture
def desk(sit_down):
    """The first screen of a station that has one method."""
    add_to_library(tiny_method())
    return sit_down()


@pytest.fixture
def scans(tmp_path):
    """seed001 to seed004: two healthy, one mouldy, and a scrap of plastic."""
    return write_samples(tmp_path / "B-17", lot_samples([HEALTHY, MOULDY, "plastic", HEALTHY]))


@pytest.fixture
def empty_lot(desk):
    desk.click("Start a lot")
    desk.type("Lot ID", "L-1")
    desk.click("Add scans later")
    return desk


@pytest.fixture
def measured_lot(empty_lot, scans):
    empty_lot.drop(scans)
    empty_lot.click("Accept and classify")
    return empty_lot
