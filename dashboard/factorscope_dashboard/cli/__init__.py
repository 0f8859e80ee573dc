"""The `factorscope` command. Each command imports its work when it runs, to keep --help quick."""

import sys

import typer

from factorscope.errors import InputError
from factorscope_dashboard.cli import (
    det,
    notebooks,
    predict,
    report,
    serve,
    speakers,
    storage,
    themes,
)

app = typer.Typer(
    help="Factor analysis for theme identification and speaker verification.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (serve, themes, predict, speakers, det, report, notebooks, storage):
    app.add_typer(module.app)


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"factorscope: {error}")
