"""The command line, always from a cold process."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import LOT, SCANS_A_SAMPLE, Bench
from benchmarks.figures import Figure, amount
from benchmarks.processes import SEEDSTATION, Run, megabytes, middle_run, run

GIGABYTE = 1000
FLAT = 1.1  # times the memory after the first 1,000 watched files
QUASAR_FILES = 300
# Each prints its own seconds, so Python's start and end are not held against Quasar.
QUASAR_VIEW = """
import time
started = time.perf_counter()
import orangecontrib.spectroscopy.widgets.owspectra
print(time.perf_counter() - started)
"""
QUASAR_READING = """
import sys, time
import Orange, orangecontrib.spectroscopy
Orange.data.Table(sys.argv[1])
started = time.perf_counter()
assert all(Orange.data.Table(file).X.size for file in sys.argv[1:])
print((time.perf_counter() - started) / len(sys.argv[1:]))
"""


def timed(what: str, done: Run, most: float | None = None) -> Figure:
    return Figure(what, done.seconds, "s", most, megabytes=done.megabytes)


def demo(bench: Bench) -> Iterator[Figure]:
    yield timed("`demo`", run(*SEEDSTATION, "demo", "--out", bench.scratch / "demo"), 60)


def training(bench: Bench) -> Iterator[Figure]:
    if bench.times == 1:
        for model in ("auto", "pls-da", "svm"):
            yield timed(f"`train` {model}, 360 samples", bench.train(model), 60 if model == "auto" else None)
        command = "compare", bench.references(), "--model=pls-da", "--model=svm", "--out", bench.scratch / "report"
        yield timed("`compare` pls-da and svm", run(*SEEDSTATION, *command, "--scans-per-sample", SCANS_A_SAMPLE))
    else:
        command = "train", bench.references(3600), "--out", bench.scratch / "large.method"
        yield timed("`train` auto, 3,600 samples", run(*SEEDSTATION, *command, "--scans-per-sample", SCANS_A_SAMPLE))


def network_training(bench: Bench) -> Iterator[Figure]:
    yield timed("`train` eca-densenet, 360 samples", bench.train("eca-densenet"), 180)


def photo_training(bench: Bench) -> Iterator[Figure]:
    count = len(list(bench.photo_references().glob("*/*")))
    for model in ("auto", "seca-l-densenet"):
        yield timed(f"`train` {model}, {count} photos", bench.train(model, photos=True), 300)


def start(bench: Bench) -> Iterator[Figure]:
    ours, most, peer = middle_run(sys.executable, "-m", "benchmarks.first_screen"), None, ""
    if bench.quasar:
        theirs = float(middle_run(bench.quasar, "-c", QUASAR_VIEW).output)
        most, peer = theirs / 2, f"Quasar imports its spectra view in {amount(theirs, 's')}"
    yield Figure("Window ready for input", ours.seconds, "s", most, peer=peer, megabytes=ours.megabytes)


def scans(bench: Bench) -> Iterator[Figure]:
    yield from _classifying(bench, "simulated", bench.method(), bench.scan_files())
    if bench.real_scans:
        method, references = bench.scratch / "real.method", bench.real_scans / "references"
        run(*SEEDSTATION, "train", references, "--out", method, "--scans-per-sample", SCANS_A_SAMPLE)
        yield from _classifying(bench, "real", method, sorted(bench.real_scans.glob("lot/*.sp")))


def _classifying(bench: Bench, kind: str, method: Path, files: list[Path]) -> Iterator[Figure]:
    count = min(bench.scan_count, len(files))
    one, lot = (
        middle_run(*SEEDSTATION, "classify", method, bench.lot(size, files)) for size in (SCANS_A_SAMPLE, count)
    )
    assert len(lot.output.splitlines()) == count // SCANS_A_SAMPLE > 2 * lot.output.count("rejected")
    if bench.times == 1:
        yield timed(f"`classify` one {kind} sample", one)
    yield timed(f"`classify` {count:,} {kind} scans", lot)
    most, peer = None, ""
    if bench.quasar:
        theirs = 1000 * float(run(bench.quasar, "-c", QUASAR_READING, *files[:QUASAR_FILES]).output)
        most, peer = theirs / 5, f"Quasar reads one in {amount(theirs, 'ms')}"
    added = 1000 * (lot.seconds - one.seconds) / (count - SCANS_A_SAMPLE)
    yield Figure("Each added scan of those", added, "ms", most, peer=peer)


def records(bench: Bench) -> Iterator[Figure]:
    (session, saving), pdf = bench.session(), bench.scratch / "certificate.pdf"
    samples = f"{bench.scan_count // SCANS_A_SAMPLE:,} samples"
    certify = "certify", session, "--lot", LOT, "--out", pdf, "--approved-by", "Benchmark"
    runs = {
        f"`classify --session`, {bench.scan_count:,} scans": (saving, None),
        "`lot`, which opens that session": (middle_run(*SEEDSTATION, "lot", session, "--lot", LOT), 1),
        f"`certify`, signed, {samples}": (run(*SEEDSTATION, *certify), 2 if bench.times == 1 else None),
        "`verify` that certificate": (run(*SEEDSTATION, "verify", pdf), None),
        f"`export` {samples} to xlsx": (run(*SEEDSTATION, "export", session, "--out", pdf.with_suffix(".xlsx")), None),
        f"`audit --rerun`, {samples}": (run(*SEEDSTATION, "audit", session, "--rerun"), None),
    }
    yield from (timed(what, *each) for what, each in runs.items())
    if bench.times > 1:
        yield Figure("Most memory of those", max(done.megabytes for done, _ in runs.values()), "MB", GIGABYTE)


def photos(bench: Bench) -> Iterator[Figure]:
    """With `auto` at a day's size, and with the quicker network at ten times that."""
    model = "auto" if bench.times == 1 else "seca-l-densenet"
    into = "--session", bench.scratch / "photos.seedsession", "--lot", LOT
    done = run(*SEEDSTATION, "classify", bench.method(model, photos=True), bench.photo_lot(), *into)
    yield timed(f"`classify --session`, {model}, {bench.photo_title}", done)


def watch(bench: Bench) -> Iterator[Figure]:
    """The files come 300 at a time, each lot once the last has its verdicts."""
    files, folder, held = bench.scan_files(), bench.lot(0), {}
    into = "--session", bench.scratch / "watched.seedsession", "--lot", LOT
    command = [*SEEDSTATION, "watch", bench.method(), folder, "--existing", *into]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        try:
            for start in range(0, len(files), 300):
                saved = [shutil.copy(file, folder) for file in files[start : start + 300]]
                assert all(child.stdout.readline() for _ in saved[::SCANS_A_SAMPLE])
                held[start + len(saved)] = megabytes(child.pid, "VmRSS")
        finally:
            child.terminate()
    yield Figure("`watch`, memory after 1,200 files", held[1200], "MB")
    yield Figure(f"`watch`, memory after {len(files):,} files", held[len(files)], "MB", FLAT * held[1200])
