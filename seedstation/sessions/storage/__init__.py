"""The session file: HDF5, with a journal against crashes and checksums against decay. It knows nothing of lots."""
