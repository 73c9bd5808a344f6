"""Asking for a file or folder, starting where the user last was for the same purpose."""

from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths
from PySide6.QtWidgets import QFileDialog, QWidget

from seedstation.common.files import station_home


def window_settings() -> QSettings:
    return QSettings(str(station_home() / "window.ini"), QSettings.Format.IniFormat)


def open_file(parent: QWidget, title: str, purpose: str, filters: str = "", first: Path | None = None) -> Path | None:
    """`first` is where to start if nothing is remembered."""
    return _remember(purpose, QFileDialog.getOpenFileName(parent, title, _last_folder(purpose, first), filters)[0])


def open_files(parent: QWidget, title: str, purpose: str) -> list[Path]:
    chosen = QFileDialog.getOpenFileNames(parent, title, _last_folder(purpose))[0]
    _remember(purpose, chosen[0] if chosen else "")
    return list(map(Path, chosen))


def open_folder(parent: QWidget, title: str, purpose: str, first: Path | None = None) -> Path | None:
    return _remember(purpose, QFileDialog.getExistingDirectory(parent, title, _last_folder(purpose, first)))


def save_file(parent: QWidget, title: str, purpose: str, filters: str, name: str) -> Path | None:
    """`name` is a suggestion, with its suffix, and may be made of users' text."""
    safe_name = "".join("-" if each in '<>:"/\\|?*' or not each.isprintable() else each for each in name)
    dialog = QFileDialog(parent, title, _last_folder(purpose), filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(safe_name).suffix)
    dialog.selectFile(safe_name)
    chosen = dialog.selectedFiles()[0] if dialog.exec() else ""
    dialog.deleteLater()
    return _remember(purpose, chosen)


def _last_folder(purpose: str, first: Path | None = None) -> str:
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return str(window_settings().value(f"folders/{purpose}", first or documents))


def _remember(purpose: str, chosen: str) -> Path | None:
    if not chosen:
        return None
    window_settings().setValue(f"folders/{purpose}", str(Path(chosen).parent))
    return Path(chosen)
