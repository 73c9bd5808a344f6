"""Kill a process 200 times while it saves, and check that nothing shown as saved is lost.

Run from the project's root: python -m benchmarks.session_kills
"""

import sys
import tempfile
from pathlib import Path

from tests.support.kills import kill_while_saving

KILLS = 200
KILLS_PER_SESSION = 25


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        kills = [kill_while_saving(Path(folder, f"{seed // KILLS_PER_SESSION}.h5"), seed) for seed in range(KILLS)]
    losses = sum(kill.found < kill.acknowledged for kill in kills)
    print(f"{len(kills)} kills, {sum(kill.in_journal for kill in kills)} with the journal in use, {losses} with a loss")
    return int(losses > 0)


if __name__ == "__main__":
    sys.exit(main())
