"""Any system's scores in, matched to their trials, and ours out in Kaldi's form."""

import re
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from factorscope.arrays import Array
from factorscope.corpora.files.text_files import kaldi_entries
from factorscope.corpora.scores.score_columns import Columns, open_scores, read_columns
from factorscope.errors import InputError
from factorscope.runtime.archive import replacing
from factorscope.runtime.workers import thread_map


@dataclass(frozen=True)
class ScoredTrials:
    scores: Array  # (trials,) float64
    is_target: Array  # (trials,) bool
    model_speakers: Array | None  # (trials,) numbers of speakers, or of enrolment ids, if known
    test_speakers: Array | None  # (trials,) known only from an utt2spk file
    notes: list[str]


@dataclass(frozen=True)
class _Ids:
    """One side of the trials of one file or two, numbered together."""

    names: list[str]
    numbers: list[Array]  # for each file, (rows,) indices into `names`


def read_scores(
    scores: Path | str, trials: Path | str | None = None, utt2spk: Path | str | None = None
) -> ScoredTrials:
    """Kaldi's `scores` and `trials`, whose lines may come in any order, or one file with both."""
    notes: list[str] = []
    first = open_scores(Path(scores))
    if trials is None:
        labelled = scored = read_columns(first, ("score", "label"))
        files = [labelled]
    else:
        second = open_scores(Path(trials))
        if first.has_labels and second.has_labels is False:
            first, second = second, first
        scored, labelled = read_columns(first, ("score",)), read_columns(second, ("label",))
        files = [labelled, scored]
    if trials is not None or utt2spk is not None:
        for file in files:
            if not {"model", "test"} <= {*file.values}:
                raise InputError(f"{file.name} needs the model's id and the test's on each line.")
    models, tests = _ids(files, "model"), _ids(files, "test")
    values, is_target = scored.values["score"].to_numpy(), labelled.values["label"].to_numpy()
    rows: Array | slice = slice(None)
    if trials is not None:
        rows, score_rows = _matched(labelled, scored, models, tests, notes)
        values, is_target = values[score_rows], is_target[rows]
    if is_target.all() or not is_target.any():
        raise InputError(
            f"{labelled.name} has no {'non-' * bool(is_target[0])}target trials on lines "
            f"{labelled.lines[0]:,} to {labelled.lines[-1]:,}, and error rates need both kinds."
        )
    model_speakers = models.numbers[0][rows] if models.names else None
    if utt2spk is None:
        return ScoredTrials(values, is_target, model_speakers, None, notes)
    speakers = _speakers(Path(utt2spk), models, tests, rows, is_target)
    return ScoredTrials(values, is_target, *speakers, notes)


def _ids(files: list[Columns], role: str) -> _Ids:
    if role not in files[0].values:
        return _Ids([], [])
    chunks = [chunk for file in files for chunk in file.values[role].chunks]
    coded = pa.chunked_array(chunks).combine_chunks()  # with one dictionary for all
    starts = np.cumsum([len(file.lines) for file in files])[:-1]
    return _Ids(coded.dictionary.to_pylist(), np.split(np.asarray(coded.indices), starts))


