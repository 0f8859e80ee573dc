"""`factorscope det`: error rates and costs of any system's scores."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from factorscope.errors import InputError
from factorscope_dashboard.cli.options import Encoding, Jobs, Json, Seed, print_table, working
from factorscope_dashboard.cli.outputs import Force, check_outputs

if TYPE_CHECKING:
    from factorscope.experiments.speakers.score_comparison import ScoredSystem

app = typer.Typer()

_ROWS = {
    "eer": ("Equal error rate", ".2%"),
    "det08": ("Minimum cost, det08", ".4f"),
    "det10": ("Minimum cost, det10", ".4f"),
    "cllr": ("Cllr", ".4f"),
    "min_cllr": ("Minimum Cllr", ".4f"),
}


@app.command()
def det(
    scores: Annotated[
        Path,
        typer.Argument(
            help="Lines such as 'a b 1.5'; a table of scores and labels; genuine scores; or a "
            "folder or zip of one system's files, or of several's."
        ),
    ],
    trials: Annotated[
        Path | None, typer.Argument(help="Lines such as 'a b target', or impostor scores.")
    ] = None,
    against: Annotated[
        list[Path] | None,
        typer.Option(metavar="SCORES", help="Another system's, to compare. It may be repeated."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the DET plot as .pdf, .svg or .png.")
    ] = None,
    force: Force = False,
    utt2spk: Annotated[
        Path | None,
        typer.Option("--utt2spk", help="Kaldi's utt2spk, so that intervals resample speakers."),
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="ROLES", help="What each column holds, such as model,test,-,score,label."
        ),
    ] = None,
    trial_columns: Annotated[
        str | None, typer.Option(metavar="ROLES", help="The same for the trials file.")
    ] = None,
    distances: Annotated[
        bool | None, typer.Option(help="Lower scores mean the same speaker.")
    ] = None,
    encoding: Encoding = None,
    intervals: Annotated[bool, typer.Option(help="Give 95% intervals.")] = True,
    seed: Seed = 0,
    jobs: Jobs = -1,
    as_json: Json = False,
) -> None:
    """Give the EER, minimum costs and Cllr of any systems' scores, and their differences."""
    from factorscope.experiments.speakers.score_comparison import compare_scores

    sources = [scores, *(against or [])]
    if plot:
        from factorscope_dashboard.plots.saving import plot_output

        if plot.suffix.lower() not in (".pdf", ".svg", ".png"):
            raise InputError(f"--plot takes a .pdf, .svg or .png file, not {plot.name}.")
        check_outputs(plot_output(plot), inputs=[*sources, trials, utt2spk], force=force)
    with working(jobs):
        comparison = compare_scores(
            sources,
            trials,
            utt2spk,
            intervals=intervals,
            seed=seed,
            columns=columns.split(",") if columns else None,
            trial_columns=trial_columns.split(",") if trial_columns else None,
            distances=distances,
            encoding=encoding,
        )
    systems = comparison.systems
    if plot:
        from factorscope_dashboard.plots import det_plot, save_plot

        save_plot(det_plot(systems), plot, force=force)
    if as_json:
        first, *others = map(_summary, systems.values())
        rows = [{"name": name, **row} for name, row in zip(systems, [first, *others], strict=True)]
        several = {"systems": rows} if others else {}
        typer.echo(json.dumps({**first, **several, "notes": comparison.notes}, indent=2))
        return
    for name, system in systems.items():
        _print(f"{name}: " if len(systems) > 1 else "", system, next(iter(systems)))
    typer.echo("\n".join(["", *comparison.notes]), err=True)


def _summary(system: "ScoredSystem") -> dict[str, Any]:
    row = {name: getattr(system.det, name) for name in (*_ROWS, "targets", "nontargets")}
    row["intervals"] = system.intervals
    if system.difference:
        row |= {"difference": system.difference, "difference_intervals": system.paired}
    return row


def _print(heading: str, system: "ScoredSystem", first: str) -> None:
    det, rows = system.det, []
    for name, (title, style) in _ROWS.items():
        own = " to ".join(format(bound, style) for bound in system.intervals.get(name, ()))
        rows.append([title, format(getattr(det, name), style), own])
    title = f"{heading}{det.targets:,} target and {det.nontargets:,} non-target trials"
    header = ["Metric", "Value", "95% interval" if system.intervals else ""]
    if system.difference:
        title += f"; the change is from {first}"
        header += ["Change", "95%, paired" if system.paired else ""]
        for row, (name, (_, style)) in zip(rows, _ROWS.items(), strict=True):
            paired = (format(bound, f"+{style}") for bound in system.paired.get(name, ()))
            row += [format(system.difference[name], f"+{style}"), " to ".join(paired)]
    print_table(title, header, rows)
