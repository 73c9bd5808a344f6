"""What Windows does for a key at rest. Elsewhere these leave it to the file's permissions."""

import ctypes
import os
import stat
import subprocess
import sys
from pathlib import Path

AVAILABLE = sys.platform == "win32"

_NO_DIALOG = 1
# Any account on this PC can open it. Tied to one account, it would lock the others out of a shared station, and be
# lost when an administrator resets that account's password. The folder's permissions say who may read it.
_THIS_PC = 4


class _Blob(ctypes.Structure):
    _fields_ = (("size", ctypes.c_uint32), ("data", ctypes.c_void_p))


def protect(secret: bytes) -> bytes:
    """With the Data Protection API, so that a copy of the file is of no use on another PC."""
    return _call("CryptProtectData", secret, _NO_DIALOG | _THIS_PC)


def unprotect(protected: bytes) -> bytes:
    """Raises OSError on any other PC."""
    return _call("CryptUnprotectData", protected, _NO_DIALOG)


def inherit_permissions(folder: Path) -> None:
    """Give a folder those of the one that it is in. 0.1.0 made the keys' folder for one account alone."""
    if sys.platform == "win32":
        icacls = Path(os.environ["SYSTEMROOT"], "System32", "icacls.exe")
        command = [str(icacls), str(folder), "/reset", "/T", "/Q"]
        subprocess.run(command, capture_output=True, check=False, creationflags=subprocess.CREATE_NO_WINDOW)
    else:
        folder.chmod(stat.S_IMODE(folder.parent.stat().st_mode))


def _call(function: str, content: bytes, flags: int) -> bytes:
    if sys.platform != "win32":
        raise OSError(f"{function} needs Windows")
    buffer = ctypes.create_string_buffer(content, len(content))
    given, taken = _Blob(len(content), ctypes.addressof(buffer)), _Blob()
    call = getattr(ctypes.WinDLL("crypt32", use_last_error=True), function)
    if not call(ctypes.byref(given), None, None, None, None, flags, ctypes.byref(taken)):
        raise ctypes.WinError(ctypes.get_last_error())
    try:
        return ctypes.string_at(taken.data, taken.size)
    finally:
        ctypes.WinDLL("kernel32").LocalFree(ctypes.c_void_p(taken.data))
