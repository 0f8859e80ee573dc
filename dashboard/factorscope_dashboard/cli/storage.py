"""`factorscope fetch` and `factorscope cache`: what is kept on this machine."""

from typing import Annotated

import typer

from factorscope_data.public_corpora import PUBLIC_CORPORA

app = typer.Typer()


@app.command()
def fetch(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CORPUS]...", help=f"Any of {', '.join(PUBLIC_CORPORA)}."),
    ] = None,
) -> None:
    """Download public corpora (by default all), to work offline later."""
    from factorscope.corpora.files.download import corpus_files
    from factorscope.runtime.progress import progress_bar

    # A variant such as earnings21:google has its family's files.
    for name in dict.fromkeys(name.split(":")[0] for name in names or PUBLIC_CORPORA):
        with progress_bar():
            folder = corpus_files(name)
        typer.echo(f"{name} is in {folder}\n  {PUBLIC_CORPORA[name].credit}")


@app.command()
def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Delete the computed results.")] = False,
    clear_corpora: Annotated[
        bool, typer.Option("--clear-corpora", help="Delete the downloaded corpora.")
    ] = False,
) -> None:
    """Show the cache's folder and size, or clear it."""
    from factorscope.corpora.files.download import clear_downloads, downloads_size
    from factorscope.runtime.cache import StageCache, cache_folder

    stages = StageCache()
    if clear:
        stages.clear()
    if clear_corpora:
        clear_downloads()
    typer.echo(f"Folder:   {cache_folder()}")
    typer.echo(f"Results:  {stages.size() / 2**20:,.1f} MB of {stages.max_bytes >> 20:,} MB")
    typer.echo(f"Corpora:  {downloads_size() / 2**20:,.1f} MB")
