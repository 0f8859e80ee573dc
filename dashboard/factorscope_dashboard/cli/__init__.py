"""The `factorscope` command. Each command imports its work when it runs, to keep --help quick."""

import gc
import io
import sys

import typer

from factorscope.errors import InputError
from factorscope_dashboard.cli import (
    det,
    figures,
    lessons,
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
for module in (serve, themes, predict, speakers, det, report, figures, lessons, notebooks, storage):
    app.add_typer(module.app)


def _prepare_output() -> None:
    """Files and pipes get UTF-8. Windows would use its code page, and double a CSV's line ends."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if not stream.isatty():
                stream.reconfigure(encoding="utf-8", newline="")
            stream.reconfigure(errors="backslashreplace")


def main() -> None:
    gc.set_threshold(20_000)  # at Python's 700, imports and rows are searched again and again
    _prepare_output()
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"factorscope: {error}")
