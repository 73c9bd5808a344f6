"""Starting the window."""

import sys
from pathlib import Path

from PySide6.QtCore import QLocale, QTranslator
from PySide6.QtWidgets import QApplication

from seedstation import RESOURCES, __version__
from seedstation.gui import memory
from seedstation.gui.main_window import MainWindow
from seedstation.gui.messages import start_logging
from seedstation.gui.theme import application_icon, apply_theme


def run(session: Path | None) -> int:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("SeedStation")
    application.setApplicationVersion(__version__)
    application.setWindowIcon(application_icon())
    translator = QTranslator(application)
    if translator.load(QLocale(), "seedstation", "_", str(RESOURCES / "translations")):
        application.installTranslator(translator)
    apply_theme(memory.theme())
    window = MainWindow()
    stop_logging = start_logging()
    try:
        window.show()
        window.begin(session)
        return application.exec()
    finally:
        stop_logging()
