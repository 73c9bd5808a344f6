"""`seedstation`, which ends as soon as its window is on the screen and would answer a click."""

import os

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from seedstation.cli.main import main


def leave_when_ready(_application: QApplication) -> None:
    QTimer.singleShot(0, check)
    run_event_loop()


def check() -> None:
    if any(window.isExposed() for window in QApplication.topLevelWindows()):
        QApplication.processEvents()
        os._exit(0)
    QTimer.singleShot(1, check)


if __name__ == "__main__":
    run_event_loop, QApplication.exec = QApplication.exec, leave_when_ready
    main([])
