"""Without torch: whether a graphics card may be used, and taking a training to the CPU when its card fails."""

import ctypes
import logging
import os
import sys
from collections.abc import Callable
from typing import TypeVar

from seedstation.common.child_process import in_child_process
from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.progress import Progress
from seedstation.common.wording import Message

Value = TypeVar("Value")

SWITCH = "SEEDSTATION_GRAPHICS_CARD"
CARD_CHECK = "graphics card"

log = logging.getLogger(__name__)


def cards_allowed() -> bool:
    """Any word but a yes switches off: "disabled", "cpu" or a slip of the hand was not typed to leave things alone."""
    return os.environ.get(SWITCH, "").strip(" \"'").lower() in ("", "on", "yes", "1", "true", "auto")


def cuda_present() -> bool:
    """Imports torch only on a PC with NVIDIA's driver."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False

    from seedstation.methods.neural.device import training_device

    return training_device().type == "cuda"


def card_to_blame(error: Exception) -> bool:
    """Possibly. torch reports a card's faults as RuntimeErrors of many wordings; any other comes again on the CPU."""
    torch = sys.modules.get("torch")
    diverged = isinstance(error, SeedStationError) and error.message.code == "training.diverged"
    return torch is not None and torch.cuda.is_initialized() and (isinstance(error, RuntimeError) or diverged)


def again_on_the_cpu(work: Callable[[Progress], Value], progress: Progress, error: Exception) -> Value:
    """The whole job, so that its folds and its final model follow one recipe. The work and its value must pickle.

    It needs a fresh process: after most CUDA errors every call fails, and even torch's CPU optimisers make one.
    """
    log.warning("The graphics card failed in training", exc_info=error)
    os.environ[SWITCH] = "off"  # for the child, and for the rest of this process
    full = type(error).__name__ == "OutOfMemoryError"
    told = Message("training.card_full") if full else Message("training.card_failed", problem=first_line(error))
    progress.report(0, findings=(Finding(CARD_CHECK, Severity.WARNING, told),))
    return in_child_process(work, progress)


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")
