"""`factorscope notebooks`: copies of the notebooks, to run and edit."""

import os
import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


def shipped_notebooks() -> list[Path]:
    """A wheel carries them beside its data. A checkout keeps them at its top."""
    data = Path(str(files("factorscope_data")))
    folder = data / "notebooks" if (data / "notebooks").is_dir() else data.parents[1] / "notebooks"
    return sorted(folder.glob("*.ipynb"))


@app.command()
def notebooks(
    folder: Annotated[Path, typer.Argument(help="Where to put them.")] = Path("notebooks"),
) -> None:
    """Copy the notebooks into a folder. A file that is already there is left as it is."""
    from factorscope.runtime.archive import replacing

    folder.mkdir(parents=True, exist_ok=True)
    for notebook in shipped_notebooks():
        copy, content = folder / notebook.name, notebook.read_bytes()
        if not os.path.lexists(copy):
            with replacing(copy) as file:
                file.write(content)
            typer.echo(f"Wrote {copy}")
        elif copy.is_file() and copy.read_bytes() == content:
            typer.echo(f"Kept {copy}, which is up to date")
        else:
            typer.echo(f"Kept {copy}, which differs: rename it to get a fresh copy")
    typer.echo(f"Open them with: jupyter lab {shlex.quote(str(folder))}")
