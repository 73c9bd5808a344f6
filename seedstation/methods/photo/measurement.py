"""From samples to what a network is shown, on every core."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from threadpoolctl import threadpool_limits

from seedstation.photos.decoding import pixels_of
from seedstation.photos.framing import Frames
from seedstation.photos.quality import Quality
from seedstation.progress import Progress
from seedstation.samples import Sample
from seedstation.threads import in_threads

Done = TypeVar("Done")


def frames_of(sample: Sample) -> Frames:
    assert sample.photo
    return Frames.of(pixels_of(sample.photo))


def measure(sample: Sample) -> tuple[Frames, Quality]:
    assert sample.photo
    pixels = pixels_of(sample.photo)
    frames = Frames.of(pixels)
    return frames, Quality.of(pixels, frames.subject)


def for_each(
    work: Callable[[Sample], Done], samples: Sequence[Sample], progress: Progress, message: str
) -> Iterator[Done]:
    """A photo to a core is faster than all cores on each photo in turn."""
    with threadpool_limits(1, "blas"):
        for at, done in enumerate(in_threads(work, samples)):
            progress.report(at / len(samples), message)
            yield done
