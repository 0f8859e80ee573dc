"""`factorscope lessons`: the lessons as a static site."""

from pathlib import Path
from typing import Annotated

import typer

from factorscope.runtime.outputs import text_output
from factorscope_dashboard.cli.outputs import Force, check_outputs

app = typer.Typer()


@app.command()
def lessons(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put the site.")],
    spaces: Annotated[int, typer.Option(help="Topic spaces to fit. Fewer are quicker.")] = 500,
    force: Force = False,
) -> None:
    """Write the lessons as HTML files that need no Python, no server and no network."""
    from factorscope.runtime.archive import replacing
    from factorscope.runtime.progress import progress_bar
    from factorscope_dashboard.pages.start import LESSONS
    from factorscope_dashboard.report.site import TITLE, site_files

    start = rf"(?s)<!DOCTYPE html>.*· {TITLE}</title>"
    outputs = [
        text_output(folder / f"{name}.html", "one of the lessons", start)._replace(
            makes_folder=True
        )
        for name in ("index", *LESSONS)
    ]
    check_outputs(*outputs, inputs=(), force=force)
    with progress_bar(log=True):
        files = dict(site_files(spaces))
    check_outputs(*outputs, inputs=(), force=force)
    folder.mkdir(parents=True, exist_ok=True)
    for name, html in files.items():
        with replacing(folder / name) as file:
            file.write(html.encode())
    print(folder / "index.html")
