import multiprocessing
import os
import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path
from threading import Event

import numpy as np
import pytest

from seedstation.common.child_process import in_child_process
from seedstation.common.errors import Cancelled, SeedStationError
from seedstation.common.files import ABANDONED_SECONDS, remove_abandoned
from seedstation.common.progress import SILENT, CurvePoint, Progress, Update
from seedstation.instruments.reading import HELD_BYTES, open_source
from tests.support import child_work

ORPHANING = """
from seedstation.common.child_process import in_child_process
from seedstation.common.progress import Progress
from tests.support.child_work import hang
in_child_process(hang, Progress(lambda update: print(update.message, flush=True)))
"""


@pytest.fixture(autouse=True)
def no_child_left():
    yield
    assert not multiprocessing.active_children()


def test_reports_log_records_and_a_large_value_arrive(caplog):
    heard, point = [], CurvePoint("network", 3, {"loss": 0.5})
    value = np.random.default_rng(0).integers(0, 256, (900, 700), np.uint8).T
    work = partial(child_work.replay, [Update(0, "Reading"), Update(0.5, "Training", point)], value)
    process, returned = in_child_process(work, Progress(heard.append).part(0.5, 1))
    assert process != os.getpid()
    assert np.array_equal(returned, value)
    assert heard == [Update(0.5, "Reading"), Update(0.75, "Training", point)]
    assert caplog.messages == ["茶 is damaged"]


@pytest.mark.parametrize("work", [child_work.refuse, partial(child_work.read, Path("absent 茶.sp"))])
def test_an_error_arrives_whole_with_its_trace(work):
    errors = []
    for run in (work, partial(in_child_process, work)):
        with pytest.raises((SeedStationError, OSError)) as raised:
            run(SILENT)
        errors.append(raised.value)
    here, there = errors
    assert "child_work.py" in vars(there).pop("__notes__")[0]
    assert (type(there), str(there), vars(there)) == (type(here), str(here), vars(here))


@pytest.mark.parametrize(("name", "arrives_as"), [("OutOfMemoryError", MemoryError), ("CudaError", RuntimeError)])
def test_another_librarys_error_arrives_without_its_class(name, arrives_as):
    with pytest.raises(arrives_as, match="from a library"):
        in_child_process(partial(child_work.throw_foreign, name), SILENT)


def test_cancelling_stops_work_that_never_looks():
    cancel = Event()
    with pytest.raises(Cancelled):
        in_child_process(child_work.hang, Progress(lambda _: cancel.set(), cancel))


def test_a_crash_is_an_error_with_a_remedy():
    with pytest.raises(SeedStationError, match=r"crashed.*exit code -?\d+.*Saved work is safe"):
        in_child_process(child_work.crash, SILENT)


def test_the_child_ends_with_a_parent_that_is_killed():
    command = [sys.executable, "-c", ORPHANING]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as parent:
        assert int(parent.stdout.readline()) != parent.pid
        parent.kill()
        parent.communicate(timeout=60)  # which waits for the child too, since it holds the same output


def test_a_large_file_travels_as_its_path_and_a_small_one_as_its_bytes(tmp_path):
    (tmp_path / "large").write_bytes(large := bytes(HELD_BYTES + 1))
    (tmp_path / "small").write_bytes(b"scan")
    packed = {name: pickle.dumps(open_source(tmp_path / name)) for name in ("large", "small")}
    (tmp_path / "small").unlink()
    assert len(packed["large"]) < 2000
    assert [pickle.loads(each).read() for each in packed.values()] == [large, b"scan"]


def test_only_what_a_killed_writer_left_long_ago_is_removed(tmp_path):
    for name, age in ((".old.tmp", 2 * ABANDONED_SECONDS), (".new.tmp", 0), ("old.checkpoint", 2 * ABANDONED_SECONDS)):
        (path := tmp_path / name).touch()
        os.utime(path, (path.stat().st_mtime - age,) * 2)
    remove_abandoned(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [".new.tmp", "old.checkpoint"]
