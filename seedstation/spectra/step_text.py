"""Preprocessing steps as they are typed: `snv`, or `derivative:window=11,order=2`."""

from typing import get_args

import msgspec

from seedstation.errors import SeedStationError
from seedstation.spectra.preprocessing import Step

STEP_NAMES = tuple(step.__struct_config__.tag for step in get_args(Step))


def parse_step(text: str) -> Step:
    name, _, settings = text.lower().replace(" ", "").partition(":")
    fields = dict(setting.partition("=")[::2] for setting in settings.split(",") if setting)
    try:
        return msgspec.convert(fields | {"step": name}, Step, strict=False)
    except msgspec.ValidationError as error:
        raise SeedStationError(
            f"“{text}” is not a preprocessing step: {error}.", f"The steps are {', '.join(STEP_NAMES)}."
        ) from error
