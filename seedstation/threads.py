"""Using every core for work that releases the interpreter, such as decoding photos and running networks."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

THREADS = min(8, os.cpu_count() or 1)

Item = TypeVar("Item")
Done = TypeVar("Done")


def in_threads(work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
    """Like `map`, but only a few items ahead of the caller, who may stop at any time."""
    with ThreadPoolExecutor(THREADS, "SeedStation work") as pool:
        started: deque[Future[Done]] = deque()
        for item in items:
            started.append(pool.submit(work, item))
            if len(started) > THREADS:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
