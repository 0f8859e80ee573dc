"""`factorscope speakers`: the second paper's experiment."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from factorscope.corpora.speech_corpora import (
    COLUMN_ROLES,
    MAX_CHANNEL,
    TIME_ROLES,
    TIME_UNITS,
    RecordingOptions,
)
from factorscope.errors import InputError
from factorscope.experiments.speakers import published
from factorscope.experiments.speakers.settings import (
    GROUPS,
    IVECTOR_SCORINGS,
    NEEDS_VECTORS,
    SYSTEMS,
    VECTORS,
    SpeakerSettings,
)
from factorscope.scoring.spread import seed_range
from factorscope_dashboard.cli import enrolment
from factorscope_dashboard.cli.options import (
    Encoding,
    Jobs,
    Json,
    Scheduler,
    Seed,
    Seeds,
    Vectors,
    column,
    print_table,
    whole_numbers,
    working,
)
from factorscope_dashboard.cli.outputs import (
    Force,
    check_outputs,
    named_recordings,
)

if TYPE_CHECKING:
    from factorscope.experiments.speakers.trials import SpeakerResult

app = typer.Typer()
app.add_typer(enrolment.app)

_USUAL = SpeakerSettings()


def _column(what: str) -> object:
    return column(f"A manifest's column of {what}, if unusual.")


@app.command()
def speakers(
    source: Annotated[
        str, typer.Argument(help="A manifest, folder or zip, or voices or spoken-arabic-digit.")
    ] = "voices",
    systems: Annotated[str, typer.Option(help=f"Some of {', '.join(SYSTEMS)}; or all.")] = ",".join(
        SYSTEMS
    ),
    gaussians: Annotated[str, typer.Option(help="Mixture sizes, such as 64,128.")] = "64",
    phrase_dependent: Annotated[
        bool, typer.Option("--phrase-dependent", help="Train one background model per phrase.")
    ] = False,
    vectors: Vectors = None,
    paper_table: Annotated[
        bool,
        typer.Option(
            "--paper-table", help="Run the rows of the paper's Table 1 in place of the above."
        ),
    ] = False,
    group: Annotated[
        str | None, typer.Option(help="male, female, or all to pool them. Both, apart, if omitted.")
    ] = None,
    speaker_rank: Annotated[
        int, typer.Option(help="The TMFA's speaker factors, and the MFA's factors.")
    ] = _USUAL.speaker_rank,
    channel_rank: Annotated[
        int, typer.Option(help="The TMFA's channel factors.")
    ] = _USUAL.channel_rank,
    tmfa_iterations: Annotated[
        int, typer.Option(help="EM iterations after the SVD start.")
    ] = _USUAL.tmfa_iterations,
    ivector_size: Annotated[int, typer.Option(help="Dimensions.")] = _USUAL.ivector_size,
    ivector_scoring: Annotated[
        str, typer.Option(help=f"One of {', '.join(IVECTOR_SCORINGS)}. Also scores --vectors.")
    ] = _USUAL.ivector_scoring,
    enrolment_takes: Annotated[
        int, typer.Option(help="Takes that enrol each model.")
    ] = _USUAL.enrolment_takes,
    channel: Annotated[
        float | None,
        typer.Option(help=f"Simulate a channel that varies between takes, 0 to {MAX_CHANNEL:g}."),
    ] = None,
    gaussianise: Annotated[
        bool | None, typer.Option(help="Short-term Gaussianisation. On for long takes if omitted.")
    ] = None,
    path: Annotated[str | None, _column("files")] = None,
    speaker: Annotated[str | None, _column("speakers")] = None,
    phrase: Annotated[str | None, _column("phrases")] = None,
    gender: Annotated[str | None, _column("genders")] = None,
    split: Annotated[str | None, _column("background and evaluation")] = None,
    start: Annotated[str | None, _column("start times")] = None,
    end: Annotated[str | None, _column("end times")] = None,
    time_unit: Annotated[
        str | None, typer.Option(help=f"Of a manifest's times: {', '.join(TIME_UNITS)}.")
    ] = None,
    header: Annotated[
        bool | None, typer.Option(help="Whether a manifest's first row names its columns.")
    ] = None,
    encoding: Encoding = None,
    audio_channel: enrolment.AudioChannel = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write Kaldi scores and trials, and i-vectors."),
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Save the system that is best on dev.")
    ] = None,
    force: Force = False,
    seed: Seed = 0,
    seeds: Seeds = 1,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Verify speakers with tied factor analysers, beside the GMM-UBM and others."""
    asked = SpeakerSettings(
        group=(group or "all").lower(),
        speaker_rank=speaker_rank,
        channel_rank=channel_rank,
        tmfa_iterations=tmfa_iterations,
        ivector_size=ivector_size,
        ivector_scoring=ivector_scoring.lower(),
        enrolment_takes=enrolment_takes,
        seed=seed,
    )
    names = SYSTEMS if systems == "all" else [name.strip() for name in systems.lower().split(",")]
    sizes = whole_numbers("--gaussians", gaussians)
    rows = [(name, size, phrase_dependent) for name in names for size in sizes]
    if paper_table:
        rows = [row[:3] for row in published.TABLE_1]
    if VECTORS in names and not vectors:
        raise InputError(NEEDS_VECTORS)
    rows = [row for row in rows if row[0] != VECTORS]
    if vectors:
        rows.append((VECTORS, _USUAL.gaussians, phrase_dependent))
    wanted = [
        replace(asked, system=system, gaussians=size, phrase_dependent=by_phrase)
        for system, size, by_phrase in dict.fromkeys(rows)
    ]
    seed_range(seed, seeds)  # refuses bad ones before any work

    from factorscope.corpora.utterance_sources import load_utterances
    from factorscope.corpora.vector_sources import load_vectors
    from factorscope.experiments.speakers.export import export_outputs, export_results, results_json
    from factorscope.experiments.speakers.model import train_speaker_model
    from factorscope.experiments.speakers.own_vectors import as_vectors
    from factorscope.experiments.speakers.protocol import default_groups, model_background
    from factorscope.experiments.speakers.trials import run_speakers
    from factorscope.runtime.model_file import model_output

    named = zip(
        COLUMN_ROLES + TIME_ROLES, (path, speaker, phrase, gender, split, start, end), strict=True
    )
    columns = {role: chosen for role, chosen in named if chosen is not None}
    options = RecordingOptions(
        columns, audio_channel, encoding=encoding, time_unit=time_unit, header=header
    )
    possible = [replace(s, group=g) for s in wanted for g in ([asked.group] if group else GROUPS)]
    outputs = [model_output(save, "speaker")] if save else []
    outputs += export_outputs(export, possible) if export else []
    recordings = named_recordings(source, options)
    check_outputs(*outputs, inputs=[source, vectors], named=recordings, force=force)
    own = load_vectors(vectors, encoding=encoding) if vectors else None
    with working(jobs, scheduler):
        utterances = load_utterances(
            source,
            channel=channel,
            gaussianise=gaussianise,
            group=asked.group,
            options=options,
        )
    groups, notes = ([asked.group], []) if group else default_groups(utterances, enrolment_takes)
    _say([*utterances.notes, *notes, *(own.notes if own else [])])
    if own:  # so that a missing id stops it before any training
        for members in groups:
            as_vectors(utterances, own, members)
    if save and not utterances.background[model_background(utterances, wanted[0])].all():
        _say(["The background is too small to calibrate on, so every speaker trains the model."])
    with working(jobs, scheduler):
        results = [
            run_speakers(
                utterances,
                replace(settings, group=members),
                vectors=own if settings.system == VECTORS else None,
                seeds=seeds,
            )
            for members in groups
            for settings in wanted
        ]
        if export:
            export_results(
                export, utterances, results, replace(asked, gaussians=sizes[0]), force=force
            )
    _say([note for result in results for note in result.notes])
    if as_json:
        print(results_json(utterances, results))
    else:
        print("\n".join(filter(None, [utterances.name, utterances.credit])))
        for members in groups:
            _print_group([r for r in results if r.settings.group == members], quote=paper_table)
    if save:
        with working(jobs, scheduler):
            model = train_speaker_model(utterances, wanted)
        model.save(save, force=force)
        _say([f"Saved {model.description} to {save}."])


