"""How a long job reports, and how it is cancelled."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from threading import Event

from seedstation.errors import Cancelled
from seedstation.findings import Finding


@dataclass(frozen=True)
class CurvePoint:
    """One epoch of one training run."""

    run: str
    epoch: int
    values: Mapping[str, float]


@dataclass(frozen=True)
class Update:
    fraction: float
    message: str
    point: CurvePoint | None = None
    findings: tuple[Finding, ...] = ()  # worth seeing before the job ends


@dataclass(frozen=True)
class Progress:
    listener: Callable[[Update], None] | None = None
    cancel: Event | None = None
    start: float = 0.0
    end: float = 1.0

    def report(
        self, fraction: float, message: str = "", point: CurvePoint | None = None, findings: tuple[Finding, ...] = ()
    ) -> None:
        """Tell the listener how far this part is. Raises Cancelled once the user has asked to stop."""
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled
        if self.listener is not None:
            self.listener(Update(self._overall(fraction), message, point, findings))

    def part(self, start: float, end: float) -> "Progress":
        """Progress for a step that takes the given share of this one."""
        return replace(self, start=self._overall(start), end=self._overall(end))

    def step(self, index: int, count: int) -> "Progress":
        """Progress for one of `count` equal steps."""
        return self.part(index / count, (index + 1) / count)

    def _overall(self, fraction: float) -> float:
        return self.start + fraction * (self.end - self.start)


SILENT = Progress()
