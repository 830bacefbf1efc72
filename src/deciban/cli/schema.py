import sys

from deciban.cli.common import JsonOption
from deciban.files import json_text


def schema(as_json: JsonOption = True) -> None:
    """Print the JSON Schema of a case file, for editors."""
    from deciban.case.keys import json_schema

    sys.stdout.write(json_text(json_schema()))
