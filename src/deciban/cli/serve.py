from typing import Annotated

import typer


def serve(
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="The port. 0 takes any free one."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Open the workbench: a page that runs on this computer, and needs no network."""
    from deciban.web.server import run

    run(port, open_browser=browser)
