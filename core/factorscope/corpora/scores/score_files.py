"""Any system's scores in, matched to their trials, and ours out in Kaldi's form."""

import math
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from factorscope.arrays import Array
from factorscope.corpora.files.bundles import is_bundle, opened_bundle
from factorscope.corpora.files.text_files import kaldi_entries
from factorscope.corpora.scores.score_columns import Columns, read_columns
from factorscope.corpora.scores.score_layouts import LABELS, ScoreFile, open_scores
from factorscope.corpora.scores.score_pairs import folder_files, holds_targets
from factorscope.display import Displayed, frame
from factorscope.errors import InputError
from factorscope.runtime.workers import thread_map

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class ScoredTrials(Displayed):
    scores: Array  # (trials,) float64
    is_target: Array  # (trials,) bool
    model_speakers: Array | None  # (trials,) numbers of speakers, or of enrolment ids, if known
    test_speakers: Array | None  # (trials,) known only from an utt2spk file
    notes: list[str]
    # If the trials have ids: for models, then tests, the names and each trial's index into them.
    ids: Sequence[tuple[list[str], Array]] = ()

    def to_frame(self) -> "DataFrame":
        return frame({"score": self.scores, "is_target": self.is_target})

    def _headline(self) -> str:
        return f"{len(self.scores):,} trials, of which {self.is_target.sum():,} are targets"


@dataclass(frozen=True)
class _Ids:
    """One side of the trials of one file or two, numbered together."""

    names: list[str]
    numbers: list[Array]  # for each file, (rows,) indices into `names`


def read_scores(
    scores: Path | str,
    trials: Path | str | None = None,
    utt2spk: Path | str | None = None,
    *,
    columns: Sequence[str] | None = None,
    trial_columns: Sequence[str] | None = None,
    distances: bool | None = None,
    encoding: str | None = None,
) -> ScoredTrials:
    """Scores with their trials, genuine with impostor scores, one file, or a folder of these.

    columns    what each column of `scores` holds, such as ["model", "test", "-", "score"]
    distances  whether lower means the same speaker; None: only if the header says "distance"
    """
    notes: list[str] = []
    with ExitStack() as stack:
        source, own = Path(scores), None
        if bundled := source.exists() and is_bundle(source):
            folder = stack.enter_context(opened_bundle(source))
            scores, own, speakers_file = folder_files(folder, notes)
            utt2spk = utt2spk or speakers_file
        first = open_scores(Path(scores), columns, encoding, notes)
        lacks_ids = all(x.gives("label") and "test" not in x.fields for x in first.layouts[:1])
        if own or (bundled and lacks_ids):
            if trials and not (own and own.resolve() == Path(trials).resolve()):
                notes.append(f"The labels are those in {source.name}, not {Path(trials).name}.")
            trials = own
        if trials is None:
            files = [read_columns(first, ("score", "label"), notes)]
        else:
            if {holds_targets(first.path), holds_targets(Path(trials))} == {True, False}:
                trial_columns = trial_columns or columns
            second = open_scores(Path(trials), trial_columns, encoding, notes)
            files = _read_pair(first, second, notes)
        speaker_of = kaldi_entries(Path(utt2spk), encoding, notes) if utt2spk else None

    labelled, scored = files[0], files[-1]
    _require_ids(files, for_speakers=speaker_of is not None)
    models, tests = _ids(files, "model"), _ids(files, "test")
    values, is_target = scored.values["score"].to_numpy(), labelled.values["label"].to_numpy()
    rows: Array | slice = slice(None)
    if len(files) == 2:
        rows, score_rows = _matched(labelled, scored, models, tests, notes)
        values, is_target = values[score_rows], is_target[rows]
    if is_target.all() or not is_target.any():
        hint = " If it has no claimed and real identities, say what it has with --columns."
        raise InputError(
            f"{labelled.name} has no {'non-' if is_target[0] else ''}target trials on lines "
            f"{labelled.lines[0]:,} to {labelled.lines[-1]:,}, and error rates need both kinds."
            + (hint if "real" in labelled.values else "")
        )
    if distances or (distances is None and scored.are_distances):
        values = -values
        notes.append("The scores are distances, so they were negated.")
    elif distances is None:
        _check_direction(scored.name, values, is_target, notes)
    notes = list(dict.fromkeys(notes))
    ids = [(side.names, side.numbers[0][rows]) for side in (models, tests)]
    ids = ids if "test" in labelled.values else []
    if speaker_of is None:
        model_speakers = models.numbers[0][rows] if "model" in labelled.values else None
        return ScoredTrials(values, is_target, model_speakers, None, notes, ids)
    speakers = _speakers(speaker_of, models, tests, rows, is_target)
    return ScoredTrials(values, is_target, *speakers, notes, ids)


def belies_name(file: ScoreFile) -> bool:
    """Whether a file that is named for one kind of score labels some as the other kind."""
    fitting = [x for x in file.layouts if x.gives("score") and x.gives("label") and x.misfit < 0.5]
    if not fitting:
        return False
    try:
        labels = read_columns(replace(file, layouts=fitting), ("label",), []).values["label"]
    except InputError:
        first_row = dict(zip(file.layouts[0].fields, file.sample[0][1], strict=False))
        if first_row.get("label", "").lower() in LABELS:
            raise
        return False  # the column holds something else, such as ids
    return bool((labels.to_numpy() != holds_targets(file.path)).any())


