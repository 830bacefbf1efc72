"""The `deciban` command. Each subcommand parses, calls one function and renders."""

import gc
import io
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from deciban import __version__
from deciban.errors import DecibanError

COMMANDS = {
    "weigh": "Weigh one case",
    "next": "Weigh one case",
    "screen": "Weigh one case",
    "example": "Weigh one case",
    "schema": "Weigh one case",
    "study": "Get weights from studies",
    "pool": "Get weights from studies",
    "learn": "Learn weights from past cases",
    "score": "Learn weights from past cases",
    "audit": "Learn weights from past cases",
    "export": "Learn weights from past cases",
    "plan": "Stop when the evidence is decisive",
    "watch": "Stop when the evidence is decisive",
    "serve": "In a browser",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"deciban {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Weigh evidence with Bayes' rule, and notice when it is counted twice."""


def build_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        name="deciban",
        callback=_root,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        command = getattr(import_module(f"deciban.cli.{name}"), name)
        app.command(name, rich_help_panel=COMMANDS[name])(command)
    return app


def run(arguments: list[str]) -> None:
    """Run one command line. Always ends in `SystemExit`; bad input exits 2."""
    # Only the command that was asked for is loaded.
    names = [name for name in arguments[:1] if name in COMMANDS] or COMMANDS
    try:
        build_app(names)(arguments, prog_name="deciban")
    except DecibanError as error:
        from deciban.formatting import printable

        for line in str(error).splitlines():
            print(printable(line), file=sys.stderr)
        sys.exit(2)


def main() -> None:
    # Start-up makes many objects and no garbage; collecting less often saves a tenth of it.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    run(sys.argv[1:])
