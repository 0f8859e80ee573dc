"""Options and output that several commands share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from factorscope.errors import InputError

Seed = Annotated[int, typer.Option(help="Seed of every random choice.")]
Jobs = Annotated[int, typer.Option(help="Threads; -1 uses every core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the results as JSON.")]


def column(help: str) -> object:
    """An option that names a column of the user's table."""
    return typer.Option(metavar="COLUMN", help=help)


def whole_numbers(option: str, text: str) -> list[int]:
    """The distinct values of a list such as "32,64"."""
    try:
        return list(dict.fromkeys(int(part) for part in text.split(",")))
    except ValueError:
        raise InputError(f"{option} takes whole numbers such as 32,64, not {text!r}.") from None


@contextmanager
def working(jobs: int = -1, scheduler: str | None = None) -> Iterator[None]:
    """Run the block on the chosen workers, with progress on standard error."""
    from factorscope.runtime.progress import progress_bar
    from factorscope.runtime.workers import parallel

    with progress_bar(log=True), parallel(jobs, scheduler):
        yield


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    # Names come from users' files: nothing in them is markup.
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(f"\n{title}", style="bold", soft_wrap=True)
    console.print(table)
