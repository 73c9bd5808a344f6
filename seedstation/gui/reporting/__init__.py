"""The Report panel: from a draft to an issued certificate."""
