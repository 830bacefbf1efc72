"""What the views that hand a table back with more columns share."""

from abc import abstractmethod
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from deciban.core.progress import Progress
from deciban.report import Result
from deciban.tables import HeldFile
from deciban.web.controls import Button
from deciban.web.fields import Fields
from deciban.web.views.base import Download, File
from deciban.web.views.table_view import Options, TableView


class ScoredView(TableView):
    """Its answer sums the rows up, and the rows themselves are downloaded."""

    keeps_empty_rows = True

    @abstractmethod
    def score(
        self, fields: Fields, table: HeldFile, options: Options, path: Path, tick: Progress
    ) -> Result:
        """Write the table to `path`, with its added columns."""

    def buttons(self, fields: Fields) -> list[Button]:
        return [
            Button("Download every row", "download", "csv", "primary"),
            Button("For Excel", "download", "xlsx"),
        ]

    def compute(self, fields: Fields, table: HeldFile, options: Options, tick: Progress) -> Result:
        with TemporaryDirectory(prefix="deciban-") as folder:
            return self.score(fields, table, options, Path(folder, "rows.csv"), tick)

    def download(self, fields: Fields, name: str) -> Download:
        if name not in ("csv", "xlsx"):
            return super().download(fields, name)

        def make(tick: Progress) -> File:
            stem = PurePath(self.uploads.get(fields, "upload").name).stem
            with TemporaryDirectory(prefix="deciban-") as folder:
                path = Path(folder, f"rows.{name}")
                self.score(fields, self.table(fields), self.values(fields), path, tick)
                return File(f"{stem}-scored.{name}", path.read_bytes())

        return make
