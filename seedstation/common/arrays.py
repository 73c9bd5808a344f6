"""Names for the array types in signatures, and small jobs on arrays that every package has."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]


def nest(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Arrays) -> Arrays:
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}


def spaced_rows(count: int, most: int) -> Integers:
    """Up to `most` of `count` rows, spread evenly from the first to the last."""
    return np.linspace(0, count - 1, min(most, count)).astype(int)


def blocks(count: int, size: int) -> list[slice]:
    """`count` rows, so many at a time."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def thinned(rows: NDArray[Any], most: int) -> NDArray[Any]:
    """Every so many rows, so that at most `most` remain."""
    return rows[:: -(-len(rows) // most)]