def _matched(
    labelled: Columns, scored: Columns, models: _Ids, tests: _Ids, notes: list[str]
) -> tuple[Array, Array]:
    """The rows of the distinct trials, and the row of each one's score."""

    def pair(file: int, row: int) -> str:
        ids = models.names[models.numbers[file][row]], tests.names[tests.numbers[file][row]]
        return repr(" ".join(ids))

    def distinct(file: int) -> tuple[Array, Array]:
        columns, role = [(labelled, "label"), (scored, "score")][file]
        keys = models.numbers[file].astype(np.int64) * len(tests.names) + tests.numbers[file]
        order = np.argsort(keys)
        keys = keys[order]
        repeats = np.flatnonzero(keys[1:] == keys[:-1])
        if not repeats.size:
            return keys, order
        values = columns.values[role].to_numpy()
        if (clashes := repeats[values[order[repeats]] != values[order[repeats + 1]]]).size:
            one, other = sorted(order[clashes[0] : clashes[0] + 2])
            raise InputError(
                f"Lines {columns.lines[one]:,} and {columns.lines[other]:,} of {columns.name} "
                f"give the trial {pair(file, one)} different {role}s."
            )
        return np.delete(keys, repeats), np.delete(order, repeats)

    (wanted, rows), (given, score_rows) = thread_map(distinct, [0, 1])
    if not np.array_equal(wanted, given):
        found = np.searchsorted(given, wanted).clip(max=len(given) - 1)
        if (lacking := rows[given[found] != wanted]).size:
            others = f", nor do {len(lacking) - 1:,} more" if len(lacking) > 1 else ""
            raise InputError(
                f"The trial {pair(0, lacking.min())} on line {labelled.lines[lacking.min()]:,} of "
                f"{labelled.name} has no score in {scored.name}{others}."
            )
        score_rows = score_rows[found]
        notes.append(
            f"Scores of trials that are not listed were ignored: {len(given) - len(rows):,}."
        )
    if repeated := len(labelled.lines) - len(rows):
        notes.append(f"Lines that repeat a trial were ignored: {repeated:,}.")
    return rows, score_rows


def _speakers(
    utt2spk: Path, models: _Ids, tests: _Ids, rows: Array | slice, is_target: Array
) -> tuple[Array, Array]:
    """The number of each trial's model speaker and test speaker."""
    speaker_of = kaldi_entries(utt2spk)
    number = {name: n for n, name in enumerate(sorted({*speaker_of.values()}))}
    model, test = models.numbers[0][rows], tests.numbers[0][rows]
    of_test = np.array([number.get(speaker_of.get(name, ""), -1) for name in tests.names])[test]
    if of_test.min() < 0:
        raise InputError(
            f"{utt2spk.name} has no speaker for {tests.names[test[of_test.argmin()]]!r}."
        )
    # A model is an utterance or a speaker. Failing that, its target trials tell whose it is.
    of_model = np.array(
        [
            number.get(speaker_of.get(name, name), len(number) + n)
            for n, name in enumerate(models.names)
        ]
    )
    telling = is_target & (of_model[model] >= len(number))
    of_model[model[telling]] = of_test[telling]
    return of_model[model], of_test


def kaldi_text(
    model_ids: ArrayLike, test_ids: ArrayLike, scores: ArrayLike, is_target: ArrayLike
) -> tuple[bytes, bytes]:
    """The contents of Kaldi's `scores` and `trials`. Scores keep every digit."""
    pairs = [
        f"{model} {test}"
        for model, test in zip(kaldi_words(model_ids), kaldi_words(test_ids), strict=True)
    ]
    labels = np.where(is_target, "target", "nontarget")
    score_lines, trial_lines = (
        "".join([f"{pair} {value}\n" for pair, value in zip(pairs, column.tolist(), strict=True)])
        for column in (np.asarray(scores, np.float64), labels)
    )
    return score_lines.encode(), trial_lines.encode()


def kaldi_words(ids: ArrayLike) -> list[str]:
    """Ids with white space written as in a URL, which keeps distinct ids distinct."""
    names = np.asarray(ids, str).tolist()
    words = {name: re.sub(r"[\s%]|^#", lambda odd: quote(odd[0]), name) for name in {*names}}
    return [words[name] for name in names]


def write_scores(
    scores_path: Path | str,
    trials_path: Path | str,
    model_ids: ArrayLike,
    test_ids: ArrayLike,
    scores: ArrayLike,
    is_target: ArrayLike,
) -> None:
    """Write both files. If writing either fails, earlier files of those names are kept."""
    contents = kaldi_text(model_ids, test_ids, scores, is_target)
    with ExitStack() as stack:
        for path, content in zip((scores_path, trials_path), contents, strict=True):
            file = stack.enter_context(replacing(Path(path)))
            file.write(content)
            file.flush()