def _say(notes: list[str]) -> None:
    for note in dict.fromkeys(notes):
        print(note, file=sys.stderr)


def _print_group(results: list["SpeakerResult"], *, quote: bool) -> None:
    group, det = results[0].settings.group, results[0].det
    repeats = len(results[0].repeats)
    quoted = {row[:3]: row for row in published.TABLE_1 if quote and row.group == group}

    def row(result: "SpeakerResult") -> list[str]:
        settings = result.settings
        cells = [settings.system + (" pd" if settings.phrase_dependent else "")]
        cells.append("/".join(map(str, result.sizes.values())))
        for metric, scale in [("eer", 100), ("det08", 1), ("det10", 1)]:
            first = result.spread(metric).text(scale, 3 if repeats and scale == 1 else 2)
            bounds = () if repeats else (result.intervals or {}).get(metric, ())
            interval = [f"{scale * bound:.2f}" for bound in bounds]
            shown = interval and (metric == "eer" or not quoted)  # to fit 80 columns
            cells.append(f"{first} ({'–'.join(interval)})" if shown else first)
        if paper := quoted.get((settings.system, settings.gaussians, settings.phrase_dependent)):
            cells.append(f"{100 * paper.eer:.2f}")
        return cells

    print_table(
        f"{group.capitalize()} speakers: {det.targets:,} target and {det.nontargets:,} non-target "
        "trials, " + (f"mean ± deviation of {1 + repeats} seeds" if repeats else "95% intervals"),
        ["System", "Sizes", "EER %", "det08", "det10", *(["Paper"] if quoted else [])],
        [row(result) for result in results],
    )
    print("Sizes used: Gaussians, then any of speaker rank, channel rank, i-vector size.")
    if results[-1].settings.system == VECTORS:
        print("For vectors: their size, then the axes that EFR keeps.")
    if quoted:
        print(f"Paper: EER %. {published.SOURCE}.")
