"""Speaker results as tables: the systems side by side, the paper's Table 1, and a paired test."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from factorscope.experiments.speakers import published
from factorscope.experiments.speakers.settings import LIMITS, READS, SYSTEMS, SpeakerSettings
from factorscope.scoring.det import DetCurve
from factorscope.scoring.det_intervals import Intervals
from factorscope_dashboard.plots.markup import html_table, setter, tag
from factorscope_dashboard.plots.plot import Plot, Sheet
from factorscope_dashboard.plots.speaker_key import system_name

if TYPE_CHECKING:
    from factorscope.experiments.speakers.trials import SpeakerResult

METRICS = {"eer": "EER %", "det08": "det08", "det10": "det10"}
GROUP_NAMES = {"male": "Men", "female": "Women", "all": "All speakers"}
_HINT = "Press a number to see the trials behind it."

Row = tuple[str, int, bool]  # system, Gaussians, phrase-dependent
# The paper's rows, then our other systems at its smallest size.
PAPER_ROWS: list[Row] = list(dict.fromkeys(row[:3] for row in published.TABLE_1))
TABLE_ROWS = PAPER_ROWS + [(s, 64, False) for s in SYSTEMS if all(s != r[0] for r in PAPER_ROWS)]


def cell_settings(row: Row, group: str) -> dict[str, Any]:
    return dict(
        zip(("system", "gaussians", "phrase_dependent", "group"), (*row, group), strict=True)
    )


def described(
    corpus: str,
    gaussianise: bool | None,
    settings: SpeakerSettings,
    unsaid: Sequence[str] = (),
) -> str:
    """The line under a figure. The settings that the figure varies are left `unsaid`."""
    usual, systems = SpeakerSettings(), SYSTEMS if "system" in unsaid else [settings.system]
    unread = set().union(*READS.values()).difference(*(READS[system] for system in systems))
    words = {
        "group": GROUP_NAMES[settings.group].lower(),
        "system": settings.system,
        "gaussians": f"{settings.gaussians} Gaussians",
        "phrase_dependent": "phrase-dependent" * settings.phrase_dependent,
    }
    both = f"ranks ({settings.speaker_rank}, {settings.channel_rank})"
    words["speaker_rank"] = f"rank {settings.speaker_rank}" if "channel_rank" in unread else both
    words["channel_rank"] = ""
    for name, value in vars(settings).items():
        if name not in words and value != getattr(usual, name):
            words[name] = f"{name.replace('_', ' ')} {value}"
    front = {None: "", True: "Gaussianised", False: "not Gaussianised"}[gaussianise]
    said = (word for name, word in words.items() if name not in {*unread, *unsaid})
    return " · ".join(filter(None, [corpus, front, *said]))


def figure(metric: str, value: float, sign: str = "") -> str:
    return (f"{100 * value:{sign}.2f}" if metric == "eer" else f"{value:{sign}.3f}").replace(
        "-", "−"
    )


def _between(metric: str, intervals: Intervals | None, sign: str = "") -> str:
    ends = (intervals or {}).get(metric, ())
    return (" to " if sign else "–").join(figure(metric, end, sign) for end in ends)


def _number(metric: str, result: "SpeakerResult | str | None", moves: dict[str, object]) -> Markup:
    """With `moves`, a button that opens the trials at this metric's threshold."""
    if result is None or isinstance(result, str):
        return tag("span", "failed" if result else "…", class_="soft", title=result)
    text = figure(metric, getattr(result.det, metric))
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
        intervals = getattr(result, "intervals", None)
        cells = (
            _number(metric, result, moves) + tag("small", _between(metric, intervals))
            for metric in METRICS
        )
        rows.append([system_name(system, label), *cells])
    done = list(finished(results).values())
    notes = [reason for reason in results.values() if isinstance(reason, str)]
    notes += [note for result in done for note in (*result.notes, *_cut_sizes(result))]
    return Plot(
        "Error rates and costs",
        "Lower is better. Small figures are 95% intervals over speakers.",
        hint=_HINT * bool(current),
        html=html_table(["System", *METRICS.values()], rows, "metrics") + _notes(notes),
        sheet=lambda: results_sheet(done),
    )


def finished(results: Mapping[Any, "SpeakerResult | str | None"]) -> dict[Any, "SpeakerResult"]:
    """Of some results, reasons for having none, and None for those awaited."""
    return {
        key: result for key, result in results.items() if result and not isinstance(result, str)
    }


def _cut_sizes(result: "SpeakerResult") -> list[str]:
    return [
        f"{LIMITS[name][0]} is cut from {asked} to {used} where the background is too small."
        for name, used in result.sizes.items()
        if name in LIMITS and used < (asked := getattr(result.settings, name))
    ]


def _notes(notes: Sequence[str]) -> Markup:
    return Markup().join(tag("p", tag("small", note)) for note in dict.fromkeys(notes))


def results_sheet(results: Sequence["SpeakerResult"], *, quoted: bool = False) -> Sheet:
    bounds = [f"{metric}_{end}" for metric in METRICS for end in ("low", "high")]
    about = ["corpus", "system", "gaussians", "phrase_dependent", "group"]
    rows: list[list[object]] = [
        [
            *(result.corpus, result.settings.system, result.sizes["gaussians"]),
            *(result.settings.phrase_dependent, result.settings.group),
            *(getattr(result.det, name) for name in (*METRICS, "targets", "nontargets")),
            *(end for name in METRICS for end in (result.intervals or {}).get(name, ("", ""))),
        ]
        for result in results
    ]
    rows += [[published.SOURCE, *row, *[""] * 8] for row in published.TABLE_1 if quoted]
    return [*about, *METRICS, "targets", "nontargets", *bounds], rows


