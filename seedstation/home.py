"""Where the station keeps its settings, methods, keys, register and logs."""

import os
from pathlib import Path

from platformdirs import user_data_path


def station_home() -> Path:
    return Path(os.environ.get("SEEDSTATION_HOME") or user_data_path("SeedStation", appauthor=False))
