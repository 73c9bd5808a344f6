"""Importing slow modules in a worker, so that neither starting nor a first click waits for them."""

import sysconfig
from collections.abc import Callable
from importlib import import_module
from typing import Any

from seedstation.common.progress import Progress
from seedstation.gui.jobs import Jobs

# In the order in which a day needs them.
_NEEDED_SOON = (
    "seedstation.gui.dialogs.new_lot",
    "seedstation.gui.workspace",
    "scipy.special",
    "scipy.signal",
    "seedstation.certificates.issuing",
)
# All that the window and pyqtgraph use.
_QT_MODULES = ("Core", "Gui", "Widgets", "Svg", "PrintSupport", "OpenGL", "OpenGLWidgets", "Test")


def prepare_for_workers() -> None:
    """Do on the main thread what libraries do on first use, and get wrong when two threads meet there."""
    sysconfig.get_config_vars()  # or zoneinfo may find no time zones, which stops signing
    # PySide builds each class when it is first named, and crashes on one that is half built.
    for name in _QT_MODULES:
        module = import_module(f"PySide6.Qt{name}")
        for member in dir(module):
            getattr(module, member)


def with_module(jobs: Jobs, name: str, use: Callable[[Any], object]) -> None:
    """`name` is below seedstation.gui. A second click before the module has loaded counts once."""
    jobs.latest(name, lambda _: import_module(f"seedstation.gui.{name}"), use)


def warm_up(jobs: Jobs) -> None:
    def load(progress: Progress) -> None:
        for name in _NEEDED_SOON:
            progress.report(0)
            import_module(name)

    jobs.alongside(load)
