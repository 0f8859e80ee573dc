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
    """Label transcripts: CSV with id, theme and probability, a row per call, in order."""
    from factorscope.corpora.files.tables import write_csv
    from factorscope.corpora.text.transcript_files import stream_transcripts
    from factorscope.experiments.themes.model import BATCH, ThemeModel
    from factorscope.runtime.archive import replacing_text
    from factorscope.runtime.progress import report

    header = ["id", "theme", "probability"]
    check_outputs(table_output(output, header), inputs=[model, file], force=force)
    notes: list[str] = []
    loaded, rows = ThemeModel.load(model), stream_transcripts(file, notes=notes, **reading)

    def labelled() -> Iterator[tuple[str, str, float]]:
        done = 0
        while batch := list(islice(rows, BATCH)):
            ids, texts = zip(*batch, strict=True)
            for name, (theme, probability) in zip(ids, loaded.predict(texts), strict=True):
                yield name, theme, round(probability, 6)
            done += len(batch)
            report("Transcripts", done, 0)

    with working(jobs), replacing_text(output) if output else nullcontext(sys.stdout) as out:
        results = labelled()
        first = list(islice(results, 1))  # a file that cannot be read prints no header
        write_csv(out, header, chain(first, results))
    print(*notes, sep="\n", file=sys.stderr)
