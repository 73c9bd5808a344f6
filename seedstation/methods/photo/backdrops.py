"""Whether the backdrop gives the class away, as it does when each class was photographed in a session of its own."""

from collections.abc import Iterator

import numpy as np

from seedstation.arrays import Floats
from seedstation.findings import Finding, Severity
from seedstation.methods.references import References
from seedstation.methods.ridge import quick_held_out_scores
from seedstation.photos.framing import WHOLE, Frames

STANDARD_ERRORS = 3


def backdrop_colour(frames: Frames) -> Floats:
    """Not a number where the photo has no plain backdrop."""
    return np.full(3, np.nan) if frames.box == WHOLE else frames.whole[[0, -1]].mean(axis=(0, 1))


def backdrop_findings(references: References, colours: Floats) -> Iterator[Finding]:
    plain = ~np.isnan(colours[:, 0])
    if plain.mean() < 0.5:
        return
    labels, groups = references.labels[plain], references.groups[plain]
    answers = quick_held_out_scores(colours[plain], labels, groups, len(references.classes)).argmax(axis=1)
    right, guessed = np.mean(answers == labels), np.bincount(labels).max() / len(labels)
    if right > guessed + STANDARD_ERRORS * np.sqrt(guessed * (1 - guessed) / len(labels)):
        yield Finding(
            "confounded with backdrop",
            Severity.WARNING,
            f"The backdrop's colour alone tells the class of {100 * right:.0f} % of the references, where guessing "
            f"tells {100 * guessed:.0f} %. The model may learn the light in place of the class, and validation "
            "cannot tell.",
            "Photograph the classes in turn, on one backdrop and with a fixed exposure.",
        )
