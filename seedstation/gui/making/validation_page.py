"""A trained method's figures, and saving it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedLayout, QWidget

from seedstation.gui import choosing
from seedstation.gui.jobs import Jobs
from seedstation.gui.making.parts import footer
from seedstation.gui.making.validation_view import ValidationView
from seedstation.gui.messages import inform
from seedstation.gui.notices import ProgressStrip
from seedstation.gui.widgets import Card, EmptyHint, button, column
from seedstation.instruments.samples import Sample
from seedstation.methods.card import MethodCard
from seedstation.methods.library import add_to_library, load_method
from seedstation.methods.method import SUFFIX, Method
from seedstation.methods.unfinished import forget_if_unsaved


def _write_report(card: MethodCard, path: Path) -> None:
    from seedstation.certificates.method_report import save_method_report

    save_method_report(card, path)


class ValidationPage(QWidget):
    shelved = Signal(object)  # the method's path among the station's

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self.method: Method | None = None
        self.strip = ProgressStrip()
        self.open_button = button(self.tr("&Open a method file…"), self._choose_method)
        self.report_button = button(self.tr("&Report as PDF…"), self._save_report)
        self.export_button = button(self.tr("&Export the method…"), self._export)
        self.export_button.setToolTip(self.tr("As one file, for another PC."))
        self.save_button = button("", self._shelve, primary=True)
        advice = self.tr("Train one, or open a method file to see its validation and add it to this station.")
        self._views = QStackedLayout()
        self._views.addWidget(Card(EmptyHint(self.tr("No method yet"), advice)))
        self._buttons = (self.report_button, self.export_button, self.save_button)
        self.setLayout(column((self._views, 1), footer(self.strip, self.open_button, *self._buttons)))
        for each in self._buttons:
            each.hide()

    @cached_property
    def view(self) -> ValidationView:
        self._views.addWidget(view := ValidationView(self._jobs))
        return view

    def show_method(self, method: Method, samples: Sequence[Sample] = ()) -> None:
        self.method = method
        self.view.show_card(method.card, samples)
        self._views.setCurrentWidget(self.view)
        self.save_button.setText(self.tr("S&ave to the station's methods"))
        self.save_button.setEnabled(True)
        for each in self._buttons:
            each.show()

    def open_method(self, path: Path) -> None:
        self.strip.follow(self._jobs.latest(self, lambda _: load_method(path), self.show_method), self.tr("Opening"))

    def _choose_method(self) -> None:
        if path := choosing.open_file(self, self.tr("Open a method"), "methods", f"*{SUFFIX}"):
            self.open_method(path)

    def _shelve(self) -> None:
        method = self.method
        assert method

        def done(path: Path) -> None:
            if method is self.method:
                self.save_button.setText(self.tr("Saved"))
                self.save_button.setEnabled(False)
            inform(self.tr("“{name}” is now among the station's methods.").format(name=method.card.name))
            self.shelved.emit(path)

        self._keep(method, lambda: add_to_library(method), done)

    def _export(self) -> None:
        method = self.method
        assert method
        if path := choosing.save_file(
            self, self.tr("Export the method"), "methods", f"*{SUFFIX}", f"{method.card.name}{SUFFIX}"
        ):
            self._keep(method, lambda: method.save(path), lambda _: self._say_saved(path))

    def _keep(self, method: Method, save: Callable[[], Any], done: Callable[[Any], None]) -> None:
        def work(_progress: object) -> object:
            saved = save()
            forget_if_unsaved(method)
            return saved

        job = self._jobs.in_order(work, done)  # closing the window waits for these
        self.strip.follow(job, self.tr("Saving"))

    def _save_report(self) -> None:
        assert self.method
        card = self.method.card
        name = self.tr("{name} validation.pdf").format(name=card.name)
        if path := choosing.save_file(self, self.tr("Save the validation report"), "methods", "*.pdf", name):
            job = self._jobs.in_order(lambda _: _write_report(card, path), lambda _: self._say_saved(path))
            self.strip.follow(job, self.tr("Writing the report"))

    def _say_saved(self, path: Path) -> None:
        inform(self.tr("Saved {path}.").format(path=path))
