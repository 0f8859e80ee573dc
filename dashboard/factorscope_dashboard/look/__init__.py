"""The stylesheets, scripts and templates of the pages."""

from functools import cache
from pathlib import Path

LOOK = Path(__file__).parent


@cache
def look(*names: str) -> str:
    return "\n".join((LOOK / name).read_text(encoding="utf-8") for name in names)
