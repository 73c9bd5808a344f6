"""Add torch with CUDA to this installation, without a network."""

import argparse
import shutil
import sys
from pathlib import Path
from zipfile import BadZipFile, ZipFile

PREFIX = "cuda-torch-"


def unpack(wheel: Path, folder: Path) -> None:
    """The folder appears only when it is whole."""
    wanted = f"torch-{folder.name.removeprefix(PREFIX)}+cu*-cp311-cp311-win_amd64.whl"
    if not Path(wheel.name.replace("%2B", "+")).match(wanted):
        raise SystemExit(f"This version of SeedStation needs a file named {wanted}.")
    unfinished = folder.with_name("cuda-unfinished")
    try:
        with ZipFile(wheel) as archive:
            # These are not needed to run it, and some have paths too long for Windows.
            names = [name for name in archive.namelist() if "/include/" not in name and "-info/licenses/" not in name]
            archive.extractall(unfinished, names)
        if folder.exists():
            shutil.rmtree(folder)
        unfinished.rename(folder)
    except (OSError, BadZipFile) as error:
        raise SystemExit(f"{wheel} could not be unpacked into {folder}: {error}") from error
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


if __name__ == "__main__":
    import compileall

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="from PyTorch's own site")
    (searched,) = (Path(entry) for entry in sys.path if Path(entry).name.startswith(PREFIX))
    unpack(parser.parse_args().wheel, searched)
    compileall.compile_dir(searched, quiet=2)
    print("Added. Run seedstation selftest to see which device trains.")
