"""What a desktop application is expected to do."""

import re
import subprocess
import sys
from collections import Counter

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QMenu, QPushButton, QSplitter, QTabBar

from seedstation.gui import settings, theme
from seedstation.gui.guides import guide_path

SMALLEST_SCREEN = (1280, 640)  # 1920×1080 at 150 %, less the task bar and the title


COLD_START = """
import sys
from PySide6.QtWidgets import QApplication
from seedstation.gui.main_window import MainWindow

def qt_classes():
    modules = [module for name, module in sys.modules.items() if name.startswith("PySide6.Qt")]
    return {name for module in modules for name, value in vars(module).items() if isinstance(value, type)}

application, window = QApplication([]), MainWindow()
window.show()
print(*sys.modules)
built = qt_classes()
import seedstation.gui.lot.workspace, seedstation.gui.development.developer_page
print("built later:", *qt_classes() - built)
window.close()
"""


def test_the_first_screen_waits_for_no_slow_library_and_leaves_no_qt_class_for_a_worker_to_build():
    started = subprocess.run([sys.executable, "-c", COLD_START], capture_output=True, text=True, check=True)
    loaded, late = started.stdout.splitlines()
    assert "seedstation.gui.opening" in loaded.split()
    assert not {"pyqtgraph", "scipy", "h5py", "torch", "reportlab", "sklearn"} & set(loaded.split())
    assert late == "built later:"


def tab_stops(desk):
    desk.front.activateWindow()
    desk.settle()
    stops = []
    while True:
        QTest.keyClick(QApplication.focusWidget() or desk.front, Qt.Key.Key_Tab)
        if QApplication.focusWidget() in stops:
            return stops
        stops.append(QApplication.focusWidget())


def test_every_panel_fits_a_small_screen_and_is_reached_and_named_by_keyboard(measured_lot):
    desk = measured_lot
    for panel in ("Import", "Preprocessing", "Classification", "Report"):
        desk.menu(panel)
        needed = desk.window.minimumSizeHint()
        assert needed.width() <= SMALLEST_SCREEN[0] and needed.height() <= SMALLEST_SCREEN[1], panel
        stops = tab_stops(desk)
        buttons = [each for each in desk.panel.findChildren(QPushButton) if each.isVisible() and each.isEnabled()]
        assert set(buttons) <= set(stops), panel
        speak_for_themselves = (QAbstractButton, QTabBar)
        assert not [each for each in stops if not (each.accessibleName() or isinstance(each, speak_for_themselves))]


def test_no_two_menu_entries_share_a_key(empty_lot):
    bar = empty_lot.window.menuBar()
    keys = Counter(
        action.shortcut().toString() for action in bar.findChildren(QAction) if not action.shortcut().isEmpty()
    )
    assert max(keys.values()) == 1
    for menu in (bar, *bar.findChildren(QMenu)):
        letters = re.findall(r"&(\w)", " ".join(action.text() for action in menu.actions()).lower())
        assert len(letters) == len(set(letters)), letters


def test_a_barcode_fills_the_lot_id_without_starting_the_lot(desk):
    desk.click("Start a lot")
    desk.front.activateWindow()
    desk.settle()
    QTest.keyClicks(QApplication.focusWidget(), "4006381333931\r")
    assert desk.find("Lot ID").text() == "4006381333931"
    assert desk.find("Customer").hasFocus()


def test_a_station_without_a_method_is_led_to_make_one(sit_down):
    desk = sit_down()
    desk.click("Start a lot")
    desk.click("Make a method")
    assert desk.window.pages.currentWidget() is desk.window.developer_page


def test_theme_and_layout_are_remembered(measured_lot, sit_down, monkeypatch):
    desk, path = measured_lot, measured_lot.work.session.path
    applied = []
    monkeypatch.setattr("seedstation.gui.main_window.apply_theme", applied.append)
    desk.menu("Dark theme")
    sides = desk.panel.findChild(QSplitter)
    sides.moveSplitter(480, 1)
    width = sides.sizes()[0]
    desk.close()
    assert applied == [settings.theme()] == [theme.Theme.DARK]
    assert sit_down(path).panel.findChild(QSplitter).sizes()[0] == pytest.approx(width, abs=15)


@pytest.mark.parametrize("reader", ["technician", "method developer", "buyer"])
def test_each_guide_opens_with_its_pictures(desk, reader):
    desk.menu(f"Guide for the {reader}")
    path = guide_path(reader.replace(" ", "-"))
    source = path.read_text(encoding="utf-8")
    assert desk.front.page.toPlainText().startswith(source.splitlines()[0].lstrip("# "))
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", source)
    assert any(target.endswith(".png") for target in targets)
    assert not [target for target in targets if not (path.parent / target).is_file()]
