"""Descriptions of results, and their rendering. Nothing here knows any job."""

from deciban.report.document import Block, Document, Figure, Note, TextTable
from deciban.report.frames import Records
from deciban.report.result import Result

__all__ = ["Block", "Document", "Figure", "Note", "Records", "Result", "TextTable"]
