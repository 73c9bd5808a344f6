"""From a tray's file to its outlines, and the memory that a large scan takes."""

import io
import json
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.bench import PHONE, Bench
from benchmarks.figures import Figure
from benchmarks.processes import SEEDSTATION, in_new_process, run

KERNELS = {"sound": 340, "mouldy": 30, "broken": 30}
A4 = (9921, 14031)  # at 1,200 dpi


def write_trays(folder: Path) -> None:
    from PIL import Image

    from seedstation.example.wheat_trays import wheat_tray

    (folder / "phone.jpg").write_bytes(wheat_tray(KERNELS, 0, PHONE, 450).jpeg)
    scan = Image.open(io.BytesIO(wheat_tray(KERNELS, 1, (A4[0] // 4, A4[1] // 4), 300).jpeg)).resize(A4)
    for name in ("scan.jpg", "scan.tif"):
        scan.save(folder / name, dpi=(1200, 1200))


def outlines(bench: Bench) -> Iterator[Figure]:
    in_new_process("trays.write_trays", bench.scratch)
    total = sum(KERNELS.values())
    for name, kind in (("scan.jpg", "JPEG"), ("scan.tif", "uncompressed TIFF")):
        done = run(*SEEDSTATION, "count", bench.scratch / name, "--json")
        what = f"`count`, A4 at 1,200 dpi as {kind}, {json.loads(done.output)['count']} of {total} seeds"
        yield Figure(what, done.megabytes, "MB", most=1500)
        yield Figure("Its time, cold", done.seconds, "s")

    from seedstation.photos.decoding import read_picture
    from seedstation.photos.seed_finding import find_seeds
    from seedstation.photos.trays import WORKING_SIDE

    seconds, busy = [], []
    for _ in range(4):
        started, used = time.perf_counter(), time.process_time()
        tray = find_seeds(read_picture(bench.scratch / "phone.jpg", WORKING_SIDE))
        seconds.append(time.perf_counter() - started)
        busy.append(time.process_time() - used)
    yield Figure(f"File to outlines, 12 megapixels, {tray.count} of {total} seeds", median(seconds[1:]), "s", most=1.5)
    yield Figure("Its CPU time, all cores together", median(busy[1:]), "s")
    yield Figure("The first time, which loads the network", seconds[0], "s")
