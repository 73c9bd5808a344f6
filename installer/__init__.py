"""Building the Windows installer on Linux, and trying it under Wine. See docs/installing.md."""

from pathlib import Path

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent
