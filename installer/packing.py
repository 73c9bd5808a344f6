"""Packing a payload into a setup program with NSIS."""

from pathlib import Path
from tempfile import TemporaryDirectory

from installer import HERE
from installer.launchers import draw_icon, four_numbers
from installer.libraries import cuda_folder
from installer.tools import megabytes, run
from seedstation.sessions import SUFFIX


def removals(payload: Path) -> list[str]:
    """NSIS commands that remove the payload's files, and then those of its folders that are empty."""
    commands = []
    for path in sorted(payload.rglob("*"), reverse=True):
        name = "\\".join(path.relative_to(payload).parts).replace("$", "$$")
        commands.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{name}"')
    return commands


def pack(payload: Path, version: str, setup: Path, *, quick: bool, sign: str | None = None) -> None:
    with TemporaryDirectory() as scratch:
        icon, script = Path(scratch, "seedstation.ico"), Path(scratch, "removals.nsh")
        draw_icon(icon)
        script.write_text("\n".join(removals(payload)), "utf-8-sig")
        setup.parent.mkdir(parents=True, exist_ok=True)
        settings = {
            "VERSION": version,
            "NUMBERS": ".".join(four_numbers(version)),
            "SUFFIX": SUFFIX,
            "CUDA_FOLDER": cuda_folder(),
            "PAYLOAD": payload,
            "KILOBYTES": megabytes(payload) * 10**6 // 1024,
            "REMOVALS": script,
            "ICON": icon,
            "OUT": setup,
            "QUICK": quick,
            "SIGN": sign,
        }
        defined = [f"-D{name}={value}" for name, value in settings.items() if value]
        run("makensis", "-V2", "-NOCD", *defined, HERE / "seedstation.nsi")
