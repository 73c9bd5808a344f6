"""Makes 0.1.0-tables.seedsession.xz: lots that 0.1.0 took from tables which are read otherwise today.

python tests/released/make_0_1_0_tables.py FOLDER_WITH_THE_SOURCE_OF_0.1.0
"""

import lzma
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import openpyxl

NM = np.arange(1100, 2500, 10)
RANDOM = np.random.default_rng(0)


def spectrum(kind):
    centres, heights = np.array([[1450], [1930], [2100]]), np.array([0.4, 0.6, 0.2 + 0.2 * kind])
    bands = heights * RANDOM.uniform(0.95, 1.05, 3) @ np.exp(-(((NM - centres) / 70) ** 2))
    return (0.1 + bands + RANDOM.normal(0, 2e-4, len(NM))).round(5).tolist()


def text(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def main(source):
    with tempfile.TemporaryDirectory() as name:
        folder, axis = Path(name), NM.tolist()

        def run(*arguments):
            setting = os.environ | {"PYTHONPATH": source, "SEEDSTATION_HOME": name}
            command = [sys.executable, "-m", "seedstation", *arguments, "--unit", "absorbance"]
            subprocess.run(command, cwd=folder, env=setting, check=True)

        references = ([f"r{at}", "ab"[at % 2], *spectrum(at % 2)] for at in range(40))
        (folder / "references.csv").write_text(text([["sample", "class", *axis], *references]))
        (folder / "says_nm.csv").write_text(text([["Sample / wavelength (nm)", *axis], ["says nm", *spectrum(0)]]))
        (folder / "bare.csv").write_text(text(zip(axis, spectrum(1), strict=True)))
        columns = zip(axis, spectrum(0), spectrum(1), spectrum(0), strict=True)
        (folder / "average.csv").write_text(text([["cm-1", "Average", "left", "right"], *columns]))
        book = openpyxl.Workbook()
        for sheet in (book.active, book.create_sheet("smoothed")):
            sheet.append(["sample", *axis])
            sheet.append(["on two sheets", *spectrum(1)])
        book.save(folder / "book.xlsx")
        run("train", "references.csv", "--model", "pls-da", "--out", "nir.method")
        tables = ("says_nm.csv", "bare.csv", "average.csv", "book.xlsx")
        run("classify", "nir.method", *tables, "--session", "day.seedsession", "--lot", "L")
        packed = lzma.compress((folder / "day.seedsession").read_bytes())
    Path(__file__).with_name("0.1.0-tables.seedsession.xz").write_bytes(packed)


if __name__ == "__main__":
    main(sys.argv[1])
