"""Speaker results as tables: the systems side by side, the paper's Table 1, and a paired test."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from markupsafe import Markup

from factorscope.experiments.speakers import published
from factorscope.experiments.speakers.settings import (
    LIMITS,
    READS,
    SYSTEMS,
    VECTORS,
    SpeakerSettings,
)
from factorscope.scoring.det import DetCurve
from factorscope.scoring.det_intervals import Intervals
from factorscope_dashboard.plots.markup import setter, tag
from factorscope_dashboard.plots.notes import Cells, Plot, source_of, table
from factorscope_dashboard.plots.speaker_key import system_name

if TYPE_CHECKING:
    from factorscope.experiments.speakers.score_comparison import ScoreComparison, ScoredSystem
    from factorscope.experiments.speakers.trials import SpeakerResult

METRICS = {"eer": "EER %", "det08": "det08", "det10": "det10"}
GROUP_NAMES = {"male": "Men", "female": "Women", "all": "All speakers"}
_HINT = "Press a number to see the trials behind it."
_NO_INTERVAL = float("nan"), float("nan")

Row = tuple[str, int, bool]  # system, Gaussians, phrase-dependent
# The paper's rows, then our other systems at its smallest size.
PAPER_ROWS: list[Row] = list(dict.fromkeys(row[:3] for row in published.TABLE_1))
TABLE_ROWS = PAPER_ROWS + [(s, 64, False) for s in SYSTEMS if all(s != r[0] for r in PAPER_ROWS)]


def table_rows(*, vectors: bool) -> list[Row]:
    return [*TABLE_ROWS, (VECTORS, 64, False)] if vectors else TABLE_ROWS


def cell_settings(row: Row, group: str) -> dict[str, Any]:
    return dict(
        zip(("system", "gaussians", "phrase_dependent", "group"), (*row, group), strict=True)
    )


def described(
    corpus: str,
    gaussianise: bool | None,
    settings: SpeakerSettings,
    unsaid: Sequence[str] = (),
    results: Iterable["SpeakerResult"] = (),
) -> str:
    """The line under a figure, with the sizes that its `results` really used.

    The settings that the figure varies are left `unsaid`.
    """
    used: dict[str, set[int]] = defaultdict(set)
    for result in results:
        for name in result.sizes.keys() & {"gaussians", *READS[result.settings.system]}:
            used[name].add(result.sizes[name])
    values = vars(settings) | {
        name: min(sizes) if len(sizes) == 1 else f"{min(sizes)} to {max(sizes)}"
        for name, sizes in used.items()
    }
    defaults = SpeakerSettings()
    systems = SYSTEMS if "system" in unsaid else [settings.system]
    unread = set().union(*READS.values()).difference(*(READS[system] for system in systems))
    words = {
        "group": GROUP_NAMES[settings.group].lower(),
        "system": settings.system,
        "gaussians": f"{values['gaussians']} Gaussians" if list(systems) != [VECTORS] else "",
        "phrase_dependent": "phrase-dependent" if settings.phrase_dependent else "",
    }
    ranks = "rank {0}" if "channel_rank" in unread else "ranks ({0}, {1})"
    words["speaker_rank"] = ranks.format(values["speaker_rank"], values["channel_rank"])
    words["channel_rank"] = ""
    for name in vars(settings):
        if name not in words and values[name] != getattr(defaults, name):
            words[name] = f"{name.replace('_', ' ')} {values[name]}"
    front_end = {None: "", True: "Gaussianised", False: "not Gaussianised"}[gaussianise]
    said = (word for name, word in words.items() if name not in {*unread, *unsaid})
    return " · ".join(filter(None, [corpus, front_end, *said]))


def _text(metric: str, value: float, sign: str = "") -> str:
    text = f"{100 * value:{sign}.2f}" if metric == "eer" else f"{value:{sign}.3f}"
    return text.replace("-", "−") if abs(value) < 1e5 else f"{value:.2e}"


def _between(metric: str, intervals: Intervals | None, sign: str = "") -> str:
    ends = (intervals or {}).get(metric, ())
    return (" to " if sign else "–").join(_text(metric, end, sign) for end in ends)


def _number(metric: str, result: "SpeakerResult | str | None", moves: dict[str, object]) -> Markup:
    """With `moves`, a button that opens the trials at this metric's threshold."""
    if result is None or isinstance(result, str):
        return tag("span", "failed" if result else "…", class_="soft", title=result)
    text = " ± ".join(_text(metric, part) for part in result.spread(metric) if part is not None)
    if not moves:
        return tag("span", text)
    opening = {**moves, "tab": "errors", "point": metric, "threshold": ""}
    return setter(text, opening, class_="link", title=f"95%: {_between(metric, result.intervals)}")


