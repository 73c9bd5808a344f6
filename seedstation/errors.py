"""The two ways a job ends early."""


class SeedStationError(Exception):
    """A problem that the user can act on, in the user's words."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy


class Cancelled(Exception):
    """The user stopped the job."""
