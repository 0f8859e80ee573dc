"""Any systems' scores side by side: curves, intervals, and paired differences from the first."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factorscope.corpora.files.bundles import is_bundle
from factorscope.corpora.scores.score_files import ScoredTrials
from factorscope.corpora.scores.score_systems import (
    has_labels,
    in_order_of,
    read_systems,
    require_few,
)
from factorscope.display import Displayed, frame
from factorscope.errors import InputError, require_range
from factorscope.runtime.seeds import MAX_SEED
from factorscope.scoring.det import DetCurve, det_curve
from factorscope.scoring.det_intervals import METRICS, Intervals, Trials, compared_intervals

if TYPE_CHECKING:
    from pandas import DataFrame

File = str | PathLike[str]
MEASURES = (*METRICS, "cllr", "min_cllr")


@dataclass(frozen=True)
class ScoredSystem:
    det: DetCurve
    intervals: Intervals  # 95%; empty if the trials name too few models
    difference: dict[str, float]  # this system less the first; empty for the first
    paired: Intervals  # on that difference; empty unless both scored the same trials


@dataclass(frozen=True, repr=False)
class ScoreComparison(Displayed):
    systems: dict[str, ScoredSystem]  # `det_plot` takes it
    notes: list[str]

    def to_frame(self) -> "DataFrame":
        """A row for each system and measure."""

        def ends(prefix: str, bounds: Sequence[float]) -> dict[str, float]:
            return dict(zip((f"{prefix}low", f"{prefix}high"), bounds, strict=True))

        none = [float("nan")] * 2
        return frame(
            {"system": name, "metric": measure, "value": getattr(one.det, measure)}
            | ends("", one.intervals.get(measure, none))
            | {"difference": one.difference.get(measure, none[0])}
            | ends("difference_", one.paired.get(measure, none))
            for name, one in self.systems.items()
            for measure in MEASURES
        )

    def _headline(self) -> str:
        return "EER " + ", ".join(f"{name} {one.det.eer:.2%}" for name, one in self.systems.items())

    def _overview(self) -> "DataFrame":
        return self.to_frame().query("metric == 'eer'")


def compare_scores(
    scores: File | Iterable[File] | Mapping[str, File],
    trials: File | None = None,
    utt2spk: File | None = None,
    *,
    intervals: bool = True,
    seed: int = 0,
    **reading: Any,
) -> ScoreComparison:
    """The error rates of systems' score files, and each one's paired difference from the first.

    Parameters
    ----------
    scores : path, or a list or dict of paths
        Each is a score file, or a folder or zip of one system's files or of several systems'.
        A dict names the systems.
    trials, utt2spk : path, optional
        Shared by all. After the first, a file that has labels of its own does not use `trials`.
    intervals : bool
    seed : int
        Of the bootstrap.
    **reading
        `columns`, `trial_columns`, `distances` and `encoding`, for every file.

    Returns
    -------
    ScoreComparison
        `systems` has each one's `det`, `intervals`, `difference` and `paired` intervals.

    Examples
    --------
    >>> from pathlib import Path
    >>> from factorscope import compare_scores
    >>> _ = Path("mine.csv").write_text("score,label\\n2,target\\n1,target\\n0,nontarget")
    >>> _ = Path("theirs.csv").write_text("score,label\\n2,target\\n0,target\\n1,nontarget")
    >>> len(compare_scores(["mine.csv", "theirs.csv"]).systems)
    2
    """
    require_range("The seed", seed, 0, MAX_SEED)
    named = _named([scores] if isinstance(scores, str | PathLike) else scores)
    require_few(len(named))
    shared, speakers = (Path(path) if path else None for path in (trials, utt2spk))
    read: dict[str, ScoredTrials] = {}
    for name, path in named.items():
        layout = reading.get("columns"), reading.get("encoding")
        uses_own_labels = bool(read) and not is_bundle(path) and has_labels(path, *layout)
        found = read_systems(path, None if uses_own_labels else shared, speakers, **reading)
        read |= labelled_systems(name, found, alone=len(named) == 1)
    return compared(read, intervals=intervals, seed=seed)


def _named(scores: Iterable[File] | Mapping[str, File]) -> dict[str, Path]:
    """By their files' names or, where those are alike as in a/scores and b/scores, their paths."""
    if isinstance(scores, Mapping):
        return {str(name): Path(path) for name, path in scores.items()}
    paths = list(dict.fromkeys(map(Path, scores)))
    counts = Counter(path.name for path in paths)
    return {
        path.name if counts[path.name] == 1 and path.name else str(path): path for path in paths
    }


def labelled_systems(
    source: str, found: dict[str, ScoredTrials], *, alone: bool
) -> dict[str, ScoredTrials]:
    """What `read_systems` found in one source, under names that differ from other sources'."""
    prefix = "" if alone else f"{source}/"
    return {(prefix + name if name else source): one for name, one in found.items()}


def compared(
    read: Mapping[str, ScoredTrials], *, intervals: bool = True, seed: int = 0
) -> ScoreComparison:
    require_few(len(read))
    (base, first), *others = read.items()
    notes = [(name, note) for name, one in read.items() for note in one.notes]
    aligned = {name: in_order_of(first, one) for name, one in others}
    groups = [{base: first.scores} | {n: same for n, same in aligned.items() if same is not None}]
    unpaired = [name for name, same in aligned.items() if same is None]
    for name in unpaired:
        groups.append({name: read[name].scores})
        notes.append((name, f"Its ids and labels are not those of {base}, so it is not paired."))
    own: dict[str, Intervals] = {}
    paired: dict[str, Intervals] = {}
    if intervals:
        for group in groups:
            bounds, note = _bounds(read[next(iter(group))], group.values(), seed)
            notes += [(name, note) for name in group]
            for name, pair in zip(group, bounds, strict=False):
                own[name], paired[name] = pair

    curves = {n: det_curve(r.scores[r.is_target], r.scores[~r.is_target]) for n, r in read.items()}
    systems = {}
    for name, det in curves.items():
        change = {m: getattr(det, m) - getattr(curves[base], m) for m in MEASURES if name != base}
        systems[name] = ScoredSystem(det.thinned(), own.get(name, {}), change, paired.get(name, {}))
    counts = Counter(note for _, note in notes)
    # A note that all the systems share is given once, without a name.
    lines = (note if counts[note] >= len(read) else f"{name}: {note}" for name, note in notes)
    return ScoreComparison(systems, list(dict.fromkeys(lines)))


def _bounds(
    read: ScoredTrials, scores: Iterable[Any], seed: int
) -> tuple[list[tuple[Intervals, Intervals]], str]:
    """For systems that scored the trials of `read`; and a note on how, or on why there are none."""
    if read.model_speakers is None:
        return [], "Intervals need a model column."
    labels = read.is_target, read.model_speakers, read.test_speakers
    try:
        bounds = compared_intervals([Trials(each, *labels) for each in scores], seed=seed)
    except InputError as too_few:
        return [], str(too_few)
    ids = "enrolment ids; they are too narrow if a speaker has several: give --utt2spk"
    return bounds, f"Intervals resample {ids if read.test_speakers is None else 'speakers'}."
