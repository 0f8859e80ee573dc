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
from factorscope.experiments.themes.settings import ThemeSettings

Seed = Annotated[int, typer.Option(help="Seed of every random choice.")]
Seeds = Annotated[int, typer.Option(help="Run this many seeds, and give means and deviations.")]
Vectors = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Add your own vectors by id: CSV, npz, ark or scp."),
]
Jobs = Annotated[int, typer.Option(help="Threads; -1 uses every core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")
]
Encoding = Annotated[
    str | None, typer.Option(help="Of files that are not UTF-8, such as cp1252 or big5.")
]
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
    "encoding": Encoding,
    "header": Annotated[
        bool | None, typer.Option("--header/--no-header", help="Whether a table has a header.")
    ],
    "sheet": Annotated[str | None, typer.Option(help="The one sheet of a workbook to read.")],
    "layout": Annotated[str | None, typer.Option(help=f"Of a text file: {', '.join(LAYOUTS)}.")],
    "turns_of": Annotated[
        list[str] | None,
        typer.Option(metavar="SPEAKER", help="Count only this speaker's turns. Repeatable."),
    ],
    "turn_speaker": _column_of("speakers, for --turns-of"),
    "language": Annotated[
        str | None, typer.Option(help="The stop list, such as en, fr or none. Detected if omitted.")
    ],
    "wer": Annotated[
        float | None, typer.Option(help="Simulate recognition errors at this rate, 0 to 0.9.")
    ],
}

Command = Callable[..., None]


def _numbers(option: typer.CallbackParam, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{option.opts[0]} takes numbers between commas, not {text!r}.") from None


def _list_of(help: str) -> object:
    return Annotated[str | None, typer.Option(metavar="LIST", help=help, callback=_numbers)]


# By the field of `ThemeSettings` that each gives.
SWEEP_OPTIONS = {
    "spaces": Annotated[
        int | None, typer.Option(help=f"LDA spaces, one per α. {ThemeSettings.spaces} if omitted.")
    ],
    "topics": Annotated[
        int | None, typer.Option(help=f"Topics in each space. {ThemeSettings.topics} if omitted.")
    ],
    "iterations": Annotated[int | None, typer.Option(help="Gibbs sweeps or gensim passes.")],
    "engine": Annotated[str | None, typer.Option(help="gensim, in place of gibbs.")],
    "alphas": _list_of("Your own αs per topic, such as 0.01,0.1,1, in place of --spaces."),
    "betas": _list_of("βs to sweep, such as 0.001,0.01,0.1. They share the spaces."),
    "topic_counts": _list_of("Numbers of topics to sweep, such as 25,50,100, likewise."),
    "char_ngram": Annotated[
        int | None, typer.Option(metavar="N", help="The spaces' tokens are character N-grams.")
    ],
}


def reads_transcripts(*omitted: str) -> Callable[[Command], Command]:
    """READING_OPTIONS, as the dict `reading` for `load_transcripts(source, **reading)`."""
    return _in_place_of("reading", {k: v for k, v in READING_OPTIONS.items() if k not in omitted})


def takes_sweep(command: Command) -> Command:
    """SWEEP_OPTIONS, as the dict `sweep` for `ThemeSettings(**sweep)`."""
    return _in_place_of("sweep", SWEEP_OPTIONS)(command)


def _in_place_of(parameter: str, options: dict[str, object]) -> Callable[[Command], Command]:
    """Put `options` in the place of a command's keyword-only `parameter`.

    It receives those that the user gave, as a dict. An option that the command declares itself
    stays its own.
    """

    def decorate(command: Command) -> Command:
        own = inspect.signature(command).parameters
        names = [name for name in options if name not in own]

        @wraps(command)
        def with_options(**arguments: Any) -> None:
            given = {name: value for name in names if (value := arguments.pop(name)) is not None}
            command(**{parameter: given}, **arguments)

        shared = [
            own[parameter].replace(name=n, default=None, annotation=options[n]) for n in names
        ]
        parameters = list(own.values())
        at = list(own).index(parameter)
        parameters[at : at + 1] = shared
        vars(with_options)["__signature__"] = inspect.Signature(parameters)  # what Typer reads
        return with_options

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
