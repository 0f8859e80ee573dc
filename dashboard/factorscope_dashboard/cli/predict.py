"""`factorscope predict`: label new transcripts with a saved model."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

import typer

from factorscope_dashboard.cli.options import Jobs, reads_transcripts, working
from factorscope_dashboard.cli.outputs import Force, check_outputs, table_output

app = typer.Typer()

_FITS = {True: "yes", False: "no", None: ""}


@app.command()
@reads_transcripts("label", "labels_file", "language", "wer")
def predict(
    model: Annotated[Path, typer.Argument(help="A model from `factorscope themes --save`.")],
    file: Annotated[Path, typer.Argument(help="Transcripts, in any form that `themes` reads.")],
    *,
    reading: dict[str, Any],
    output: Annotated[Path | None, typer.Option(help="A CSV file to write.")] = None,
    force: Force = False,
    jobs: Jobs = -1,
) -> None:
    """Label transcripts: CSV with a row per call, in order.

    Its columns are id, theme, probability, fits (no if the call resembles no theme), runner_up and
    evidence (the words that most carried the theme).
    """
    from factorscope.corpora.files.names import listed
    from factorscope.corpora.files.tables import write_csv
    from factorscope.corpora.text.transcript_files import names_speakers, stream_transcripts
    from factorscope.experiments.themes.model import BATCH, ThemeModel
    from factorscope.runtime.archive import replacing_text
    from factorscope.runtime.progress import report

    header = ["id", "theme", "probability", "fits", "runner_up", "evidence"]
    # The first three columns are all that 0.1.0 wrote.
    check_outputs(table_output(output, header[:3], header[3:]), inputs=[model, file], force=force)
    notes: list[str] = []
    loaded = ThemeModel.load(model)
    if loaded.turns_of and "turns_of" not in reading:
        if "turn_speaker" in reading or names_speakers(file, **reading):
            reading["turns_of"] = loaded.turns_of
        else:
            notes.append(
                f"The model learnt from the turns of {listed(loaded.turns_of)} alone, and "
                f"{file.name} names no speakers, so all its text counts."
            )
    rows = stream_transcripts(file, notes=notes, **reading)

    def labelled() -> Iterator[tuple[object, ...]]:
        done = 0
        while batch := list(islice(rows, BATCH)):
            ids, texts = zip(*batch, strict=True)
            for name, verdict in zip(ids, loaded.explain(texts), strict=True):
                theme, probability, fits, runner_up, evidence = verdict
                yield name, theme, round(probability, 6), _FITS[fits], runner_up, " ".join(evidence)
            done += len(batch)
            report("Transcripts", done, 0)

    with working(jobs), replacing_text(output) if output else nullcontext(sys.stdout) as out:
        results = labelled()
        first = list(islice(results, 1))  # a file that cannot be read prints no header
        write_csv(out, header, chain(first, results))
    if loaded.explainer is None:
        notes.append(
            "This model cannot tell a call that fits no theme, and gives no evidence: save it "
            "again with `factorscope themes --save`."
        )
    print(*notes, sep="\n", file=sys.stderr)
