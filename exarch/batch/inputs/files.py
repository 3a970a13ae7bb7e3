"""Rows from a file or a pipe, in whichever format it is."""

import re
import shutil
import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from exarch.batch.inputs import table
from exarch.batch.inputs.delimited import Delimited
from exarch.batch.inputs.json_rows import read_json
from exarch.batch.inputs.parquet import read_parquet
from exarch.batch.inputs.row import TEXT, Record, fold
from exarch.batch.inputs.table import Wanted
from exarch.batch.inputs.text import TextFile
from exarch.batch.inputs.workbook import Workbook
from exarch.errors import InputError
from exarch.storage import explained

FORMATS = ("csv", "tsv", "jsonl", "xlsx", "parquet", "lines")
_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv", ".tsv": "csv", ".tab": "csv"}
_UNREAD = {b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file", b"\x1f\x8b": "gzipped"}
_JSON_START = re.compile(r'\s*(\{\s*("|$)|\[\s*(\{|"|$))')


@dataclass(frozen=True)
class InputFile:
    """A file of rows. Whatever is left as None is worked out from the file."""

    source: Path | BinaryIO
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_line: int | None = None

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise InputError(f"format must be one of {', '.join(FORMATS)}, not {self.format!r}.")

    @property
    def name(self) -> str:
        return str(self.source) if isinstance(self.source, Path) else "stdin"

    def records(self, wanted: Wanted) -> Generator[Record]:
        with explained(f"read {self.name}"), ExitStack() as stack:
            path = self.source
            if not (isinstance(path, Path) and path.is_file()):  # a pipe can be read only once
                stream = stack.enter_context(path.open("rb")) if isinstance(path, Path) else path
                path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "input")
                with path.open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
            yield from self._records(path, wanted)

    def _records(self, path: Path, wanted: Wanted) -> Iterator[Record]:
        with path.open("rb") as file:
            magic = file.read(4)
        if kind := next((kind for start, kind in _UNREAD.items() if magic.startswith(start)), None):
            raise InputError(f"{self.name} is {kind}, which exarch does not read. Save it as xlsx, CSV or JSONL.")
        if magic == b"PAR1" or self.format == "parquet":
            return read_parquet(path, self.name)
        if magic == b"PK\x03\x04" or self.format == "xlsx":
            return Workbook(path, self.name).records(wanted, self.sheet, self.header_line)
        text = TextFile(path, self.name, self.encoding)
        match self.format or _BY_SUFFIX.get(Path(self.name).suffix.lower()) or self._evident_format(text, wanted):
            case "jsonl":
                return read_json(text)
            case "lines":
                numbered = enumerate(text, 1)
                return (Record(text.place(at), line.rstrip(), at) for at, line in numbered if line.strip())
            case _:
                return Delimited.of(text, wanted, self.header_line).records(wanted)

    def _evident_format(self, text: TextFile, wanted: Wanted) -> str:
        if _JSON_START.match(next(filter(str.strip, text), "")):
            return "jsonl"
        if self.header_line:
            return "csv"
        delimited = Delimited.of(text, wanted, None)
        head = delimited.head()
        header = table.find_header(head, wanted)
        could_be_lines = set(map(fold, wanted.required)) <= {TEXT}
        if header is None and not delimited.is_regular():
            return "lines"
        if not could_be_lines or header is head[0]:
            return "csv"
        raise InputError(
            f"{text.place((header or head[0])[0])} could be a table's header, or one more line of text. "
            "Say which with --format csv or --format lines."
        )
