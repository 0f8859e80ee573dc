"""`factorscope report`: either experiment as one offline HTML file."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from factorscope_dashboard.cli.experiments import Request, Source, Subject, takes_either_experiment
from factorscope_dashboard.cli.outputs import report_output

app = typer.Typer()


@app.command()
@takes_either_experiment
def report(
    source: Source,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The file. factorscope-CORPUS.html here, if omitted."),
    ] = None,
    subject: Subject = None,
    *,
    given: dict[str, Any],
) -> None:
    """Write either experiment's figures and tables as one HTML file that works offline."""
    from factorscope.runtime.archive import replacing

    def path(corpus: str) -> Path:
        name = re.sub(r"[^\w.]+", "-", corpus)[:60].strip("-.")
        return output or Path(f"factorscope-{name}.html")

    request = Request(source, subject, given)
    if output:  # before the source is opened
        request.check([report_output(output)])
    made = request.run(lambda corpus: [report_output(path(corpus))])
    html = made.html().encode(errors="replace")
    request.check([report_output(path(made.corpus))])
    with replacing(path(made.corpus)) as file:
        file.write(html)
    print(path(made.corpus))
