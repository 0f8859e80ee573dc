"""`factorscope figures`: either paper's figures and tables, as files for a paper of your own."""

from pathlib import Path
from typing import Annotated, Any

import typer

from factorscope.errors import InputError
from factorscope_dashboard.cli.experiments import Request, Source, Subject, takes_either_experiment

app = typer.Typer()


@app.command()
@takes_either_experiment
def figures(
    source: Source,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder.")],
    image: Annotated[str, typer.Option("--format", help="Of figures: pdf, svg or png.")] = "pdf",
    width: Annotated[float, typer.Option(help="Of a figure, in millimetres.")] = 80,
    subject: Subject = None,
    *,
    given: dict[str, Any],
) -> None:
    """Write either experiment's figures at a journal column's width, and its tables as LaTeX."""
    if (image := image.lower()) not in ("pdf", "svg", "png"):
        raise InputError(f"--format takes pdf, svg or png, not {image!r}.")

    from factorscope.runtime.archive import replacing
    from factorscope_dashboard.plots.saving import check_width, plot_output

    check_width(width)
    request = Request(source, subject, given)
    request.check([plot_output(output / "captions.txt", makes_folder=True)])
    # The other names depend on the results, so they are checked before the first is written.
    files = {output / name: data for name, data in request.run(lambda _: []).files(image, width)}
    request.check(plot_output(path, makes_folder=True) for path in files)
    output.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        with replacing(path) as file:
            file.write(content)
        print(path)
