"""Loading torch's largest library while other threads carry on."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path

# In torch's own order, and as it loads them.
_LIBRARIES = {"libtorch_global_deps.so": ctypes.RTLD_GLOBAL, "libtorch_cpu.so": ctypes.RTLD_LOCAL}


def preload_torch() -> None:
    """An import holds the interpreter while a library loads, and a call through ctypes does not.

    On Windows torch makes such calls itself. A library that fails here is left for the import to load or report.
    """
    if sys.platform == "linux" and "torch" not in sys.modules and (torch := find_spec("torch")) and torch.origin:
        dlopen = ctypes.CDLL(None).dlopen
        dlopen.restype = ctypes.c_void_p
        for name, scope in _LIBRARIES.items():
            if not dlopen(bytes(Path(torch.origin).parent / "lib" / name), os.RTLD_NOW | scope):
                break
