"""Killing a process in the middle of a save. Run as a module, this is that process."""

import random
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from seedstation.sessions.session import Session, read_session
from seedstation.sessions.storage import sealed_pages
from tests.support.sessions import HEALTHY, add_answers, noise_sample


@dataclass(frozen=True)
class Kill:
    acknowledged: int  # samples that the process had reported as saved
    found: int  # samples in the session afterwards, each checked byte for byte
    in_journal: bool  # it died while overwriting saved bytes, or about to


def kill_while_saving(path, seed):
    """The process says when it starts a write chosen at random, and is killed at once."""
    command = [sys.executable, "-m", __name__, str(path), str(seed)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]) as writer:
        lines = []
        for line in writer.stdout:
            if line == "writing\n":
                writer.kill()
            else:
                lines.append(line)
    beside = Path(f"{path}.journal")
    in_journal = beside.exists() and beside.stat().st_size > 0
    records = read_session(path, check_all=True).lot("L1").records
    for number, record in enumerate(records.values(), 1):
        for scan, original in zip(record.sample.scans, noise_sample("", number).scans, strict=True):
            assert scan.source.read() == original.source.read()
    return Kill(int(lines[-1]), len(records), in_journal)


def save_until_killed(path, seed):
    chance, write_at, armed = random.Random(seed), sealed_pages.write_at, threading.Event()

    def write_slowly(file, offset, content):
        # Odd seeds wait for the dangerous part, when saved bytes are overwritten.
        aimed = seed % 2 == 0 or Path(f"{path}.journal").exists()
        if armed.is_set() and aimed and chance.random() < 0.05:
            write_at(file, offset, content[: chance.randint(0, len(content))])
            print("writing", flush=True)
            time.sleep(chance.choice([0, 0.05]))  # the kill finds this write torn, or whatever follows it
        write_at(file, offset, content)

    sealed_pages.write_at = write_slowly
    with Session(path, create=True) as session:
        while True:
            print(len(add_answers(session, [HEALTHY]).records), flush=True)
            armed.set()


if __name__ == "__main__":
    save_until_killed(Path(sys.argv[1]), int(sys.argv[2]))
