"""Who is at the window: signing in, and the name and PIN under which a dialog acts. The rules are the core's."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from seedstation.common import authority
from seedstation.common.authority import NEED_THE_PIN, ROLES, Duty
from seedstation.common.errors import SeedStationError
from seedstation.common.progress import Progress
from seedstation.common.staff import Role, StaffList, load_staff
from seedstation.gui import settings
from seedstation.gui.dialogs import Dialog, form, suggestions
from seedstation.gui.messages import report_error
from seedstation.gui.widgets import Choices, button, named, plain_tooltip, row
from seedstation.gui.work import Work

WIDEST_NAME = 220  # pixels, beside the messages
Value = TypeVar("Value")


def staff_list() -> StaffList | None:
    """One that cannot be read has nobody on it. The core says why when anything is tried."""
    try:
        return load_staff()
    except (SeedStationError, OSError):
        return StaffList()


def secret_field(placeholder: str = "") -> QLineEdit:
    return QLineEdit(echoMode=QLineEdit.EchoMode.Password, placeholderText=placeholder)


def typed_twice(first: QLineEdit, again: QLineEdit) -> str:
    if first.text() != again.text():
        raise SeedStationError("staff.typed_differently")
    return first.text()


class NameField(QWidget):
    """A name to type or, with a staff list, one to choose, and its PIN where being signed in is not enough."""

    def __init__(self, duty: Duty = Duty.RECORD) -> None:
        super().__init__()
        self.staff, self._duty = staff_list(), duty
        self.pin = named(secret_field(self.tr("PIN")), self.tr("PIN"))
        # Nobody's name is filled in unless they signed in: on a shared PC, it would be signed by whoever came next.
        typed = settings.names() or [authority.login_name()]
        self.names = Choices(placeholderText=self.tr("Choose…")) if self.staff else suggestions(typed)
        self.setLayout(row((self.names, 3), (self.pin, 2)))
        self.setFocusProxy(self.names)
        self.names.currentTextChanged.connect(self._show_pin)
        self.names.activated.connect(lambda: self.pin.setFocus() if self.needs_pin else None)
        self.offer(self.staff.having(*ROLES[duty]) if self.staff else (), duty)

    def offer(self, names: Sequence[str], duty: Duty) -> None:
        self._duty = duty
        if self.staff:
            self.names.clear()
            self.names.addItems(names)
            self.names.setCurrentIndex(0 if len(names) == 1 else self.names.findText(authority.signed_in()))
        self._show_pin()

    @property
    def needs_pin(self) -> bool:
        someone_else = not authority.signed_in() or self.currentText() != authority.signed_in()
        return self.staff is not None and (self._duty in NEED_THE_PIN or someone_else)

    def currentText(self) -> str:
        return self.names.currentText()

    def setAccessibleName(self, name: str) -> None:
        self.names.setAccessibleName(name)

    def signature(self) -> Callable[[], AbstractContextManager[None]]:
        """For a worker to act under. The PIN is taken out of its field."""
        name, pin = self.currentText(), self.pin.text()
        self.pin.clear()
        if not self.needs_pin:
            return nullcontext
        self.pin.setFocus()
        return partial(authority.acting, lambda: (name, pin))

    def _show_pin(self) -> None:
        self.pin.setVisible(self.needs_pin)


class PinDialog(Dialog):
    """Does something to the station under a name and its PIN, which are asked for only if there is a staff list."""

    def __init__(self, parent: QWidget, work: Work, title: str, advice: str, duty: Duty = Duty.GUARD) -> None:
        super().__init__(parent, title, advice)
        self._work, self.name = work, NameField(duty)
        self._label = self.tr("Administrator") if duty is Duty.GUARD else self.tr("Your name")

    def signed_form(self, *rows: tuple[str, QWidget]) -> QFormLayout:
        return form(*rows, *([(self._label, self.name)] if self.name.staff else []))

    def run(self, change: Callable[[Progress], Value], done: Callable[[Value], object] | None = None) -> None:
        signature = self.name.signature()

        def work(progress: Progress) -> Value:
            with signature():
                return change(progress)

        def succeeded(value: Value) -> None:
            self.accept()
            self._work.station_changed.emit()
            self._work.changed.emit()  # whether a lot's approval counts, for one
            if done:
                done(value)

        self.wait_for(lambda failed: self._work.jobs.in_order(work, succeeded, failed))

    def checked(self, confirm: Callable[[], object]) -> Callable[[], None]:
        """`confirm`, with a refusal of what was typed shown in the dialog."""

        def attempt() -> None:
            try:
                confirm()
            except SeedStationError as error:
                self.refuse(error)

        return attempt


class SignInDialog(Dialog):
    def __init__(self, parent: QWidget, work: Work, staff: StaffList) -> None:
        super().__init__(parent, self.tr("Sign in"), self.tr("What you record carries your name."), width=420)
        self._work = work
        self.names, self.pin = Choices(placeholderText=self.tr("Choose…")), secret_field()
        self.names.addItems(staff.having(*Role))
        self.names.setCurrentIndex(self.names.findText(settings.recall("person", str, "")))
        self.names.activated.connect(lambda: self.pin.setFocus())
        self.leave_button = button(self.tr("Sign out"), self._sign_out)
        fields = form((self.tr("Your name"), self.names), (self.tr("PIN"), self.pin))
        self.lay_out(fields, buttons=(self.leave_button, *self.confirm_or_cancel(self.tr("Sign in"), self._sign_in)))
        self.leave_button.setVisible(bool(authority.signed_in()))
        (self.pin if self.names.currentText() else self.names).setFocus()

    def _sign_in(self) -> None:
        name, pin = self.names.currentText(), self.pin.text()
        self.pin.clear()
        self.pin.setFocus()

        def done(_: None) -> None:
            settings.remember("person", name)
            self._work.station_changed.emit()
            self.accept()

        self._in_turn(lambda: authority.sign_in(name, pin), done)

    def _sign_out(self) -> None:
        def done(_: None) -> None:
            self._work.station_changed.emit()
            self.done(Dialog.DialogCode.Rejected)

        self._in_turn(authority.sign_out, done)

    def _in_turn(self, change: Callable[[], None], done: Callable[[None], object]) -> None:
        """Behind the changes that are waiting, which belong to whoever made them."""
        self._work.leaving.emit()
        self.wait_for(lambda failed: self._work.jobs.in_order(lambda _: change(), done, failed))


class Attendance(QObject):
    """Its button, at the foot of the window, says who is signed in."""

    arrived = Signal()
    left = Signal()

    def __init__(self, work: Work, window: QWidget) -> None:
        super().__init__(window)
        self._work, self._window, self._name = work, window, authority.signed_in()
        self.button = button("", self.ask)
        self.button.hide()
        work.station_changed.connect(self.refresh)

    @property
    def settled(self) -> bool:
        return staff_list() is None or bool(authority.signed_in())

    def require(self, then: Callable[[], object], otherwise: Callable[[], object] = lambda: None) -> None:
        if self.settled:
            then()
        elif dialog := self.ask():
            dialog.accepted.connect(then)
            dialog.rejected.connect(otherwise)
        else:
            otherwise()

    def ask(self) -> Dialog | None:
        try:
            staff = load_staff()
        except (SeedStationError, OSError) as error:
            report_error(error)
            return None
        if dialog := staff and SignInDialog(self._window, self._work, staff):
            dialog.open()
        return dialog or None

    def refresh(self) -> None:
        before, self._name = self._name, authority.signed_in()
        short = self.button.fontMetrics().elidedText(self._name, Qt.TextElideMode.ElideMiddle, WIDEST_NAME)
        who = self.tr("Signed in: {name}").format(name=short.replace("&", "&&"))
        self.button.setToolTip(plain_tooltip(self._name))
        self.button.setText(who if self._name else self.tr("Sign in…"))
        self.button.setVisible(staff_list() is not None)
        if before and before != self._name:
            self.left.emit()
        if self._name and before != self._name:
            self.arrived.emit()