def paper_table(
    results: Mapping[tuple[Row, str], "SpeakerResult | str | None"],
    *,
    quoted: bool,
    buttons: bool = False,
) -> Plot:
    """Results by row and group, beside the paper's own figures if they are to be `quoted`."""
    groups = list(dict.fromkeys(group for _, group in results))
    theirs = ["male", "female"] * quoted
    printed = {(row[:3], row.group): row for row in published.TABLE_1}

    def cells(row: Row) -> Markup:
        system, gaussians, by_phrase = row
        name = system_name(system) + tag("small", " by phrase" * by_phrase)
        ours = [
            tag(
                "td",
                _number(metric, results[row, group], cell_settings(row, group) if buttons else {}),
            )
            for group in groups
            for metric in METRICS
        ]
        others = [
            tag("td", paper and figure(metric, getattr(paper, metric)), class_="quoted")
            for paper in (printed.get((row, group)) for group in theirs)
            for metric in METRICS
        ]
        return tag("tr", tag("th", name, scope="row"), tag("td", gaussians), *ours, *others)

    titles: list[tuple[str, str | None]] = [(GROUP_NAMES[group], None) for group in groups]
    titles += [(f"{GROUP_NAMES[group]}, quoted: RSR2015", "quoted") for group in theirs]
    spans = (tag("th", title, colspan=3, scope="colgroup", class_=kind) for title, kind in titles)
    names = (tag("th", name, class_=kind) for _, kind in titles for name in METRICS.values())
    head = tag("tr", tag("td", colspan=2), *spans)
    head += tag("tr", tag("th", "System"), tag("th", "Gaussians"), *names)
    rows = list(dict.fromkeys(row for row, _ in results))
    parts = (
        [row for row in rows if row in PAPER_ROWS and not row[2]],
        [row for row in rows if row in PAPER_ROWS and row[2]],
        [row for row in rows if row not in PAPER_ROWS],
    )
    bodies = (tag("tbody", *map(cells, part)) for part in parts if part)
    done = list(finished(results).values())
    notes = [reason for reason in results.values() if isinstance(reason, str)]
    notes += [note for result in done for note in _cut_sizes(result)]
    quotation = (
        f" Shaded columns are no result of ours, and are from another corpus. {published.SOURCE}. "
        f"{published.REMARK}"
    )
    return Plot(
        "The paper's Table 1, on this corpus",
        "Lower is better. The last block holds the systems that the paper does not have."
        + quotation * quoted,
        hint=_HINT * buttons,
        html=tag("table", tag("thead", head), *bodies, class_="table-1") + _notes(notes),
        sheet=lambda: results_sheet(done, quoted=quoted),
    )


def comparison_table(
    labels: tuple[str, str], curves: Sequence[DetCurve], paired: Intervals
) -> Plot:
    """The pinned setting, then the current. `paired` bounds the current less the pinned."""
    rows, sheet = [], []
    for metric, name in METRICS.items():
        before, now = (getattr(det, metric) for det in curves)
        verdict = "Too few speakers to tell"
        if paired:
            low, high = paired[metric]
            better = "Current is better" if high < 0 else "Pinned is better" if low > 0 else ""
            verdict = tag("b", better) if better else "No clear difference"
        change = figure(metric, now - before, "+"), _between(metric, paired, "+")
        rows.append([name, figure(metric, before), figure(metric, now), *change, verdict])
        sheet.append([*labels, metric, before, now, now - before, *paired.get(metric, ("", ""))])
    header = ["", f"Pinned: {labels[0]}", f"Current: {labels[1]}", "Change", "95% interval", ""]
    columns = ["pinned_setting", "current_setting", "metric", "pinned", "current", "change"]
    return Plot(
        "Against the pinned setting",
        "Both score the same trials, and the interval resamples the same speakers for both. "
        "A change is clear only if its interval leaves out zero.",
        html=html_table(header, rows),
        sheet=lambda: ([*columns, "low", "high"], sheet),
    )


def scores_table(det: DetCurve, intervals: Intervals | None, notes: Sequence[str]) -> Plot:
    """The metrics of a score file."""
    names = {**METRICS, "cllr": "Cllr", "min_cllr": "Minimum Cllr"}
    cells = [
        tag("span", figure(metric, getattr(det, metric)))
        + tag("small", _between(metric, intervals))
        for metric in names
    ]
    trials = f"{det.targets:,} target and {det.nontargets:,} non-target trials."
    return Plot(
        "Error rates and costs",
        "Lower is better. Small figures are 95% intervals. Cllr reads the scores as natural "
        "log-likelihood ratios; its minimum is after ideal calibration.",
        html=html_table(list(names.values()), [cells], "metrics")
        + _notes([" ".join([trials, *notes])]),
        sheet=lambda: (
            ["metric", "value", "low", "high"],
            [[m, getattr(det, m), *(intervals or {}).get(m, ("", ""))] for m in names],
        ),
    )
