"""What a benchmark found, and how it is printed."""

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Figure:
    what: str
    value: float | None  # None where it could not be measured
    unit: str = ""
    most: float | None = None
    least: float | None = None
    peer: str = ""
    megabytes: float | None = None  # the process's peak

    @property
    def met(self) -> bool | None:
        if self.value is None:
            return None
        if self.most is not None:
            return self.value <= self.most
        return None if self.least is None else self.value >= self.least

    def cells(self) -> list[str]:
        limits = {"at most": self.most, "at least": self.least}
        return [
            self.what,
            "not measured" if self.value is None else amount(self.value, self.unit),
            amount(self.megabytes, "MB") if self.megabytes else "",
            self.peer,
            "".join(f"{side} {amount(limit, self.unit)}" for side, limit in limits.items() if limit is not None),
            {None: "", True: "yes", False: "**no**"}[self.met],
        ]


def amount(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if abs(value) >= 100 else f"{value:.3g} {unit}"


def table(figures: list[Figure]) -> str:
    header = ["What", "Figure", "Peak memory", "Peer", "Target", "Met"]
    rows = [header, ["---"] * len(header), *(figure.cells() for figure in figures)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def hardware() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{named[1] if named else platform.machine()}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GB, "
        f"{platform.system()}, Python {platform.python_version()}. Load before the run: {os.getloadavg()[0]:.1f}."
    )
