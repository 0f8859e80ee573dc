"""Earnings-21 calls, cut into the same passages in the manual and the recognisers' transcripts."""

import csv
import hashlib
from itertools import pairwise
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from factorscope.corpora.files.download import corpus_files
from factorscope.corpora.text.splits import stratified_split
from factorscope.corpora.text.transcripts import Transcripts, number_themes
from factorscope.corpora.text.word_errors import word_error_rate
from factorscope.runtime.cache import StageCache, stage_key
from factorscope.runtime.progress import report
from factorscope_data.public_corpora import PUBLIC_CORPORA

_FOLDERS = {
    "manual": "transcripts/nlp_references",
    "google": "output/google",
    "kaldi": "output/kaldi_org/librispeech/nlp",
}
_METADATA = "earnings21-file-metadata.csv"
_PASSAGE_WORDS = 250
_SHARES = (0.5, 0.2, 0.3)


def load_earnings21(text: str, task: str, cache: StageCache) -> Transcripts:
    """`text` is "manual", "google" or "kaldi"; `task` is "company" or "sector"."""
    folder = corpus_files("earnings21") / "earnings21"
    paths = [folder / _METADATA]
    for name in dict.fromkeys(["manual", text]):
        paths += sorted((folder / _FOLDERS[name]).glob("*.nlp"))
    files = [(path.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in paths]
    key = stage_key("earnings21", __name__, text, task, files)
    return cache.remember(key, lambda: _read(folder, text, task))


def _read(folder: Path, text: str, task: str) -> Transcripts:
    with (folder / _METADATA).open(encoding="utf-8", newline="") as file:
        calls = list(csv.DictReader(file))
    ids, names, call_numbers, clean, texts = [], [], [], [], []
    for number, call in enumerate(calls):
        report("Aligning earnings21", number, len(calls))
        said, typed = _words(folder / _FOLDERS["manual"] / f"{call['file_id']}.nlp")
        count = max(1, round(len(said) / _PASSAGE_WORDS))
        cuts = [len(said) * part // count for part in range(count + 1)]
        clean += [" ".join(typed[start:end]) for start, end in pairwise(cuts)]
        if text != "manual":
            heard, typed = _words(folder / _FOLDERS[text] / f"{call['file_id']}.nlp")
            shown = heard if text == "kaldi" else typed  # Kaldi writes capitals throughout
            texts += [" ".join(shown[a:b]) for a, b in pairwise(aligned_cuts(said, heard, cuts))]
        ids += [f"{call['file_id']}-{part + 1:02}" for part in range(count)]
        names += [call["company_name" if task == "company" else "sector"]] * count
        call_numbers += [number] * count
    themes, labels = number_themes(names)
    # A sector's model that has seen part of a call recognises the company, not the sector.
    units = np.arange(len(ids)) if task == "company" else np.array(call_numbers)
    wer = word_error_rate(clean, texts) if texts else None
    manner = "at random within each company" if task == "company" else "by call"
    version = f"{text.title()} text, WER {wer:.0%}" if texts else "manual text"
    return Transcripts(
        f"earnings21 {task}, {version}",
        ids,
        texts or clean,
        themes,
        labels,
        stratified_split(labels, units, _SHARES, seed=0),
        "en",
        clean_texts=clean if texts else None,
        wer=wer,
        credit=PUBLIC_CORPORA["earnings21"].credit,
        notes=[f"Cut {len(calls)} calls into {len(ids):,} passages, split {manner}."],
    )


def _words(path: Path) -> tuple[list[str], list[str]]:
    """A transcript's words in lower case, and as typed with their punctuation."""
    rows = [line.split("|", 5) for line in path.read_text("utf-8").splitlines()[1:] if line]
    return [row[0].lower() for row in rows], [row[0] + row[4] for row in rows]


def aligned_cuts(said: list[str], heard: list[str], cuts: list[int]) -> list[int]:
    """Positions in `heard` that match `cuts` in `said`. Insertions join the passage before them."""
    position = np.zeros(len(said) + 1, dtype=np.int64)
    for edit in Levenshtein.opcodes(said, heard):
        steps = np.arange(edit.src_end - edit.src_start) * (edit.tag != "delete")
        position[edit.src_start : edit.src_end] = edit.dest_start + steps
    return [0, *position[cuts[1:-1]].tolist(), len(heard)]