def _read_pair(first: ScoreFile, second: ScoreFile, notes: list[str]) -> list[Columns]:
    """The trials and the scores; or genuine and impostor scores, as one file with labels."""
    kinds = [holds_targets(file.path) for file in (first, second)]
    may_be_trials = any(not each.gives("score") for each in (*first.layouts, *second.layouts))
    if {*kinds} == {True, False} and not may_be_trials:
        for file, kind in zip((first, second), kinds, strict=True):
            if belies_name(file):
                raise InputError(
                    f"{file.path.name} is named for {'' if kind else 'non-'}target scores, but its "
                    "own labels differ: give it alone, compare the two files with --against, or "
                    "join them into one."
                )
        parts = [read_columns(file, ("score",), notes) for file in (first, second)]
        values = {
            role: pa.chunked_array(column.chunks + parts[1].values[role].chunks)
            for role, column in parts[0].values.items()
            if role in parts[1].values
        }
        is_target = np.repeat(np.array(kinds), [len(part.lines) for part in parts])
        values["label"] = pa.chunked_array([is_target])
        name = " with ".join(part.name for part in parts)
        lines = np.concatenate([part.lines for part in parts])
        return [Columns(name, lines, values, parts[0].are_distances)]
    if first.misfit("label") == second.misfit("label") == math.inf:
        raise InputError(
            f"Neither {first.path.name} nor {second.path.name} has labels such as target and "
            "nontarget: say what the trials' columns hold with --trial-columns or, if each file "
            "holds one kind of score, name them genuine and impostor."
        )
    as_given = first.misfit("score") + second.misfit("label")
    if first.misfit("label") + second.misfit("score") < as_given:
        first, second = second, first
    scored = read_columns(first, ("score",), notes)
    return [read_columns(second, ("label",), notes, "--trial-columns"), scored]


def _require_ids(files: list[Columns], *, for_speakers: bool) -> None:
    """Two files are matched on both ids, or on the test's if neither has models."""
    if len(files) == 1 and not for_speakers:
        return
    has_models = for_speakers or any("model" in file.values for file in files)
    for file, option in zip(reversed(files), ("--columns", "--trial-columns"), strict=False):
        for role in ("model", "test") if has_models else ("test",):
            if role not in file.values:
                raise InputError(
                    f"{file.name} needs the {role}'s id on each line: if it has one, say what "
                    f"each column holds with {option}."
                )


def _check_direction(name: str, scores: Array, is_target: Array, notes: list[str]) -> None:
    """Distances that are read as similarities would pass for a system at chance."""
    sides = scores[is_target], scores[~is_target]
    targets, others = (np.sort(side[:: len(side) // 10_000 + 1]) for side in sides)
    below = np.searchsorted(others, targets, "left") + np.searchsorted(others, targets, "right")
    auc = below.mean() / (2 * len(others))
    # Of the AUC of a system at chance, as in the Mann-Whitney test.
    standard_error = np.sqrt((len(targets) + len(others) + 1) / (12 * len(targets) * len(others)))
    sentence = (
        f"Targets score lower than non-targets in {name}. If lower means the same speaker, give "
        "--distances"
    )
    if auc < min(0.45, 0.5 - 3 * standard_error):
        raise InputError(f"{sentence}; if the system is truly worse than chance, --no-distances.")
    if auc < 0.45:
        notes.append(f"{sentence}.")


def _ids(files: list[Columns], role: str) -> _Ids:
    if role not in files[0].values:
        return _Ids([""], [np.zeros(len(file.lines), np.int8) for file in files])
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
        return repr(" ".join(ids).strip())

    def distinct(file: int) -> tuple[Array, Array]:
        columns, role = [(labelled, "label"), (scored, "score")][file]
        keys = models.numbers[file].astype(np.int64) * len(tests.names) + tests.numbers[file]
        order = np.argsort(keys)
        keys = keys[order]
        repeats = np.flatnonzero(keys[1:] == keys[:-1])
        if not repeats.size:
            return keys, order
        values = columns.values[role].to_numpy()
        clashes = repeats[values[order[repeats]] != values[order[repeats + 1]]]
        if clashes.size:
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
    speaker_of: dict[str, str], models: _Ids, tests: _Ids, rows: Array | slice, is_target: Array
) -> tuple[Array, Array]:
    """The number of each trial's model speaker and test speaker."""
    number = {name: n for n, name in enumerate(sorted({*speaker_of.values()}))}
    model, test = models.numbers[0][rows], tests.numbers[0][rows]
    of_test = np.array([number.get(speaker_of.get(name, ""), -1) for name in tests.names])[test]
    if of_test.min() < 0:
        raise InputError(f"utt2spk has no speaker for {tests.names[test[of_test.argmin()]]!r}.")
    # A model is an utterance or a speaker. Failing that, its target trials tell whose it is.
    of_model = np.array(
        [
            number.get(speaker_of.get(name, name), len(number) + n)
            for n, name in enumerate(models.names)
        ]
    )
    inferred = is_target & (of_model[model] >= len(number))
    of_model[model[inferred]] = of_test[inferred]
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
