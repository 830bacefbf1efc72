"""A case as the fields of a form: read from a file, edited, and written back.

An item of a list has a key, such as `n3`, that outlasts its renaming. Its fields are `n3.name`,
`n3.lr` and so on, and its likelihood under the hypothesis `n0` is `n3.likelihood.n0`.
"""

from deciban.case.editing import revise
from deciban.web.case_form.collecting import case_data
from deciban.web.case_form.filling import read_form
from deciban.web.fields import Fields


def file_text(fields: Fields, source: str) -> str:
    """The file that was opened as `source`, with the form's changes."""
    return revise(source, case_data(read_form(source)) if source else {}, case_data(fields))
