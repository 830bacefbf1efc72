import sys
from typing import Annotated

import typer

from deciban.cli.common import JsonOption
from deciban.files import json_text


def example(
    name: Annotated[
        str | None, typer.Argument(help="Which to print. Without it, list them.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the worked examples, or print one to start from."""
    from deciban.case.examples import example_text, examples

    if name is not None:
        text = example_text(name)
        sys.stdout.write(json_text({"name": name, "text": text}) if as_json else text)
    elif as_json:
        sys.stdout.write(json_text({"examples": examples()}))
    else:
        found = examples()
        for each, summary in found.items():
            print(f"{each:{max(map(len, found))}}  {summary}")
