"""Options and output that several commands share."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from factorscope.corpora.text.reading import LAYOUTS
from factorscope.errors import InputError

Seed = Annotated[int, typer.Option(help="Seed of every random choice.")]
Jobs = Annotated[int, typer.Option(help="Threads; -1 uses every core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")
]
Encoding = Annotated[
    str | None, typer.Option(help="Of files that are not UTF-8, such as cp1252 or big5.")
]
Spaces = Annotated[int, typer.Option(help="LDA spaces, one per α.")]
Topics = Annotated[int, typer.Option(help="Topics in each space.")]
Iterations = Annotated[int | None, typer.Option(help="Gibbs sweeps or gensim passes.")]
Engine = Annotated[str, typer.Option(help="gibbs or gensim.")]
Json = Annotated[bool, typer.Option("--json", help="Print the results as JSON.")]


def column(help: str) -> object:
    """An option that names a column of the user's table."""
    return typer.Option(metavar="COLUMN", help=help)


def _column_of(what: str) -> object:
    return Annotated[str | None, column(f"Name or number of the column of {what}.")]


# By the argument of `load_transcripts` that each gives.
READING_OPTIONS = {
    "text": _column_of("transcripts"),
    "label": _column_of("themes"),
    "group": _column_of("groups to keep on one side of the split"),
    "id": _column_of("ids; rows that share one are turns of a call"),
    "split": _column_of("train, dev and test"),
    "labels_file": Annotated[
        list[Path] | None,
        typer.Option("--labels", help="A file of themes by id, added to the source's. Repeatable."),
    ],
    "encoding": Annotated[
        str | None, typer.Option(help="Of files that are not UTF-8, such as cp1252 or big5.")
    ],
    "header": Annotated[
        bool | None, typer.Option("--header/--no-header", help="Whether a table has a header.")
    ],
    "sheet": Annotated[str | None, typer.Option(help="The one sheet of a workbook to read.")],
    "layout": Annotated[str | None, typer.Option(help=f"Of a text file: {', '.join(LAYOUTS)}.")],
    "language": Annotated[
        str | None, typer.Option(help="The stop list, such as en, fr or none. Detected if omitted.")
    ],
    "wer": Annotated[
        float | None, typer.Option(help="Simulate recognition errors at this rate, 0 to 0.9.")
    ],
}

Command = Callable[..., None]


def reads_transcripts(*omitted: str) -> Callable[[Command], Command]:
    """Put READING_OPTIONS in the place of a command's keyword-only parameter `reading`.

    It receives those that the user gave, as a dict for `load_transcripts(source, **reading)`. An
    option that the command declares itself stays its own.
    """

    def decorate(command: Command) -> Command:
        own = inspect.signature(command).parameters
        names = [name for name in READING_OPTIONS if name not in own and name not in omitted]

        @wraps(command)
        def with_reading(**arguments: Any) -> None:
            given = {name: value for name in names if (value := arguments.pop(name)) is not None}
            command(reading=given, **arguments)

        shared = [
            own["reading"].replace(name=name, default=None, annotation=READING_OPTIONS[name])
            for name in names
        ]
        parameters = [p for name in own for p in (shared if name == "reading" else [own[name]])]
        vars(with_reading)["__signature__"] = inspect.Signature(parameters)  # what Typer reads
        return with_reading

    return decorate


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