def systems_table(
    results: Mapping[str, "SpeakerResult | str | None"], current: str | None = None
) -> Plot:
    """With a `current` system, the table is a page's, and its numbers are buttons."""
    rows = []
    for system, result in results.items():
        moves: dict[str, object] = {"system": system} if current else {}
        chosen = "true" if system == current else None
        label = setter(system, moves, class_="link plain", aria_current=chosen) if moves else None
        intervals = None if getattr(result, "repeats", ()) else getattr(result, "intervals", None)
        cells = [_number(metric, result, moves) for metric in METRICS]
        if intervals:
            ranges = (tag("small", _between(metric, intervals)) for metric in METRICS)
            cells = [cell + " " + small for cell, small in zip(cells, ranges, strict=True)]
        rows.append([system_name(system, label, results), *cells])
    done = list(finished(results).values())
    notes = [reason for reason in results.values() if isinstance(reason, str)]
    notes += [note for result in done for note in (*result.notes, *_cut_sizes(result))]
    return table(
        _values(done).assign(system=list(finished(results))),
        "Error rates and costs",
        "Lower is better. " + (_seeds(done) or "Small figures are 95% intervals over speakers."),
        source=source_of(done),
        hint=_HINT if current else "",
        cells=Cells(["System", *METRICS.values()], rows, "metrics"),
        html=_notes(notes),
    )


def finished(results: Mapping[Any, "SpeakerResult | str | None"]) -> dict[Any, "SpeakerResult"]:
    """Without the runs that failed (an error message) or are still going (None)."""
    return {
        key: result for key, result in results.items() if result and not isinstance(result, str)
    }


def _seeds(results: Sequence["SpeakerResult"]) -> str:
    count = 1 + max((len(result.repeats) for result in results), default=0)
    return f"Each figure is the mean ± standard deviation over {count} seeds." if count > 1 else ""


def _cut_sizes(result: "SpeakerResult") -> list[str]:
    size, rank = (result.sizes.get(name, 0) for name in ("vector_size", "efr_rank"))
    if rank < size:
        return [f"EFR keeps the {rank:,} widest of your vectors' {size:,} directions."]
    asked = vars(result.settings)
    return [
        f"{LIMITS[name][0]} is cut from {asked[name]} to {used} where the data allow no more."
        for name, used in result.sizes.items()
        if name in LIMITS and used < asked[name]
    ]


def _notes(notes: Sequence[str]) -> Markup:
    return Markup().join(tag("p", note, class_="note") for note in dict.fromkeys(notes))


def _values(results: Sequence["SpeakerResult"]) -> pd.DataFrame:
    bounds = [f"{metric}_{end}" for metric in METRICS for end in ("low", "high")]
    about = ["corpus", "system", "gaussians", "phrase_dependent", "group"]
    rows = [
        [
            *(result.corpus, result.settings.system, result.sizes.get("gaussians", "")),
            *(result.settings.phrase_dependent, result.settings.group),
            *(getattr(result.det, name) for name in (*METRICS, "targets", "nontargets")),
            *(end for name in METRICS for end in (result.intervals or {}).get(name, _NO_INTERVAL)),
        ]
        for result in results
    ]
    values = pd.DataFrame(rows, columns=[*about, *METRICS, "targets", "nontargets", *bounds])
    if _seeds(results):
        for name in METRICS:
            values[[f"{name}_mean", f"{name}_deviation"]] = [one.spread(name) for one in results]
    return values


def paper_table(
    results: Mapping[tuple[Row, str], "SpeakerResult | str | None"],
    *,
    quoted: bool,
    buttons: bool = False,
) -> Plot:
    """Results by row and group, beside the paper's own figures if they are to be `quoted`."""
    groups = list(dict.fromkeys(group for _, group in results))
    theirs = ["male", "female"] if quoted else []
    printed = {(row[:3], row.group): row for row in published.TABLE_1}
    rows, last_block = [], None
    for row in dict.fromkeys(row for row, _ in results):
        system, gaussians, by_phrase = row
        block = by_phrase, row in PAPER_ROWS
        name = system_name(system) + (" " + tag("small", "by phrase") if by_phrase else "")
        size = "" if system == VECTORS else gaussians
        cells = [tag("span", name, class_="block" if block != last_block else None), size]
        for group in groups:
            moves = cell_settings(row, group) if buttons else {}
            cells += [_number(metric, results[row, group], moves) for metric in METRICS]
        for paper in (printed.get((row, group)) for group in theirs):
            texts = (paper and _text(metric, getattr(paper, metric)) for metric in METRICS)
            cells += [tag("span", text, class_="quoted") for text in texts]
        rows.append(cells)
        last_block = block

    titles: list[tuple[str, str | None]] = [(GROUP_NAMES[group], None) for group in groups]
    titles += [(f"{GROUP_NAMES[group]}, RSR2015", "quoted") for group in theirs]
    # A group is named once over its three columns, and in the others for a screen reader.
    header = [
        tag("span", tag("b", title, class_="about" if column else None), " ", name, class_=kind)
        for title, kind in titles
        for column, name in enumerate(METRICS.values())
    ]
    done = list(finished(results).values())
    notes = [reason for reason in results.values() if isinstance(reason, str)]
    notes += [note for result in done for note in _cut_sizes(result)]
    reading = "Lower is better. The last block holds the systems that the paper does not have."
    reading = f"{reading} {_seeds(done)}".strip()
    values = _values(done)
    if quoted:
        reading += (
            " The RSR2015 columns are quoted: they are no result of ours, and are from another "
            f"corpus. {published.SOURCE}. {published.REMARK}"
        )
        quotes = [[published.SOURCE, *row] for row in published.TABLE_1]
        values = pd.concat([values, pd.DataFrame(quotes, columns=values.columns[:8])])
    return table(
        values,
        "The paper's Table 1, on this corpus",
        reading,
        source=source_of(done),
        hint=_HINT if buttons else "",
        cells=Cells(["System", "Gaussians", *header], rows, "table-1"),
        html=_notes(notes),
    )


