"""`factorscope det`: error rates and costs of any system's scores."""

import json
from pathlib import Path
from typing import Annotated

import typer

from factorscope.errors import InputError, require_range
from factorscope_dashboard.cli.options import Encoding, Jobs, Json, Seed, print_table, working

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
            "folder or zip of one system's files."
        ),
    ],
    trials: Annotated[
        Path | None, typer.Argument(help="Lines such as 'a b target', or impostor scores.")
    ] = None,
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
    """Give the EER, minimum costs and Cllr of any system's scores."""
    from factorscope.corpora.scores.score_files import read_scores
    from factorscope.scoring.det import det_curve
    from factorscope.scoring.det_intervals import Intervals, Trials, det_intervals

    require_range("The seed", seed, 0, 2**32 - 1)
    bounds: Intervals = {}
    with working(jobs):
        read = read_scores(
            scores,
            trials,
            utt2spk,
            columns=columns.split(",") if columns else None,
            trial_columns=trial_columns.split(",") if trial_columns else None,
            distances=distances,
            encoding=encoding,
        )
        notes = list(read.notes)
        curve = det_curve(read.scores[read.is_target], read.scores[~read.is_target])
        if intervals and read.model_speakers is None:
            notes.append("Intervals need a model column.")
        elif intervals and read.model_speakers is not None:
            labelled = Trials(read.scores, read.is_target, read.model_speakers, read.test_speakers)
            try:
                bounds = det_intervals(labelled, seed=seed)
            except InputError as too_few:
                notes.append(str(too_few))
    if bounds:
        ids = "enrolment ids; they are too narrow if a speaker has several: give --utt2spk"
        notes.append(f"Intervals resample {'speakers' if read.test_speakers is not None else ids}.")

    if as_json:
        results = {name: getattr(curve, name) for name in (*_ROWS, "targets", "nontargets")}
        typer.echo(json.dumps({**results, "intervals": bounds, "notes": notes}, indent=2))
        return
    rows = [
        [
            title,
            format(getattr(curve, name), style),
            " to ".join(format(bound, style) for bound in bounds.get(name, ())),
        ]
        for name, (title, style) in _ROWS.items()
    ]
    title = f"{curve.targets:,} target and {curve.nontargets:,} non-target trials"
    print_table(title, ["Metric", "Value", "95% interval" if bounds else ""], rows)
    typer.echo("\n".join(["", *notes]), err=True)
