"""What a photo method takes (trays, single seeds or whole scenes), and what to say when it is given another."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from seedstation.common.arrays import spaced_rows
from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.wording import Message, joined
from seedstation.instruments.duplicates import is_usable
from seedstation.instruments.samples import Sample
from seedstation.methods.card import MethodCard
from seedstation.methods.results import Result
from seedstation.photos.decoding import LONGEST_SIDE, decode
from seedstation.photos.outlines import is_circle
from seedstation.photos.trays import Sight, Tray

LOOKED_AT = 9  # of the references
# Pixels. The first shows a lone seed. The second shows the smallest seeds on a tray, and takes over ten times as long.
GLANCE_SIDES = (LONGEST_SIDE, 1600)


def are_seeds(samples: Sequence[Sample]) -> bool:
    """Whether they were cut from trays."""
    return any(sample.tray for sample in samples)


def sight_of_references(samples: Sequence[Sample]) -> tuple[Sight, list[Finding]]:
    """Whole pictures of many seeds are scenes to the method, which is seldom what was meant."""
    if are_seeds(samples):
        return Sight.TRAY, []
    seen = Counter(_found_in(samples[row]).sight for row in spaced_rows(len(samples), LOOKED_AT))
    ((usual, _),) = seen.most_common(1)
    if usual is Sight.TRAY:
        return Sight.SCENE, [Finding("trays", Severity.WARNING, Message("seeds.references_are_trays"))]
    return usual, []


def check_sight(card: MethodCard, samples: Sequence[Sample]) -> None:
    """A seed cut from a tray and a whole photo mean nothing to each other's methods."""
    for sample in filter(is_usable, samples):
        if card.takes is Sight.TRAY and not sample.tray:
            raise SeedStationError("seeds.not_cut_out", method=card.name, sample=sample.name)
        if card.takes is not Sight.TRAY and sample.tray:
            raise SeedStationError("seeds.cut_out", method=card.name, sample=sample.name)


def with_what_was_found(card: MethodCard, sample: Sample, result: Result) -> Result:
    """Only a photo that got no class is searched, since searching takes longer than classifying."""
    if card.takes is Sight.TRAY or result.candidates or result.best_class is None:
        return result
    try:
        found = _found_in(sample)
    except SeedStationError:  # the file has gone since it was read, which takes nothing from its verdict
        return result
    if card.takes is Sight.SINGLE_SEED and found.sight is not Sight.SINGLE_SEED:
        told = Message("seeds.takes_single", found=found.description)
    elif card.takes is Sight.SCENE and found.sight is not Sight.SCENE:
        told = Message("seeds.takes_scenes", found=found.description)
    elif card.takes is None and found.sight is Sight.TRAY:
        told = Message("seeds.takes_whole", found=found.description)
    else:
        return result
    return replace(result, reason=joined([result.reason, told]))


def _found_in(sample: Sample) -> Tray:
    from seedstation.photos.seed_finding import find_seeds

    assert sample.photo
    name, content = sample.photo.source.name, sample.photo.source.read()
    for side in GLANCE_SIDES:
        found = find_seeds(picture := decode(name, content, side))
        alone = found.sight is Sight.SINGLE_SEED and not is_circle(found.seeds[0].points)  # a circle may be a dish
        if alone or picture.image.size == picture.size:
            break
    return found
