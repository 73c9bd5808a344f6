"""Shewhart charts of individual values, self-starting: each point is judged by limits from the points before it."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import groupby

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.wording import Message
from seedstation.instruments.formats.details import instrument_name
from seedstation.sessions import trail
from seedstation.sessions.control_log import ControlLog, LoggedCheck, LoggedLot, Restart
from seedstation.sessions.records import CheckKind
from seedstation.spectra.spectrum import Spectrum, absorbance_on

FEWEST, MOST = 5, 20  # points that limits are set from
TAIL = 0.00135  # of a steady process lies past each limit, as past three standard deviations
RUN = 9  # points in a row on one side of the centre (Nelson's second rule)
OTHER_MATERIAL = 45.0  # % change of shape, which is a correlation of 0.9
LOTS = "lots"


class Signal(StrEnum):
    NO_LIMITS = "no limits yet"
    IN_CONTROL = "in control"
    DRIFTING = "drifting"
    OUTSIDE = "outside limits"


@dataclass(frozen=True)
class Point:
    name: str  # of the scan or the lot
    when: datetime
    value: float
    signal: Signal
    low: float | None = None
    centre: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class ControlChart:
    subject: str  # a kind of check, or LOTS
    instrument: str
    method: str  # of the lots
    title: Message
    points: tuple[Point, ...]


@dataclass(frozen=True)
class _Scale:
    least_deviation: float  # so that a run of nearly equal values sets no limit that nothing could meet
    distance: bool = False  # then `least_deviation` is a share of the centre, and a value can only be too high


SCALES: dict[str, _Scale] = {
    CheckKind.BLANK: _Scale(0.002),  # A
    CheckKind.SCALE: _Scale(0.02),  # cm⁻¹
    CheckKind.CONTROL: _Scale(0.1, distance=True),
    LOTS: _Scale(0.05, distance=True),
}


class _Limits:
    """Prediction limits by Student's t, which close in on three standard deviations as the baseline grows."""

    def __init__(self, scale: _Scale) -> None:
        self._scale = scale
        self._baseline: list[float] = []
        self._sides: list[float] = []

    def judge(self, name: str, when: datetime, value: float) -> Point:
        from scipy.special import stdtrit

        count, distance = len(self._baseline), self._scale.distance
        if count < FEWEST:
            return Point(name, when, value, Signal.NO_LIMITS)
        centre = float(np.mean(self._baseline))
        least = self._scale.least_deviation * (centre if distance else 1)
        deviation = max(float(np.std(self._baseline, ddof=1)), least)
        reach = float(stdtrit(count - 1, 1 - TAIL)) * deviation * math.sqrt(1 + 1 / count)
        off = max(value - centre, 0) if distance else value - centre
        self._sides.append(float(np.sign(off)) if abs(off) > least else 0)
        signal = Signal.DRIFTING if abs(sum(self._sides[-RUN:])) == RUN else Signal.IN_CONTROL
        signal = Signal.OUTSIDE if abs(off) > reach else signal
        return Point(name, when, value, signal, None if distance else centre - reach, centre, centre + reach)

    def learn(self, point: Point) -> bool:
        if wanted := point.signal in (Signal.NO_LIMITS, Signal.IN_CONTROL) and len(self._baseline) < MOST:
            self._baseline.append(point.value)
        return wanted


class _ControlSample:
    """A control's spectra, one after another. Only the first of each day sets limits, since repeats agree too well."""

    def __init__(self) -> None:
        self._limits = _Limits(SCALES[CheckKind.CONTROL])
        self._axis: Floats | None = None
        self._shapes: dict[object, Floats] = {}  # by day

    def judge(self, name: str, when: datetime, spectrum: Spectrum) -> Point | None:
        """The RMS difference of its SNV spectrum from the baseline's mean, in %. None for the first."""
        axis = spectrum.rising()[0] if self._axis is None else self._axis
        absorbance = absorbance_on(axis, spectrum)
        if not np.ptp(absorbance) > 0:
            raise SeedStationError("controls.flat")
        self._axis, shape, count = axis, (absorbance - absorbance.mean()) / absorbance.std(), len(self._shapes)
        if not count:
            self._shapes[when.date()] = shape
            return None
        # A mean of few spectra is itself off, and the factor takes that out (a recursive residual).
        difference = shape - np.mean(list(self._shapes.values()), axis=0)
        change = 100 * float(np.sqrt(np.mean(difference**2)))
        point = self._limits.judge(name, when, change * math.sqrt(count / (count + 1)))
        if change > OTHER_MATERIAL:
            return Point(name, when, point.value, Signal.OUTSIDE, None, point.centre, point.high)
        if when.date() not in self._shapes and self._limits.learn(point):
            self._shapes[when.date()] = shape
        return point


