"""How often a lot exactly at its 5 % limit is wrongly passed or failed: python -m benchmarks.lot_confidence [RUNS]"""

import sys

from tests.support.lot_simulation import World, wrongly_concluded

WORLDS = {
    "No errors, 90 references a class": World(12),
    "10 % missed, independently": World(2.56),
    "10 % missed, correlated 0.5 within origins, 30 origins of 5": World(2.56, 0.78, 30, 5),
    "2 % missed, correlated, 10 origins of 10": World(4.1, 0.7, 10, 10),
}


def main(runs: int) -> None:
    print("| Method | Passed, 200 fixed | Passed, stopping at will | Failed, 200 fixed | Failed, stopping at will |")
    for name, world in WORLDS.items():
        shares = [
            wrongly_concluded(world, 0.05, 400 if planned else 1000, runs, planned=planned, failing=failing)
            for failing in (False, True)
            for planned in (200, None)
        ]
        print(f"| {name} |", " | ".join(f"{100 * share:.1f} %" for share in shares), "|", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
