"""Cold processes, with their time and peak memory. A child's peak counts its parent's, so this imports little."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

SEEDSTATION = (sys.executable, "-m", "seedstation")


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    megabytes: float
    output: str


def run(*command: object) -> Run:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        child = subprocess.Popen([str(part) for part in command], stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - started, status
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(f"{command} failed: {errors.read()[-2000:]}")
        return Run(seconds, usage.ru_maxrss * 1024 / 1e6, output.read())


def middle_run(*command: object) -> Run:
    """The median of three."""
    return sorted(run(*command) for _ in range(3))[1]


def megabytes(process: int | str = "self", field: str = "VmHWM") -> float:
    """VmHWM is the peak, and VmRSS what the process holds now."""
    status = Path(f"/proc/{process}/status").read_text(encoding="utf-8")
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024 / 1e6


def in_new_process(function: str, *arguments: object) -> list:
    """What a function of this package, named as module.function, yields."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_call, function, *arguments).result()


def _call(function: str, *arguments: object) -> list:
    module, name = function.split(".")
    return list(getattr(import_module(f"benchmarks.{module}"), name)(*arguments) or ())


@contextmanager
def display() -> Iterator[None]:
    """The desktop's, or else an Xvfb."""
    if os.environ.get("DISPLAY"):
        yield
        return
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1080x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        os.environ.update(DISPLAY=f":{server.stdout.readline().strip()}", QT_QPA_PLATFORM="xcb")
        try:
            yield
        finally:
            server.terminate()