def check_control(log: ControlLog, spectrum: Spectrum) -> list[Finding]:
    """Against the earlier scans of the control sample on that instrument."""
    instrument, sample = instrument_name(spectrum.details), _ControlSample()
    stretch = _stretches(log.restarts(), instrument)
    for check in _standing(log.checks(), CheckKind.CONTROL, instrument):
        if stretch(check) == stretch(None):
            _control_point(sample, log, check)
    point = sample.judge(spectrum.name, trail.now(), spectrum)
    if point is None:
        return [Finding("control sample", Severity.NOTE, Message("controls.first"), spectrum.name)]
    severity, message = {
        Signal.NO_LIMITS: (Severity.NOTE, Message("controls.no_limits", days=FEWEST + 1)),
        Signal.IN_CONTROL: (Severity.NOTE, Message("controls.in_control")),
        Signal.DRIFTING: (Severity.WARNING, Message("controls.drifting", count=RUN)),
        Signal.OUTSIDE: (Severity.FAILURE, Message("controls.outside")),
    }[point.signal]
    return [Finding("control sample", severity, message, spectrum.name, point.value, point.high, "%")]


def control_charts(log: ControlLog) -> list[ControlChart]:
    """For each instrument, one for each kind of check and one for each method's lots; none without a point."""
    checks, restarts = log.checks(), log.restarts()
    lots = [lot for lot in log.lots() if lot.distance is not None]
    charts = []
    for instrument in dict.fromkeys([*(check.instrument for check in checks), *(lot.instrument for lot in lots)]):
        stretch = _stretches(restarts, instrument)
        for kind in CheckKind:
            parts = groupby(_standing(checks, kind, instrument), stretch)
            points = tuple(point for _, part in parts for point in _check_points(log, kind, list(part)))
            charts.append(ControlChart(kind, instrument, "", Message("controls.chart", kind=kind), points))
        by_method: dict[str, list[LoggedLot]] = {}
        for lot in lots:
            if lot.instrument == instrument:
                by_method.setdefault(lot.method_sha256, []).append(lot)
        for own in sorted(by_method.values(), key=lambda own: own[-1].when):
            points = tuple(point for _, part in groupby(own, stretch) for point in _lot_points(list(part)))
            title = Message("controls.lots", method=own[0].method)
            charts.append(ControlChart(LOTS, instrument, own[0].method, title, points))
    return [chart for chart in charts if chart.points]


def _standing(checks: Sequence[LoggedCheck], kind: CheckKind, instrument: str) -> list[LoggedCheck]:
    return [each for each in checks if each.kind is kind and each.instrument == instrument and not each.withdrawal]


def _stretches(restarts: Sequence[Restart], instrument: str) -> Callable[[LoggedCheck | LoggedLot | None], Hashable]:
    """Gives how many restarts came before an entry, or before now."""
    own = [(each.when, each.order) for each in restarts if each.instrument == instrument]

    def stretch(entry: LoggedCheck | LoggedLot | None) -> int:
        return sum(entry is None or each <= (entry.when, getattr(entry, "order", math.inf)) for each in own)

    return stretch


def _control_point(sample: _ControlSample, log: ControlLog, check: LoggedCheck) -> Point | None:
    spectrum = log.scan(check).spectrum
    try:
        return sample.judge(check.scan.name, check.when, spectrum)
    except SeedStationError:  # it covers less than the scan that is the first, now that an earlier one is withdrawn
        return None


def _check_points(log: ControlLog, kind: CheckKind, checks: Sequence[LoggedCheck]) -> Iterator[Point]:
    if kind is CheckKind.CONTROL:
        sample = _ControlSample()
        yield from filter(None, (_control_point(sample, log, check) for check in checks))
        return
    limits, days = _Limits(SCALES[kind]), set()
    for check in checks:
        if check.value is not None:
            point = limits.judge(check.scan.name, check.when, check.value)
            if not check.failed and check.when.date() not in days and limits.learn(point):
                days.add(check.when.date())
            yield point


def _lot_points(lots: Sequence[LoggedLot]) -> Iterator[Point]:
    limits = _Limits(SCALES[LOTS])
    for lot in lots:
        assert lot.distance is not None
        point = limits.judge(lot.lot, lot.when, lot.distance)
        if lot.distance <= 1:
            limits.learn(point)
        yield point
