import click


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="By default 8357, or any free one if that is busy.",
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def serve(port: int | None, no_browser: bool) -> None:
    """Open the workbench: a page that runs on this computer and needs no network."""
    from deciban.web.server import run

    run(port, open_browser=not no_browser)
