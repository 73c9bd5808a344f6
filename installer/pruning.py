"""What is left out of the installed Python and its libraries."""

import re
from pathlib import Path

from installer.tools import remove

# Patterns below Lib.
UNUSED = (
    *("ensurepip", "idlelib", "lib2to3", "test", "tkinter", "turtledemo", "turtle.py", "venv"),
    *(f"**/*.{suffix}" for suffix in ("a", "c", "cpp", "h", "hpp", "lib", "pdb", "pxd", "pxi", "pyi", "pyx", "tp")),
    *(
        f"site-packages/{package}/**/tests"
        for package in ("h5py", "networkx", "numpy", "pywt", "scipy", "sklearn", "sympy")
    ),
    "site-packages/bin",
    "site-packages/.lock",
    "site-packages/hf_xet*",  # a faster way to download, and the weights are installed
    "site-packages/onnx/backend",
    "site-packages/onnxruntime/capi/onnxruntime.dll",  # for C programs; the Python module holds its own copy
    "site-packages/onnxruntime/tools",
    "site-packages/onnxruntime/transformers",
    "site-packages/pyqtgraph/examples",
    "site-packages/pywt/data/*.np[yz]",
    "site-packages/reportlab/fonts/DarkGarden*",  # under the GPL
    "site-packages/shiboken6/*140*.dll",  # an older C++ runtime, which torch cannot use if it is loaded first
    "site-packages/torch/bin/protoc.exe",
    "site-packages/torch/include",
)
# Qt is chosen the other way round, as some of its tools and modules are under the GPL alone.
# pyqtgraph imports OpenGL and Test, and draws with neither.
QT_MODULES = "Core|Gui|Network|OpenGL|OpenGLWidgets|PrintSupport|Svg|Test|Widgets"
QT_KEPT = re.compile(
    rf"Qt6?({QT_MODULES})\.(dll|pyd)|pyside6\.abi3\.dll|(support/)?\w+\.py"
    r"|plugins/(iconengines/qsvgicon|imageformats/q(ico|jpeg|svg)|platforms/q(offscreen|windows)|styles/\w+)\.dll"
)


def prune(library: Path) -> None:
    for pattern in UNUSED:
        for path in list(library.glob(pattern)):
            remove(path)
    qt = library / "site-packages" / "PySide6"
    for path in list(qt.rglob("*")):
        if path.is_file() and not QT_KEPT.fullmatch(path.relative_to(qt).as_posix()):
            path.unlink()
    for folder in sorted(library.rglob("*/"), reverse=True):
        if not any(folder.iterdir()):
            folder.rmdir()
