"""What every package needs: errors and their wording, files, progress and array types."""
