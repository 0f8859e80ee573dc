"""How a user's corpus is to be judged: on dev and test or, with few labels, by cross-validation."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.files.names import listed
from factorscope.corpora.text.splits import (
    HELD_OUT_SHARE,
    dealt_folds,
    linked_units,
    stratified_split,
)
from factorscope.corpora.text.transcripts import NO_LABEL, SPLITS, Transcripts, number_themes

# With fewer labels on train's side, in all or per theme, a fifth of them is too few to judge by.
FEW_LABELS, FEW_PER_THEME = 200, 15


def with_protocol(
    corpus: Transcripts, ties: dict[str, Sequence[Hashable]], seed: int
) -> Transcripts:
    """The corpus with the sides or folds that its file lacks, and its rare themes set aside.

    Documents that share a key of any of the `ties`, such as their group, are never parted.
    """
    units = linked_units(*ties.values())
    missing = tuple(side for side in SPLITS[1:] if not len(corpus.rows(side)))
    notes = _leaks(ties, corpus.split)
    if missing:
        drawn = _with_drawn_sides(corpus, missing, units, seed)
        corpus = drawn or with_folds(corpus, units, seed)
    has_own_test = "test" not in corpus.drawn and len(corpus.rows("test")) > 0
    corpus = _without_rare_themes(corpus, has_own_test)
    return replace(corpus, notes=[*corpus.notes, *_report(corpus, seed), *notes])


def _with_drawn_sides(
    corpus: Transcripts, sides: tuple[str, ...], units: Array, seed: int
) -> Transcripts | None:
    """None if the labels are too few, or too tied to one another, to fill those sides."""
    labels = corpus.labels[corpus.rows("train")]
    if len(labels) < max(FEW_LABELS, FEW_PER_THEME * int(np.sum(np.bincount(labels) > 1))):
        return None
    split, pool = corpus.split.copy(), corpus.fitted
    dev, test = (HELD_OUT_SHARE if side in sides else 0 for side in SPLITS[1:])
    shares = 1 - dev - test, dev, test
    split[pool] = stratified_split(corpus.labels[pool], units[pool], shares, seed)
    drawn = replace(corpus, split=split, drawn=sides)
    return drawn if all(len(np.unique(drawn.labels[drawn.rows(s)])) > 1 for s in sides) else None


def with_folds(corpus: Transcripts, units: Array, seed: int) -> Transcripts:
    """Folds take dev's place. Of a file that holds out one side, that side is the test."""
    train, folds = corpus.rows("train"), np.full(len(units), -1)
    folds[train] = dealt_folds(corpus.labels[train], units[train], seed)
    notes = list(corpus.notes)
    if len(corpus.rows("dev")):
        notes.append("The file's dev side serves as the test, since labels are few.")
    return replace(corpus, split=np.where(corpus.split, 2, 0), folds=folds, notes=notes)


def _without_rare_themes(corpus: Transcripts, has_own_test: bool) -> Transcripts:
    """To be evaluated, a theme needs an example to learn from, and another to be judged on."""
    labels, train, test = corpus.labels, corpus.rows("train"), corpus.rows("test")

    def examples(rows: Array) -> Array:
        return np.bincount(labels[rows], minlength=len(corpus.themes))

    if has_own_test:
        usable = (examples(train) > 0) & (examples(labels != NO_LABEL) > 1)
    elif corpus.folds is None:
        usable = (examples(train) > 0) & (examples(test) > 0)
    else:
        in_folds = (examples(corpus.folds == fold) > 0 for fold in np.unique(corpus.folds[train]))
        usable = sum(in_folds, np.zeros(len(corpus.themes))) > 1
    if usable.sum() < 2 or (has_own_test and not examples(test)[usable].any()):
        usable[:] = False
    rare = {corpus.themes[t]: np.flatnonzero(labels == t).tolist() for t in np.flatnonzero(~usable)}
    themes, labels = number_themes(["" if n in rare else n for n in corpus.theme_names()])
    return replace(corpus, themes=themes, labels=labels, rare=rare)


def _report(corpus: Transcripts, seed: int) -> list[str]:
    notes, unlabelled = [], corpus.rows("unlabelled")
    if len(unlabelled):
        notes.append(f"Kept {len(unlabelled):,} with no label, to learn words and topics from.")
    if held := np.count_nonzero(corpus.split[unlabelled]):
        notes.append(
            f"Of those, {held:,} stay out of every fit, as their split, group or text puts them "
            "with dev or test."
        )
    if corpus.rare:
        notes.append(
            f"Too rare to evaluate, and left out of the figures: {listed([*corpus.rare])}. A theme "
            "needs a call to learn from and another, of another group, to be judged on, and at "
            "least two themes need that. A saved model knows every theme that is on train's side."
        )
    if not corpus.themes:
        return [*notes, "To choose calls to label, run factorscope suggest."]
    train, dev, test = (corpus.rows(side) for side in SPLITS)
    together = f"with seed {seed}, keeping groups and duplicate texts together"
    if corpus.folds is not None:
        notes.append(f"Dealt the {len(train):,} labelled training calls into folds {together}.")
    else:
        if corpus.drawn:
            notes.append(f"Drew {' and '.join(corpus.drawn)} {together}.")
        notes.append(
            f"Split {len(train):,} / {len(dev):,} / {len(test):,} into train, dev and test."
        )
    untested = np.setdiff1d(corpus.labels[train], corpus.labels[test])
    if len(test) and len(untested):
        notes.append(f"Test has no example of {listed([corpus.themes[t] for t in untested])}.")
    return notes


def _leaks(ties: dict[str, Sequence[Hashable]], split: Array) -> list[str]:
    notes = []
    for what, keys in ties.items():
        sides = list(zip(keys, split.tolist(), strict=True))
        trained = {key for key, side in sides if key and side == 0}
        if leaked := sum(key in trained for key, side in sides if side):
            notes.append(
                f"In the file's own split, {leaked:,} in dev or test share their {what} with "
                "train, which flatters accuracy."
            )
    return notes
