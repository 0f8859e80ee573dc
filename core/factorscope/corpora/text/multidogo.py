"""MultiDoGO bank chats: a document is the customer's turns, and its theme the first request."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from factorscope.corpora.files.download import corpus_files
from factorscope.corpora.text.transcripts import SPLITS, Transcripts, number_themes
from factorscope_data.public_corpora import PUBLIC_CORPORA

_FINANCE = "data/paper_splits/splits_annotated_at_turn_level/finance"
_LEAST_CHATS = 30
_NOT_REQUESTS = {
    "contentonly",
    "thankyou",
    "confirmation",
    "rejection",
    "outofdomain",
    "openinggreeting",
    "closinggreeting",
}


def load_multidogo() -> Transcripts:
    folder = corpus_files("multidogo") / _FINANCE
    chats = [
        (*chat, side) for side, name in enumerate(SPLITS) for chat in _chats(folder / f"{name}.tsv")
    ]
    sizes = Counter(theme for _, _, theme, _ in chats)
    kept = [chat for chat in chats if chat[2] and sizes[chat[2]] >= _LEAST_CHATS]
    ids, texts, names, split = map(list, zip(*kept, strict=True))
    themes, labels = number_themes(names)
    note = (
        f"Left out {len(chats) - len(kept):,} of {len(chats):,} chats, which make no request or "
        f"have a theme of under {_LEAST_CHATS} chats."
    )
    credit = PUBLIC_CORPORA["multidogo"].credit
    return Transcripts(
        "multidogo", ids, texts, themes, labels, np.array(split), "en", credit=credit, notes=[note]
    )


def _chats(path: Path) -> Iterator[tuple[str, str, str]]:
    """Each chat's id, text and theme, which is empty if the customer asks for nothing."""
    chats = defaultdict(list)
    with path.open(encoding="utf-8", newline="") as file:
        for turn in csv.DictReader(file, delimiter="\t"):
            chats[turn["conversationId"]].append(turn)
    for name, turns in chats.items():
        turns.sort(key=lambda turn: float(turn["turnNumber"]))
        intents = (intent for turn in turns for intent in turn["intent"].split("<div>"))
        theme = next((intent for intent in intents if intent not in _NOT_REQUESTS), "")
        # jiwer and its like part words at spaces only.
        yield name, " \n".join(turn["utterance"] for turn in turns), theme
