"""Whether training could use CUDA, without importing torch on a PC that has no NVIDIA driver."""

import ctypes
import sys
from functools import cache


@cache
def cuda_present() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False

    from seedstation.methods.neural.device import training_device

    return training_device().type == "cuda"
