"""From the files an instrument saves to samples."""
