"""What the four panels of a lot share."""

from collections.abc import Callable, Mapping

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from seedstation.common.progress import Progress
from seedstation.gui.work import Work
from seedstation.instruments.samples import Sample
from seedstation.methods.results import Result
from seedstation.sessions.records import Lot, SampleRecord

LEAST_HEIGHT = 420
_Held = Mapping[SampleRecord, tuple[Sample, Result]]


class LotPanel(QWidget):
    """Follows the work only while it can be seen, so that hidden panels cost a watched folder nothing."""

    def __init__(self, work: Work) -> None:
        super().__init__()
        self.work = work
        self.pages = QStackedLayout(self)
        self.setMinimumHeight(LEAST_HEIGHT)  # its plots give way before the window outgrows a small screen
        self._stale = True
        work.changed.connect(self.refresh)
        work.selection_changed.connect(self._refresh_selection)

    def show_lot(self, lot: Lot) -> None:
        raise NotImplementedError

    def show_selection(self) -> None:
        """Called after each `show_lot` too."""

    def turn_to(self, page: QWidget) -> None:
        if self.pages.indexOf(page) < 0:
            self.pages.addWidget(page)
        self.pages.setCurrentWidget(page)

    def hasHeightForWidth(self) -> bool:
        """Or each wrapped label would have the whole window laid out again and again."""
        return False

    def showEvent(self, _event: QShowEvent) -> None:
        if self._stale:
            self.refresh()
        else:
            self._refresh_selection()

    def refresh(self) -> None:
        self._stale = not self.isVisible()
        if self.work.lot and not self._stale:
            self.show_lot(self.work.lot)
            self.show_selection()

    def _refresh_selection(self) -> None:
        if self.work.lot and self.isVisible():
            self.show_selection()


class LoadedSamples:
    """A lot's spectra or thumbnails, read from the session once for all the panels that draw them."""

    def __init__(self, work: Work) -> None:
        self._jobs = work.jobs
        self._held: _Held = {}
        self._reading = False
        self._requests: dict[Callable[[list[Sample], list[Result]], object], Lot] = {}

    def request(self, lot: Lot, show: Callable[[list[Sample], list[Result]], object]) -> None:
        """A read under way is not restarted, or a busy watched folder could keep it from ever ending."""
        self._requests[show] = lot
        if not self._reading:
            self._reading = True
            held = self._held

            def read(progress: Progress) -> _Held:
                found = {}
                for record in lot.records.values():
                    progress.report(0)
                    found[record] = held.get(record) or (record.sample, record.result)
                return found

            self._jobs.latest(self, read, self._take).finished.connect(lambda: self._go_on(lot))

    def _take(self, held: _Held) -> None:
        self._held = held

    def _go_on(self, read: Lot) -> None:
        self._reading = False
        requests, self._requests = self._requests, {}
        for show, lot in requests.items():
            if lot is not read:
                self.request(lot, show)
            else:
                pairs = [self._held[record] for record in lot.records.values() if record in self._held]
                show([sample for sample, _ in pairs], [result for _, result in pairs])
