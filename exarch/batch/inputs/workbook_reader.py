"""openpyxl's reader, with a workbook's strings left as they are stored."""

from openpyxl.reader.excel import ExcelReader
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

_STRING, _RUN, _TEXT = (f"{{{SHEET_MAIN_NS}}}{name}" for name in ("si", "r", "t"))


class Reader(ExcelReader):
    def read_strings(self) -> None:
        """openpyxl drops every `x005F_`, which turns text into escapes, and takes four times as long."""
        if (part := self.package.find(SHARED_STRINGS)) is None:  # type: ignore[no-untyped-call]
            return
        with self.archive.open(part.PartName[1:]) as xml:
            for _, node in iterparse(xml):
                if node.tag == _STRING:
                    pieces = [node, *node.findall(_RUN)]  # and not the phonetic hints beside them
                    self.shared_strings.append("".join([piece.findtext(_TEXT, "") for piece in pieces]))
                    node.clear()
