"""`factorscope serve`."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 5006,
    browser: Annotated[bool, typer.Option(help="Open the dashboard in a browser.")] = True,
    share: Annotated[
        bool,
        typer.Option(
            "--share",
            help="Admit other machines, behind the password in FACTORSCOPE_PASSWORD or a new one.",
        ),
    ] = False,
) -> None:
    """Open the dashboard."""
    from factorscope_dashboard.serving.server import run

    run(port, browser=browser, share=share)
