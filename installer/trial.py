"""Try the built setup program under Wine, from installing to uninstalling: python -m installer.trial"""

import argparse
import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path, PureWindowsPath

from PIL import ImageGrab

from installer import HERE, PROJECT
from installer.build import add_folders, setup_program
from installer.launchers import COMMAND, WINDOW
from installer.libraries import libraries
from installer.packing import pack
from installer.tools import emptied, require
from installer.wine import Windows, fresh_windows
from seedstation import __version__
from seedstation.sessions import SUFFIX

C = PureWindowsPath("C:/")
OWN_FOLDER, SHARED_FOLDER = C / "实验室 软件/Seed Station", C / "Program Files/SeedStation"
DOCUMENTS = C / "种子 lots"
STATION = C / "users/root/AppData/Local/SeedStation"
SHORTCUTS = {
    "HKCU": C / "users/root/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/SeedStation.lnk",
    "HKLM": C / "ProgramData/Microsoft/Windows/Start Menu/Programs/SeedStation.lnk",
}
ENVIRONMENTS = {"HKCU": "Environment", "HKLM": r"System\CurrentControlSet\Control\Session Manager\Environment"}
APPS_KEY = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\SeedStation"
LONG_PATH = ";".join(rf"C:\Another program\{number}" for number in range(100))
SETUP, OLDER, RETIRED_FILE = C / "setup.exe", C / "older.exe", "runtime/retired.txt"
REFUSED_WHILE_RUNNING, REFUSED_AS_OLDER = 10, 12
PATIENCE_SECONDS = 120


