"""File formats. Each is a `table_model.Format`, with a place in `instruments.reading.FORMATS`."""
