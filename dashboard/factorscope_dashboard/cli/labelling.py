"""`factorscope suggest` and `factorscope audit`: sheets of calls to label, and to look at again."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from factorscope.experiments.themes.settings import ThemeSettings
from factorscope_dashboard.cli.options import (
    Jobs,
    Scheduler,
    Seed,
    reads_transcripts,
    takes_sweep,
    working,
)

if TYPE_CHECKING:
    from factorscope.experiments.themes.experiment import ThemeExperiment

app = typer.Typer()

Source = Annotated[str, typer.Argument(help="Transcripts, in any form that `themes` reads.")]


def _experiment(source: str, reading: dict[str, Any], settings: ThemeSettings) -> "ThemeExperiment":
    from factorscope.corpora.transcript_sources import load_transcripts
    from factorscope.experiments.themes.experiment import ThemeExperiment

    corpus = load_transcripts(source, seed=settings.seed, **reading)
    for note in corpus.notes:
        print(note, file=sys.stderr)
    return ThemeExperiment(corpus, settings)


@app.command()
@reads_transcripts()
@takes_sweep
def suggest(
    source: Source,
    *,
    count: Annotated[int, typer.Option(help="How many calls to suggest.")] = 50,
    reading: dict[str, Any],
    sweep: dict[str, Any],
    seed: Seed = 0,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """The unlabelled calls most worth labelling: CSV with id, text and an empty label.

    Fill in the labels, and give the sheet to any command as --labels.
    """
    from factorscope.corpora.files.tables import write_csv
    from factorscope.experiments.themes import labelling

    settings = ThemeSettings(seed=seed, **sweep)
    experiment = _experiment(source, reading, settings)
    with working(jobs, scheduler):
        calls = labelling.suggest(experiment, count)
    write_csv(sys.stdout, ["id", "text", "label"], ((call.id, call.text, "") for call in calls))
    if len(calls) < count:
        print(f"Only {len(calls):,} distinct calls with words have no label.", file=sys.stderr)


@app.command()
@reads_transcripts()
@takes_sweep
def audit(
    source: Source,
    *,
    reading: dict[str, Any],
    sweep: dict[str, Any],
    seed: Seed = 0,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """The labelled calls, most doubtful first: CSV with id, label, theme and probability.

    The theme and its probability come from a model that did not see the call's label.
    """
    from factorscope.corpora.files.tables import write_csv
    from factorscope.experiments.themes import labelling

    settings = ThemeSettings(seed=seed, **sweep)
    experiment = _experiment(source, reading, settings)
    with working(jobs, scheduler):
        calls = labelling.audit(experiment)
    rows = ((call.id, call.label, call.theme, round(call.probability, 6)) for call in calls)
    write_csv(sys.stdout, ["id", "label", "theme", "probability"], rows)