def expect(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {what}")


class Trial:
    def __init__(self, windows: Windows, results: Path) -> None:
        self._windows, self._results = windows, results
        self._records: dict[Path, bytes] = {}

    def install_for_one_user(self) -> None:
        self._windows.run("reg", "add", r"HKCU\Environment", "/v", "Path", "/d", LONG_PATH, "/f")
        self._windows.run("reg", "add", r"HKLM\Software\Classes\.h5", "/ve", "/d", "Another.Program", "/f")
        self._windows.run(SETUP, "/S", "/CurrentUser", *f"/D={OWN_FOLDER}".split())  # NSIS takes no quotes here
        self._expect_installed("HKCU", OWN_FOLDER)
        expect(not any(self._entries("HKLM").values()), "nothing is written for other users")

    def self_test(self) -> None:
        report = DOCUMENTS / "installation report.txt"
        self._windows.run(OWN_FOLDER / COMMAND, "selftest", "--out", report)
        shutil.copy(self._windows.local(report), self._results)

    def example(self) -> None:
        self._windows.run(OWN_FOLDER / COMMAND, "demo", "--out", DOCUMENTS)
        expect(self._status(OWN_FOLDER, DOCUMENTS / "certificate.pdf") == "example", "the example's PDF verifies")
        shutil.copy(self._windows.local(DOCUMENTS / "certificate.pdf"), self._results)

    def real_certificate(self) -> None:
        """Unlike the example, this makes the station's key and register."""
        from tests.support.certified import LOT, session_with

        session = DOCUMENTS / f"真实 lot{SUFFIX}"
        session_with(self._windows.local(session), ["dry healthy"]).close()
        certify = ("certify", session, "--lot", LOT, "--out", DOCUMENTS / "real.pdf", "--approved-by", "王 & Co")
        self._windows.run(OWN_FOLDER / COMMAND, *certify)

    def window(self) -> None:
        self._try_window("example", OWN_FOLDER / WINDOW, DOCUMENTS / f"example{SUFFIX}")

    def uninstall_for_one_user(self) -> None:
        self._note_records(OWN_FOLDER)
        self._uninstall("HKCU", OWN_FOLDER)
        expect(self._registry(r"HKCU\Environment", "Path") == LONG_PATH, "PATH is as it was")

    def upgrade_for_all_users(self) -> None:
        self._windows.run(OLDER, "/S", "/AllUsers")
        retired = self._windows.local(SHARED_FOLDER / RETIRED_FILE)
        expect(retired.exists(), "the older version installs")
        self._note_records(SHARED_FOLDER)
        self._windows.run(SETUP, "/S")
        expect(not retired.exists(), "the older version's files are gone")
        self._expect_records_kept()
        expect(self._windows.call(OLDER, "/S")[0] == REFUSED_AS_OLDER, "an older version does not replace a newer")
        self._expect_installed("HKLM", SHARED_FOLDER)
        self._windows.settle()  # a new logon reads PATH; Wine would cut the user's long one short
        expect(__version__ in self._windows.run("cmd", "/c", "seedstation", "--version"), "the command is found")
        expect(self._status(SHARED_FOLDER, DOCUMENTS / "real.pdf") == "genuine", "the station still trusts its key")

    def start_menu_and_double_click(self) -> None:
        """Only now, since Wine loses Chinese from a shortcut and passes over the file types of one user."""
        self._try_window("SeedStation", SHORTCUTS["HKLM"])
        self._try_window("example", DOCUMENTS / f"example{SUFFIX}")

    def uninstall_for_all_users(self) -> None:
        self._note_records(SHARED_FOLDER)
        self._uninstall("HKLM", SHARED_FOLDER)

    def _try_window(self, title: str, *opened: PureWindowsPath) -> None:
        self._windows.call("start", *opened)  # its exit code means nothing for a shortcut
        search = ["xdotool", "search", "--sync", "--onlyvisible", "--name", title]
        screen = os.environ | {"DISPLAY": self._windows.display}
        subprocess.run(search, env=screen, check=True, timeout=PATIENCE_SECONDS, stdout=subprocess.DEVNULL)
        expect(self._windows.call(SETUP, "/S")[0] == REFUSED_WHILE_RUNNING, "a running SeedStation is not replaced")
        time.sleep(10)  # the plots are drawn after the title is set
        ImageGrab.grab(xdisplay=self._windows.display).save(self._results / f"{title}.png")
        self._windows.run("taskkill", "/im", WINDOW)  # asks it to close
        self._windows.settle()
        log = self._windows.local(STATION / "logs/seedstation.log").read_text("utf-8")
        expect(" ERROR " not in log, f"the window logs no error\n{log}")

    def _status(self, folder: PureWindowsPath, pdf: PureWindowsPath) -> str:
        output = self._windows.call(folder / COMMAND, "verify", "--json", pdf)[1]
        return json.loads(output.splitlines()[0])["status"]

    def _registry(self, key: str, value: str = "") -> str:
        """Through a file, since `reg query` prints in a code page without Chinese."""
        if self._windows.call("reg", "export", key, C / "key.reg", "/y")[0]:
            return ""
        lines = self._windows.local(C / "key.reg").read_text("utf-16").replace("\\\n  ", "").splitlines()
        name = f'"{value}"='.lower() if value else "@="
        stored = next((line[len(name) :] for line in lines if line.lower().startswith(name)), '""')
        if stored.startswith("hex(2):"):
            return bytes.fromhex(stored.removeprefix("hex(2):").replace(",", "")).decode("utf-16").rstrip("\0")
        return json.loads(stored)

    def _entries(self, root: str) -> dict[str, object]:
        return {
            "the Apps entry": self._registry(rf"{root}\{APPS_KEY}", "DisplayVersion"),
            "the file type": self._registry(rf"{root}\Software\Classes\{SUFFIX}"),
            "the Start-menu entry": self._windows.local(SHORTCUTS[root]).exists(),
            "the PATH entry": "Station" in self._registry(rf"{root}\{ENVIRONMENTS[root]}", "Path"),
        }

    def _expect_installed(self, root: str, folder: PureWindowsPath) -> None:
        entries = self._entries(root)
        expect(all(entries.values()) and entries["the Apps entry"] == __version__, f"all of {entries} are made")
        expect(self._registry(rf"{root}\{APPS_KEY}", "InstallLocation") == str(folder), f"it is in {folder}")
        expect(self._registry(r"HKCR\.h5") == "Another.Program", "another program keeps its file type")

    def _note_records(self, program: PureWindowsPath) -> None:
        """With one session saved where it should not be, among the program's files."""
        stray = self._windows.local(program / "runtime" / f"stray{SUFFIX}")
        shutil.copy(self._windows.local(DOCUMENTS / f"example{SUFFIX}"), stray)
        kept = (stray, *self._windows.local(STATION).rglob("*"), *self._windows.local(DOCUMENTS).rglob("*"))
        self._records |= {path: path.read_bytes() for path in kept if path.is_file()}
        expect(any(path.parent.name == "keys" for path in self._records), "the station has a key")

    def _expect_records_kept(self) -> None:
        for path, content in self._records.items():
            expect(path.is_file() and path.read_bytes() == content, f"{path} is kept unchanged")

    def _uninstall(self, root: str, folder: PureWindowsPath) -> None:
        self._windows.run(self._registry(rf"{root}\{APPS_KEY}", "UninstallString").strip('"'), "/S")
        self._windows.settle()  # the uninstaller goes on as a copy of itself
        left = [path.name for path in self._windows.local(folder).rglob("*")]
        expect(left == ["runtime", f"stray{SUFFIX}"], f"only the user's file is left, not {left[:10]}")
        expect(not any(self._entries(root).values()), "every entry is removed")
        self._expect_records_kept()


STEPS: tuple[Callable[[Trial], None], ...] = (
    Trial.install_for_one_user,
    Trial.self_test,
    Trial.example,
    Trial.real_certificate,
    Trial.window,
    Trial.uninstall_for_one_user,
    Trial.upgrade_for_all_users,
    Trial.start_menu_and_double_click,
    Trial.uninstall_for_all_users,
)


def pack_older_version(work: Path, setup: Path) -> None:
    """A stand-in for an earlier release: the same setup script around little more than Python."""
    payload = emptied(work / "older")
    ignored = shutil.ignore_patterns("site-packages", "__pycache__", "DLLs")
    shutil.copytree(libraries(work) / "runtime", payload / "runtime", ignore=ignored)
    shutil.copy(HERE / "search_path.py", payload / "runtime")
    (payload / RETIRED_FILE).touch()
    pack(payload, "0.0.1", setup, quick=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_folders(parser)
    args = parser.parse_args()
    require("xdotool", "makensis")
    expect(setup_program(args.out).is_file(), f"python -m installer.build has been run in {PROJECT}")
    results = emptied(args.work / "trial-results")

    with fresh_windows(args.work, "trial") as windows:
        shutil.copy(setup_program(args.out), windows.local(SETUP))
        pack_older_version(args.work, windows.local(OLDER))
        trial = Trial(windows, results)
        for step in STEPS:
            started = time.monotonic()
            step(trial)
            print(f"passed in {time.monotonic() - started:3.0f} s: {step.__name__.replace('_', ' ')}", flush=True)
    print(f"The report, the certificate and the screenshots are in {results}")


if __name__ == "__main__":
    main()
