"""Several systems' score files: which belong together, and whether they hold the same trials."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.files.bundles import bundle_files, is_bundle, opened_bundle
from factorscope.corpora.files.names import listed
from factorscope.corpora.scores.score_files import ScoredTrials, belies_name, read_scores
from factorscope.corpora.scores.score_layouts import open_scores
from factorscope.corpora.scores.score_pairs import holds_targets, holds_trials, sorted_files
from factorscope.errors import InputError

MAX_SYSTEMS = 24


def read_systems(
    path: Path, trials: Path | None, utt2spk: Path | None, **options: Any
) -> dict[str, ScoredTrials]:
    """The one system of `read_scores`, named "", or each of a folder's by its file's name."""
    with ExitStack() as stack:
        if path.exists() and is_bundle(path):
            folder = stack.enter_context(opened_bundle(path))
            every = bundle_files(folder)
            files, speakers = sorted_files(every)
            scores, shared = _several(files, trials, options)
            if not scores or len(speakers) > 1:
                # A zip is unpacked again only if a note may have to name it.
                return {"": read_scores(path if trials else folder, trials, utt2spk, **options)}
            require_few(len(scores))
            utt2spk = utt2spk or next(iter(speakers), None)
            read = {
                file.relative_to(folder).as_posix(): read_scores(file, shared, utt2spk, **options)
                for file in scores
            }
            if others := [f.name for f in every if f not in (*scores, shared, *speakers)]:
                next(iter(read.values())).notes.append(f"Did not read {listed(others)}.")
            return read
    return {"": read_scores(path, trials, utt2spk, **options)}


def require_few(systems: int) -> None:
    if not 1 <= systems <= MAX_SYSTEMS:
        raise InputError(f"A comparison takes 1 to {MAX_SYSTEMS} systems, not {systems:,}.")


def has_labels(path: Path, columns: Sequence[str] | None, encoding: str | None) -> bool:
    """Whether a file of scores needs no trials file."""
    layouts = open_scores(path, columns, encoding, []).layouts
    # Sorted trials start with labels of one kind, which is a slight misfit.
    best = [each for each in layouts if each.misfit <= min(layouts[0].misfit, 0.001)]
    return any(each.gives("score") and each.gives("label") for each in best)


def _several(
    files: list[Path], trials: Path | None, options: dict[str, Any]
) -> tuple[list[Path], Path | None]:
    """Two score files or more, and the trials that they share. Nothing, if it is one system."""
    keys = [file for file in files if holds_trials(file) and "score" not in file.name.lower()]
    scores = [file for file in files if file not in keys]
    scores = [file for file in scores if "score" in file.name.lower()] or scores
    shared = keys[0] if keys else trials
    if len(scores) < 2 or len(keys) > 1 or _are_halves(scores, shared, options):
        return [], None
    if shared:
        return scores, shared
    if all(has_labels(file, options.get("columns"), options.get("encoding")) for file in scores):
        return scores, None
    return [], None


def _are_halves(scores: list[Path], trials: Path | None, options: dict[str, Any]) -> bool:
    """Whether files are named as genuine and impostor scores, and no labels say otherwise."""
    named = [file for file in scores if holds_targets(file) is not None]
    if {*map(holds_targets, named)} != {True, False}:
        return False
    if trials:
        as_given: dict[str, Any] = options | {"distances": False}
        with suppress(InputError):  # a half cannot score both kinds of trial
            read_scores(named[0], trials, **as_given)
            return False
    layout = options.get("columns"), options.get("encoding")
    return not any(belies_name(open_scores(file, *layout, [])) for file in named)


def in_order_of(first: ScoredTrials, other: ScoredTrials) -> Array | None:
    """The other's scores, trial by trial of the first. None unless their trials are the same."""
    if not (first.ids and other.ids) or len(first.scores) != len(other.scores):
        return None
    keys = np.zeros((2, len(first.scores)), np.int64)
    for (names, numbers), (others, theirs) in zip(first.ids, other.ids, strict=True):
        number = {name: n for n, name in enumerate(names)}
        renumbered = np.array([number.get(name, len(names)) for name in others])[theirs]
        keys = keys * (len(names) + 1) + [numbers, renumbered]
    rows = np.arange(keys.shape[1])
    if not np.array_equal(*keys):
        own, their = np.argsort(keys, axis=1, kind="stable")
        rows[own] = their
    if not np.array_equal(keys[0], keys[1, rows]):
        return None
    return other.scores[rows] if np.array_equal(first.is_target, other.is_target[rows]) else None
