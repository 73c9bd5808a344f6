"""The ways in which a job ends early."""


class SeedStationError(Exception):
    """A problem that the user can act on, in the user's words."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy


class Cancelled(Exception):
    """The user stopped the job."""


def refuse_newer(what: object, version: int, newest_known: int) -> None:
    """Every stored format starts with this check, so that a later release's file is never half understood."""
    if version > newest_known:
        raise SeedStationError(f"{what} was made by a newer SeedStation.", "Update SeedStation on this PC.")
