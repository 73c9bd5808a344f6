"""One module for each file format.

A format has a NAME, `recognises(content)` and `read(content, name)`, and a place in `instruments.reading.FORMATS`.
"""
