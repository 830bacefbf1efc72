from typing import Any

import click

from deciban.cli.options import options
from deciban.cli.output import Delivery, output_options, progress
from deciban.cli.paths import Guarded
from deciban.sequential.inputs import MODEL, OUTPUT, STOPPING


class _Planning(Guarded):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from deciban.sequential.families import FAMILIES

        with formatter.section("Families"):
            formatter.write_dl([(name, f"{kind.summary}.") for name, kind in FAMILIES.items()])
        super().format_options(ctx, formatter)


@click.command(cls=_Planning)
@click.argument("family")
@options(*MODEL, *STOPPING, OUTPUT)
@output_options
def plan(path: str | None, output: Delivery, **terms: Any) -> None:
    """Plan a test that stops as soon as the evidence is decisive.

    FAMILY is the kind of observation. For arms, --h0 and --h1 are the rates or means of A and B.

    Figures: walks, lengths, verdicts; with --looks, looks; with --change, lengths.
    """
    from deciban.sequential import api

    with progress() as advance:
        advance(0, "Setting the barriers")
        made = api.plan(**terms)
        if path:
            made.save(path)
        advance(0.3, "Working out what to expect")
        made.data()
    output.emit(made)
