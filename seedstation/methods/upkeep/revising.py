"""Making a method's next version from its references and new ones, and comparing the two."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.progress import SILENT, Progress
from seedstation.common.wording import Message
from seedstation.instruments.duplicates import Originals, is_duplicate
from seedstation.instruments.grouping import Names, name_key
from seedstation.instruments.samples import Sample
from seedstation.methods.card import HeldOutAnswer, MethodCard, Revision, Tally, instruments_of
from seedstation.methods.method import Method, MethodFile, repack
from seedstation.methods.options import TrainingOptions
from seedstation.methods.spectral.spectral_method import SpectralMethod
from seedstation.methods.training import train
from seedstation.methods.upkeep.adjusting import at_confidence
from seedstation.methods.upkeep.kept_references import Kept, keep_references, kept_references
from seedstation.methods.upkeep.testing import unseen
from seedstation.photos.tray_photos import TrayPhoto


def references_to_revise(method: Method | MethodFile, progress: Progress = SILENT) -> Kept:
    if (kept := kept_references(method.sha256, progress)) is None:
        raise SeedStationError("revision.references_not_kept", method=method.card.name)
    return kept


def options_of(method: Method) -> TrainingOptions:
    """As far as the method itself tells them, for one whose references are not on this station."""
    card = method.card
    steps = method.steps if isinstance(method, SpectralMethod) else None
    rate = card.rule.error_rate
    return TrainingOptions(card.name, card.model, card.seed, error_rate=rate, steps=steps, subject=card.subject)


def joined_references(earlier: Sequence[Sample], added: Sequence[Sample]) -> tuple[list[Sample], list[Finding]]:
    """The added ones take the earlier classes' spellings and names of their own. Copies are left out."""
    if earlier and any(sample.kind is not earlier[0].kind for sample in added):
        raise SeedStationError("revision.other_kind", kind=earlier[0].kind)
    originals, names = Originals(earlier), Names([sample.name for sample in earlier])
    spellings = {name_key(sample.label or ""): sample.label for sample in earlier}
    samples, copies = list(earlier), []

    @cache  # a tray is known by its whole picture, and answers for all its seeds
    def is_known_tray(tray: TrayPhoto) -> bool:
        return is_duplicate(originals.admit(Sample(tray.source.name, photo=tray)))

    for sample in added:
        if is_known_tray(sample.tray) if sample.tray else _refusals(originals.admit(sample)) > _refusals(sample):
            copies.append(sample.name)
        else:
            label = spellings.get(name_key(sample.label or ""), sample.label)
            samples.append(replace(sample, name=names.claim(sample.name), label=label))
    known = Finding("duplicate", Severity.WARNING, Message("revision.already_references", samples=copies))
    return samples, [known] if copies else []


def _refusals(sample: Sample) -> int:
    return is_duplicate(sample) + sum(map(is_duplicate, sample.scans))


def revise(
    parent: Method,
    samples: Sequence[Sample],
    options: TrainingOptions,
    progress: Progress = SILENT,
    cut: float | None = None,
) -> MethodFile:
    """`samples` are all the references of the next version. They are kept for the one after it."""
    old = parent.card
    kept = kept_references(parent.sha256) if old.transfer else None
    if old.transfer and kept is None:
        raise SeedStationError("revision.transferred_elsewhere", method=old.name)
    residuals = kept.residuals if kept else None
    trained = train(samples, options, progress.part(0, 0.95), residuals).file
    card = trained.card.succeeding(old, parent.sha256)
    if (cut := old.chosen_confidence if cut is None else cut) is not None:
        card = at_confidence(card, cut)
    card = replace(card, revision=_compare(parent, card, samples, progress.part(0.95, 1)))
    if kept:  # converted references do not tell the instrument's own point spacing
        converted = {sample.name for sample in kept.samples}
        measured = instruments_of(sample for sample in samples if sample.name not in converted)
        card = replace(card, transfer=old.transfer, instruments=tuple(dict.fromkeys(old.instruments + measured)))
    method = repack(trained, card)
    keep_references(method.sha256, Kept(tuple(samples), options, residuals))
    return method


def _compare(parent: Method, card: MethodCard, samples: Sequence[Sample], progress: Progress) -> Revision:
    """On each sample that both versions answered without having learned its group."""
    before = {answer.sample: answer for answer in parent.card.validation.answers}
    after = {answer.sample: answer for answer in card.validation.answers}
    earlier = [after[name] for name in after if name in before]
    seen_groups = {answer.group for answer in earlier}
    added = [sample for sample in samples if sample.name in after and sample.name not in before]
    fair = unseen(parent, [sample for sample in added if after[sample.name].group not in seen_groups])
    given = {name: answer.class_name for name, answer in before.items()}
    given |= {result.sample: result.class_name for result in parent.classify(fair, progress)}
    new = [after[sample.name] for sample in fair]

    def tallies(answers: list[HeldOutAnswer]) -> tuple[Tally, Tally]:
        return (
            Tally.of((each.label, given[each.sample]) for each in answers),
            Tally.of((each.label, each.class_name) for each in answers),
        )

    def worth(label: str, class_name: str | None) -> int:
        return 0 if class_name is None else 1 if class_name == label else -1

    gains: Counter[str] = Counter()
    for each in (*earlier, *new):
        gains[each.group] += worth(each.label, each.class_name) - worth(each.label, given[each.sample])
    return Revision(
        new_classes=tuple(name for name in card.classes if name not in parent.card.classes),
        on_earlier=tallies(earlier),
        on_added=tallies(new),
        better_groups=sum(gain > 0 for gain in gains.values()),
        worse_groups=sum(gain < 0 for gain in gains.values()),
    )
