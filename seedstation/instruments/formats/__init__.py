"""File formats. Each is a `details.Format`, with a place in `instruments.reading.FORMATS`."""
