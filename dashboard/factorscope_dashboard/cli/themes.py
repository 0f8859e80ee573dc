"""`factorscope themes`: the first paper's experiment."""

import json
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from factorscope.errors import InputError
from factorscope.experiments.themes.settings import (
    SYSTEMS,
    TABLE_GAUSSIANS,
    TABLE_SIZES,
    ThemeSettings,
    check_request,
)
from factorscope.scoring.spread import seed_range
from factorscope_dashboard.cli import labelling
from factorscope_dashboard.cli.options import (
    Jobs,
    Json,
    Scheduler,
    Seed,
    Seeds,
    Vectors,
    print_table,
    reads_transcripts,
    takes_sweep,
    whole_numbers,
    working,
)
from factorscope_dashboard.cli.outputs import (
    Force,
    check_outputs,
)
from factorscope_dashboard.cli.own_systems import Classifiers, OwnSystems

if TYPE_CHECKING:
    from factorscope.experiments.themes.results import AlphaCurve, SystemResult
    from factorscope.experiments.themes.summary import ThemeSummary

SHOWN_TOPICS = 5

app = typer.Typer()
app.add_typer(labelling.app)


@app.command()
@reads_transcripts()
@takes_sweep
def themes(
    source: Annotated[
        str, typer.Argument(help="A file or folder, or transit, multidogo or earnings21.")
    ] = "transit",
    *,
    reading: dict[str, Any],
    sweep: dict[str, Any],
    gaussians: Annotated[str, typer.Option(help="UBM sizes for the table.")] = ",".join(
        map(str, TABLE_GAUSSIANS)
    ),
    size: Annotated[str, typer.Option(help="c-vector sizes for the table.")] = ",".join(
        map(str, TABLE_SIZES)
    ),
    systems: Annotated[
        str, typer.Option(help=f"Some of {', '.join(SYSTEMS)}. All if omitted.", show_default=False)
    ] = ",".join(SYSTEMS),
    vectors: Vectors = None,
    classifier: Classifiers = None,
    save: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Save the system that is best on dev.")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the c-vectors, as .csv or .npz.")
    ] = None,
    force: Force = False,
    seed: Seed = 0,
    seeds: Seeds = 1,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Identify themes in transcripts with c-vectors, beside the baselines."""
    settings = ThemeSettings(seed=seed, **sweep)
    grid = whole_numbers("--gaussians", gaussians), whole_numbers("--size", size)
    names = [name.strip() for name in systems.split(",")]
    own = OwnSystems.of(vectors, classifier)
    check_request(*grid, names, own.names)
    seed_range(seed, seeds)
    if save and not SYSTEMS.keys() & names:
        raise InputError("--save needs a built-in system among --systems: yours cannot be saved.")
    if export and export.suffix.lower() not in (".csv", ".npz"):
        raise InputError(f"--export takes a .csv or .npz file, not {export}.")

    from factorscope.corpora.transcript_sources import load_transcripts
    from factorscope.experiments.themes.experiment import ThemeExperiment
    from factorscope.experiments.themes.export import labelled_cvectors
    from factorscope.experiments.themes.summary import summarise
    from factorscope.experiments.vector_files import vectors_output
    from factorscope.runtime.model_file import model_output

    check_outputs(
        model_output(save, "theme") if save else None,
        vectors_output(export) if export else None,
        inputs=[source, reading.get("labels_file"), *own.files],
        force=force,
    )

    corpus = load_transcripts(source, seed=seed, **reading)
    for note in corpus.notes:
        print(note, file=sys.stderr)
    if save:
        corpus.require_labels()
    with working(jobs, scheduler), redirect_stdout(sys.stderr):  # a classifier may print
        experiment = ThemeExperiment(corpus, settings, **own.load(reading.get("encoding")))
        summary = summarise(experiment, *grid, names, with_table=bool(export), seeds=seeds)
        if save:
            summary.experiment.model(summary.best_built_in).save(save, force=force)
        if export:
            labelled_cvectors(summary.experiment).save(export, force=force)
    if as_json:
        print(json.dumps(summary.as_json()))
    else:
        _print_summary(summary)
    if save:
        kind = "built-in system" if own.names else "system"
        labelled = len(corpus.for_model().rows("train"))
        print(
            f"Saved {summary.best_built_in}, the best {kind} on {corpus.protocol.dev}, to {save}. "
            f"It has learnt from {labelled:,} labels.",
            file=sys.stderr,
        )


def _accuracies(result: "SystemResult", splits: Iterable[str]) -> list[str]:
    if result.other_seeds:
        return [result.spread(split).text(100, 1) for split in splits]
    rates = ((result.accuracy(split), *result.interval(split)) for split in splits)
    return ["{:.1f} ({:.1f}–{:.1f})".format(*(100 * rate for rate in row)) for row in rates]


def _spread_is(summary: "ThemeSummary") -> str:
    return f"mean ± deviation of {summary.seeds} seeds" if summary.seeds > 1 else "95% interval"


def _print_summary(summary: "ThemeSummary") -> None:
    corpus = summary.experiment.corpus
    print(f"{corpus.name}: {corpus.sizes()}")
    if corpus.credit:
        print(corpus.credit)
    print(corpus.protocol.sentence)
    if summary.table:
        _print_table_1(summary)
    if corpus.themes:
        _print_accuracies(summary)
    else:
        _print_topics(summary)


def _print_table_1(summary: "ThemeSummary") -> None:
    splits = summary.experiment.corpus.protocol.columns
    header = [name.capitalize() for name in splits.values()]
    cells = summary.table.values()
    print_table(
        f"c-vector accuracy, % ({_spread_is(summary)}), at the sizes really used",
        ["Gaussians", "Size", *header],
        [[*map(str, cell.used.values()), *_accuracies(cell, splits)] for cell in cells],
    )
    if any(cell.used["gaussians"] == 1 < asked for (asked, _), cell in summary.table.items()):
        print("One Gaussian is used where more would hide the themes: try more --spaces.")


def _print_accuracies(summary: "ThemeSummary") -> None:
    protocol = summary.experiment.corpus.protocol
    splits, first_seed = protocol.columns, " (first seed)" if summary.seeds > 1 else ""
    header = [name.capitalize() for name in splits.values()]
    print_table(
        f"Systems: accuracy, % ({_spread_is(summary)}), and pooled EER on {protocol.test}",
        ["System", *header, "EER", f"Chosen on {protocol.dev}{first_seed}"],
        [
            [
                name,
                *_accuracies(result, splits),
                result.spread("eer").text(100, 1),
                ", ".join(f"{setting} {value:g}" for setting, value in result.used.items()),
            ]
            for name, result in summary.systems.items()
        ],
    )
    if paired := summary.paired():
        print_table(
            f"Yours less the built-in systems on {protocol.test}{first_seed}, by McNemar's test",
            ["Yours", "Against", "Points (95% interval)", "p"],
            [[*names, gap.text(), f"{gap.p_value:.2g}"] for names, gap in paired.items()],
        )
    if not summary.has_curve:
        return
    curve = summary.curve
    if curve.is_mixed:
        _print_maps(curve)
    picked = f"; the one that {protocol.dev} picks, {curve.test[curve.chosen]:.1%}."
    print(
        f"\nThe {len(curve.alphas)} single spaces score {curve.test.min():.1%} to "
        f"{curve.test.max():.1%} on {protocol.test}{first_seed}{picked if len(splits) > 1 else '.'}"
    )


def _print_maps(curve: "AlphaCurve") -> None:
    accuracy = curve.over_seeds("dev")[0]
    for topics, points in curve.maps().items():
        print_table(
            f"Accuracy of one space of {topics} topics on {curve.protocol.dev}, %",
            ["β \\ α", *(f"{alpha:.3g}" for alpha in curve.alphas[points[0]])],
            [
                [f"{curve.betas[row[0]]:g}", *(f"{100 * a:.1f}" for a in accuracy[row])]
                for row in points
            ],
        )


def _print_topics(summary: "ThemeSummary") -> None:
    curve, cvectors = summary.curve, summary.experiment.cvectors()
    rows = []
    for space in sorted({0, curve.chosen, len(curve.alphas) - 1}):
        topics, shares = summary.topics(space), curve.topic_shares[space]
        about = [f"{curve.alphas[space]:.3g}", f"{curve.entropy[space]:.1f}"]
        for topic in (-shares[: len(topics)]).argsort(kind="stable")[:SHOWN_TOPICS]:
            rows.append([*about, str(topic), f"{shares[topic]:.0%}", " ".join(topics[topic][:6])])
            about = ["", ""]
    print_table(
        "The largest topics over α, with the mean entropy of a call's topics",
        ["α", "Bits", "Topic", "Share", "Words"],
        rows,
    )
    spread = cvectors.head.backend.efr[0].eigenvalues
    print(
        "\nc-vectors of size {size:g} on {gaussians:g} Gaussians".format(**cvectors.used)
        + f": EFR evens out variances from {spread[-1]:.2g} to {spread[0]:.2g}. --export writes "
        "them, and `factorscope report` plots EFR's stages."
    )
