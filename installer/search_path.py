"""Run by the installer: search_path.py add|remove AllUsers|CurrentUser FOLDER

NSIS cuts strings at 1,024 characters, and would destroy a longer PATH.
"""

import sys


def edited(path: str, folder: str, *, add: bool) -> str:
    """The other entries stay exactly as they were."""
    entries = [entry for entry in path.split(";") if entry.rstrip("\\").lower() != folder.lower()] if path else []
    return ";".join([*entries, folder] if add else entries)


if __name__ == "__main__" and sys.platform == "win32":
    import winreg

    action, mode, folder = sys.argv[1:]
    root, name = {
        "AllUsers": (winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment"),
        "CurrentUser": (winreg.HKEY_CURRENT_USER, "Environment"),
    }[mode]
    with winreg.CreateKeyEx(root, name, access=winreg.KEY_READ | winreg.KEY_SET_VALUE) as key:
        try:
            path, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            path, kind = "", winreg.REG_EXPAND_SZ
        winreg.SetValueEx(key, "Path", 0, kind, edited(path, folder, add=action == "add"))
