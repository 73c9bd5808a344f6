import subprocess
import sys

import pytest

SCRIPT = """
import sys
from pathlib import Path
from seedstation.methods.neural.preloading import preload_torch

preload_torch()
assert "libtorch_cpu.so" in Path("/proc/self/maps").read_text() and "torch" not in sys.modules
import torch

assert torch.ones(3).sum() == 3
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux needs it")
def test_the_library_loads_ahead_of_the_import_which_then_works():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
