"""The Classification panel: verdicts, the tally and review."""