def comparison_table(
    labels: tuple[str, str], curves: Sequence[DetCurve], paired: Intervals
) -> Plot:
    """The pinned setting, then the current. `paired` bounds the current less the pinned."""
    rows, values = [], []
    for metric, name in METRICS.items():
        before, now = (getattr(det, metric) for det in curves)
        verdict = "Too few speakers to tell"
        if paired:
            low, high = paired[metric]
            if high < 0:
                verdict = tag("b", "Current is better")
            elif low > 0:
                verdict = tag("b", "Pinned is better")
            else:
                verdict = "No clear difference"
        change = _text(metric, now - before, "+"), _between(metric, paired, "+")
        rows.append([name, _text(metric, before), _text(metric, now), *change, verdict])
        values.append(
            [*labels, metric, before, now, now - before, *paired.get(metric, _NO_INTERVAL)]
        )
    header = [
        "Measure",
        f"Pinned: {labels[0]}",
        f"Current: {labels[1]}",
        "Change",
        "95% interval",
        "Verdict",
    ]
    columns = ["pinned_setting", "current_setting", "metric", "pinned", "current", "change"]
    return table(
        pd.DataFrame(values, columns=[*columns, "low", "high"]),
        "Against the pinned setting",
        "Both score the same trials, and the interval resamples the same speakers for both. "
        "A change is clear only if its interval leaves out zero.",
        cells=Cells(header, rows, "paired"),
    )


def differences_table(comparison: "ScoreComparison") -> Plot:
    """The systems of `compare_scores`, each with its paired difference from the first."""
    systems = comparison.systems
    rows = []
    for name, one in systems.items():
        cells: list[object] = [system_name(name, among=systems)]
        for metric in METRICS:
            small = tag("small", _between(metric, one.intervals))
            cells.append(tag("span", _text(metric, getattr(one.det, metric))) + " " + small)
        rows.append([*cells, _text("cllr", one.det.cllr)])
        if one.difference:
            changes = [_change(metric, one) for metric in (*METRICS, "cllr")]
            rows.append([tag("span", "change", class_="soft"), *changes])
    return table(
        comparison.to_frame(),
        "Error rates, costs and differences",
        f"Lower is better. A change is from {next(iter(systems))}. Small figures are 95% "
        "intervals; a change's resamples the same speakers for both systems, and the change is "
        "bold if that leaves out zero.",
        cells=Cells(["System", *METRICS.values(), "Cllr"], rows, "metrics files"),
        html=_notes(comparison.notes),
    )


def _change(metric: str, system: "ScoredSystem") -> Markup:
    low, high = system.paired.get(metric, (0, 0))
    change = tag("span" if low <= 0 <= high else "b", _text(metric, system.difference[metric], "+"))
    return change + " " + tag("small", _between(metric, system.paired, "+"))


def scores_table(det: DetCurve, intervals: Intervals | None, notes: Sequence[str]) -> Plot:
    """The metrics of a score file."""
    names = {**METRICS, "cllr": "Cllr", "min_cllr": "Minimum Cllr"}
    values = [(m, getattr(det, m), *(intervals or {}).get(m, _NO_INTERVAL)) for m in names]
    rows = [[names[m], _text(m, getattr(det, m)), _between(m, intervals)] for m in names]
    trials = f"{det.targets:,} target and {det.nontargets:,} non-target trials."
    return table(
        pd.DataFrame(values, columns=["metric", "value", "low", "high"]),
        "Error rates and costs",
        "Lower is better. Cllr reads the scores as natural log-likelihood ratios; its minimum is "
        "after ideal calibration.",
        cells=Cells(["Measure", "Value", "95% interval"], rows),
        html=_notes([" ".join([trials, *notes])]),
    )
