"""The real window, used by its buttons. Each benchmark has a cold process, so first imports are felt too."""

import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication

from benchmarks.bench import LOT, PHONE, SCANS_A_SAMPLE, Bench
from benchmarks.figures import Figure
from benchmarks.processes import in_new_process, megabytes
from benchmarks.trays import KERNELS
from seedstation.common.files import station_home
from seedstation.gui.theme import Theme, apply_theme
from tests.support.window import Desk

STALL_MS = 100
WATCHED_SAMPLES = 10


class TimedDesk(Desk):
    """A timer beats in the event loop. The longest wait between two beats is the longest stall."""

    def __init__(self, method: Path | None = None) -> None:
        if method:
            (station_home() / "methods").mkdir(parents=True)
            shutil.copy(method, station_home() / "methods")
        self.application = QApplication([])
        apply_theme(Theme.LIGHT)
        super().__init__()
        self._stalls: dict[str, float] = {}
        self._doing, self._last_beat = "", time.perf_counter()
        self._heart = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(self._beat)
        self._heart.start()
        self.step("starting", lambda: self.wait(1))

    def wait(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        self.wait_until(lambda: time.perf_counter() > end)

    def step(self, what: str, act: Callable[[], object], most: float | None = None) -> Figure:
        """From the action until no work is left."""
        self._doing = what
        self._last_beat = started = time.perf_counter()
        act()
        self.settle()
        self._beat()
        return Figure(what, time.perf_counter() - started, "s", most)

    def start_lot(self) -> None:
        self.click("Start a lot")
        self.type("Lot ID", LOT)
        self.click("Add scans later")

    def leave(self, most_megabytes: float | None = None) -> Iterator[Figure]:
        self.close()
        worst = max(self._stalls, key=self._stalls.__getitem__)
        yield Figure(f"Longest stall ({worst})", 1000 * self._stalls[worst], "ms", STALL_MS)
        yield Figure("Peak memory", megabytes(), "MB", most_megabytes)

    def _beat(self) -> None:
        before, self._last_beat = self._last_beat, time.perf_counter()
        self._stalls[self._doing] = max(self._stalls.get(self._doing, 0), self._last_beat - before)


def scans(bench: Bench) -> Iterator[Figure]:
    lot, count = bench.lot(bench.scan_count), bench.scan_count
    desk = TimedDesk(bench.method())
    yield from _lot_to_certificate(desk, lot, f"{count:,} scans", count // SCANS_A_SAMPLE)
    desk.step("changing the theme", lambda: (desk.menu("Dark theme"), desk.wait(1)))
    yield from desk.leave(1000)


def photos(bench: Bench) -> Iterator[Figure]:
    lot = bench.photo_lot()
    desk = TimedDesk(bench.method("seca-l-densenet", photos=True))
    yield from _lot_to_certificate(desk, lot, bench.photo_title, bench.photo_count)
    yield from desk.leave()


def trays(bench: Bench) -> Iterator[Figure]:
    in_new_process("window.write_tray_inputs", bench.work)
    desk = TimedDesk(bench.work / "tray example" / "wheat.method")
    desk.step("starting a lot", desk.start_lot)
    used, arrivals = time.process_time(), []
    yield desk.step("Outlines on screen, 400 seeds at 12 megapixels", partial(desk.drop, bench.work / "tray.jpg"), 1.5)
    yield Figure("Its CPU time, all cores together", time.process_time() - used, "s")
    assert desk.panel.tray_review.view.photo
    desk.window.workspace.importer.arrived.connect(lambda _: arrivals.append(time.perf_counter()))
    started, used = time.perf_counter(), time.process_time()
    yield desk.step("Their verdicts, saved and shown", partial(desk.click, "Accept and classify"), 12)
    yield Figure("Its CPU time, all cores together", time.process_time() - used, "s")
    yield Figure(f"The first of {len(desk.work.lot.records)} verdicts", arrivals[0] - started, "s")
    yield desk.step("Draft certificate on screen", partial(desk.tab, "Report"))
    yield from desk.leave()


def write_tray_inputs(work: Path) -> None:
    from seedstation.example.tray_example import make_tray_example
    from seedstation.example.wheat_trays import wheat_tray

    if not (work / "tray example").exists():
        make_tray_example(work / "tray example")
    if not (work / "tray.jpg").exists():
        (work / "tray.jpg").write_bytes(wheat_tray(KERNELS, 100, PHONE, 450).jpeg)


def _lot_to_certificate(desk: TimedDesk, lot: Path, title: str, samples: int) -> Iterator[Figure]:
    desk.step("starting a lot", desk.start_lot)
    yield desk.step(f"Import {title}", partial(desk.drop, lot))
    yield desk.step("Classify, save and show them", partial(desk.click, "Accept and classify"))
    assert len(desk.work.lot.records) == samples
    for panel in ("Import", "Preprocessing"):
        desk.step(f"opening the {panel} panel", partial(desk.tab, panel))
    yield desk.step("Draft certificate on screen", partial(desk.tab, "Report"))
    desk.step("approving", lambda: (desk.approve(), desk.click("Issue…")))
    yield desk.step(f"Issue for {samples:,} samples", partial(desk.click, "Issue"), 2 if samples == 100 else None)
    assert desk.work.lot.current_certificate


def session(bench: Bench) -> Iterator[Figure]:
    """Opening a session, and then watching a folder for its lot."""
    (path, _), folder, files = bench.session(), bench.lot(0), bench.scan_files()[bench.scan_count :]
    desk = TimedDesk()
    yield desk.step(f"Open a session of {bench.scan_count:,} scans", partial(desk.drop, path), 1)
    assert desk.panel.verdicts.card.sample.text()

    def measure(scans: list[Path]) -> None:
        for file in scans:
            shutil.copy(file, folder)
        desk.wait_until(lambda: desk.panel.verdicts.card.sample.text() == scans[0].stem.removesuffix("_1"))

    desk.step("starting to watch", lambda: (desk.menu("Watch a folder…", folder), desk.click("Start watching")))
    starts = range(0, WATCHED_SAMPLES * SCANS_A_SAMPLE, SCANS_A_SAMPLE)
    waits = [desk.step("watching", partial(measure, files[at : at + SCANS_A_SAMPLE]), 1) for at in starts]
    slowest = max(waits, key=lambda wait: wait.value)
    yield replace(slowest, what=f"Watched folder: last file to verdict, slowest of {WATCHED_SAMPLES}")
    yield from desk.leave(1000)


def plots(bench: Bench) -> Iterator[Figure]:
    """Each scan is a sample here, so each is drawn."""
    path, _ = bench.session(scans_a_sample=1)
    desk = TimedDesk()
    desk.step("opening", partial(desk.drop, path))
    yield desk.step(f"Draw {bench.scan_count:,} spectra", partial(desk.tab, "Import"))

    from seedstation.gui.plots.spectrum_plot import SpectrumPlot
    from seedstation.spectra.preprocessing import Baseline, Derivative, Emsc, Smooth, Snv, WaveletDenoise

    plot = desk.panel.findChild(SpectrumPlot)
    actions = {action.text(): action for action in plot.findChildren(QAction)}
    moves = (["Zoom in"] * 5 + ["Pan left"] * 5 + ["Pan right"] * 5 + ["Zoom out"] * 5) * 5

    def move_about() -> None:
        started = time.perf_counter()
        for move in moves:
            actions[move].trigger()
            desk.application.processEvents()
            plot.canvas.viewport().repaint()
        rates.append(len(moves) / (time.perf_counter() - started))

    rates: list[float] = []
    desk.step("panning and zooming", move_about)
    yield Figure("Pan and zoom", rates[0], "frames/s", least=30)

    desk.step("opening the Preprocessing panel", lambda: (desk.tab("Preprocessing"), desk.click("Copy to a draft")))
    recipes = ([Smooth()], [Baseline()], [Emsc()], [Smooth(), WaveletDenoise(), Baseline(), Snv(), Derivative()])
    draft = desk.panel.panel.draft
    waits = [
        [desk.step("previewing", partial(draft.replace_steps, steps)).value for steps in recipes] for _ in range(5)
    ]
    slowest = max(map(statistics.median, zip(*waits, strict=True)))
    yield Figure("Preprocessing preview, slowest of four recipes", 1000 * slowest, "ms", 100)
    yield from desk.leave(1000)


def training(bench: Bench) -> Iterator[Figure]:
    return _train(bench.references(), "360 references", {"auto": 60, "eca-densenet": 180})


def photo_training(bench: Bench) -> Iterator[Figure]:
    return _train(bench.photo_references(), "the reference photos", {"auto": 300})


def _train(references: Path, title: str, most_seconds: dict[str, int]) -> Iterator[Figure]:
    """The peak memory is the window's alone, without the child process that trains."""
    desk = TimedDesk()
    desk.step("opening the developer's page", partial(desk.click, "Make a method"))
    yield desk.step(f"Import {title}", partial(desk.drop, references))
    yield desk.step("Check their health", partial(desk.click, "Next: check their health"))
    desk.step("opening the Train page", partial(desk.click, "Next: train"))
    models = desk.window.developer_page.training.form.model
    for model, most in most_seconds.items():
        models.setCurrentIndex(models.findData(model))
        yield desk.step(f"Train {model}", partial(desk.click, "Train"), most)
        desk.step("saving the method", partial(desk.click, "Save to the station's methods"))
        desk.tab("3  Train")
    yield from desk.leave()
