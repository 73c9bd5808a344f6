"""The station's lots taken together: the list, trends, and tables for Excel and a LIMS."""

LIMS_FILE = "lims.json"  # in the station's folder
