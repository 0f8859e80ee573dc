"""Users' names of columns, themes and speakers: compared loosely, and quoted in messages."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence


def name_key(name: str) -> str:
    """What is left of a column's name without case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold()))) or name


def listed(names: Sequence[str], most: int = 12) -> str:
    """Users' names for a message, quoted and kept short."""
    shown = ", ".join(repr(name if len(name) <= 60 else name[:59] + "…") for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def spelling_key(name: str) -> str:
    """What is left of a name without case, spacing, letter width and unseen marks."""
    folded = name.casefold().replace("i\u0307", "i").replace("ı", "i")  # Turkish İ and I
    return unicodedata.normalize("NFKC", "".join(filter(str.isprintable, " ".join(folded.split()))))


def merge_spellings(names: Sequence[str], kind: str, notes: list[str]) -> list[str]:
    """Names that differ only in case, spacing or unseen marks take their commonest spelling."""
    counts = Counter(names)
    spellings = defaultdict(list)
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        spellings[spelling_key(name)].append(name)
    for kept, *others in spellings.values():
        if others:
            notes.append(f"Merged {listed(others)} into the {kind} {kept!r}.")
    chosen = {name: same[0] for same in spellings.values() for name in same}
    return [chosen[name] for name in names]
