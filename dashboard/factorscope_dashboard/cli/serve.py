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
    prefix: Annotated[
        str, typer.Option(metavar="PATH", help="Serve under this path, for a proxy that keeps it.")
    ] = "",
    proxy_host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Trust a proxy on this machine, such as JupyterHub, under its public name. "
            "Without --share, the proxy must sign users in itself.",
        ),
    ] = None,
) -> None:
    """Open the dashboard."""
    from factorscope_dashboard.serving.server import run

    run(port, browser=browser, share=share, prefix=prefix, proxy_hosts=proxy_host or ())
