"""What the views that work from an uploaded table share."""

from collections.abc import Sequence
from typing import Any, ClassVar

from deciban.web.fields import Fields
from deciban.web.uploads import Upload
from deciban.web.views.base import View


class TableView(View):
    """The field `table` holds the upload's token. A ticked column is the field `LIST.NUMBER`."""

    column_fields: ClassVar[Sequence[str]]
    """The choices that belong to one table, and are forgotten with it."""

    def act(self, fields: Fields, action: Sequence[str], text: str) -> str | None:
        if action and action[0] == "uploaded":
            self.use_table(fields, fields["table"])
        return None

    def use_table(self, fields: Fields, token: str) -> None:
        fields["table"] = token
        for name in [name for name in fields if name.partition(".")[0] in self.column_fields]:
            del fields[name]

    def context(self, fields: Fields) -> dict[str, Any]:
        upload = self.uploads.find(fields["table"])
        return {"upload": upload, "columns": upload.columns if upload else []}

    def upload(self, fields: Fields) -> Upload | None:
        return self.uploads.get(fields, "table") if fields["table"] else None


def ticked(fields: Fields, name: str, upload: Upload) -> list[str]:
    return [column for at, column in enumerate(upload.columns) if fields[f"{name}.{at}"]]
