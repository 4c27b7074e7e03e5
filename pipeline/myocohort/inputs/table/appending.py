"""New rows at the end of a subjects table, with everything that it holds left as it is."""

import codecs
import csv
import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from xml.sax.saxutils import escape

from myocohort.inputs.table.sheet import TableSheet

Cells = Mapping[int, str]
"""A row's cells by the place of their column, counted from zero."""


def with_rows(content: bytes, sheet: TableSheet, headings: Cells, rows: Sequence[Cells]) -> bytes:
    """The file that `sheet` was read from, with further `headings` after its own, and further `rows`."""
    return (_to_text if sheet.separator else _to_workbook)(content, sheet, headings, rows)


def _to_text(content: bytes, sheet: TableSheet, headings: Cells, rows: Sequence[Cells]) -> bytes:
    encoding = _encoding(content)
    lines = list(io.StringIO(content.decode(encoding), ""))
    newline, width = re.split("[^\r\n]+", lines[0])[-1] or "\n", max([len(sheet.header) - 1, *headings]) + 1
    lines[-1] += "" if lines[-1].endswith(("\r", "\n")) else newline
    reader = csv.reader(lines.copy(), delimiter=sheet.separator, skipinitialspace=True)
    subjects = {number for number, _ in sheet.rows}
    for number, cells in enumerate(reader if headings else (), 1):
        if number in subjects or number == sheet.header_row:
            more = [headings.get(at, "") if number not in subjects else "" for at in range(len(cells), width)]
            line = lines[reader.line_num - 1]
            body = line.rstrip("\r\n")
            lines[reader.line_num - 1] = sheet.separator.join([body, *more]) + line[len(body) :]
    added = io.StringIO()
    writer = csv.writer(added, delimiter=sheet.separator, lineterminator=newline)
    writer.writerows([row.get(at, "") for at in range(width)] for row in rows)
    text = "".join(lines) + added.getvalue()
    try:
        return text.encode("ascii" if content.isascii() else encoding)
    except UnicodeEncodeError:
        return text.encode("utf-8-sig", "replace")


def _encoding(content: bytes) -> str:
    """With these, a byte-order mark stays where there was one."""
    marked = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
    unmarked = "utf-8" if content.decode(errors="ignore").encode() == content else "cp1252"
    return next((name for mark, name in marked.items() if content.startswith(mark)), unmarked)


def _to_workbook(content: bytes, sheet: TableSheet, headings: Cells, rows: Sequence[Cells]) -> bytes:
    """Its XML is edited, since openpyxl would drop the values of formulas, and charts and pictures."""
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
    member, written = book[sheet.title]._worksheet_path, io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(written, "w") as new:
        xml = re.sub(r"<(\w+:)?dimension [^>]*/>", "", old.read(member).decode())
        filled = re.findall(r'<(?:\w+:)?c [^>]*?r="[A-Z]+(\d+)"[^>]*><(?:\w+:)?(?:v|f|is)\b', xml)
        last = max(sheet.header_row, *map(int, filled))
        xml = _with_cells(xml, {sheet.header_row: headings} | dict(enumerate(rows, last + 1)))
        for each in old.infolist():
            new.writestr(each, xml if each.filename == member else old.read(each))
    return written.getvalue()


def _with_cells(xml: str, rows: Mapping[int, Cells]) -> str:
    """A worksheet with these texts in cells that were empty, though they may have been formatted."""
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.utils.cell import get_column_letter

    start, space, body, end = re.split(r"(?s)(?<=sheetData>)(?=<(\w+:|)row\b)(.*)(?=</\1sheetData>)", xml)

    def elements(tag: str, text: str) -> dict[str, str]:
        pattern = rf'(?s)<{space}{tag} [^>]*?\br="(\w+)"[^>]*?(?:/>|>.*?</{space}{tag}>)'
        return {each[1]: each[0] for each in re.finditer(pattern, text)}

    def in_order(found: Mapping[str, str]) -> str:
        return "".join(found[place] for place in sorted(found, key=lambda place: (len(place), place)))

    found = elements("row", body)
    for number, texts in rows.items():
        cells = elements("c", found.get(str(number), ""))
        for at, text in texts.items():
            place, safe = f"{get_column_letter(at + 1)}{number}", ILLEGAL_CHARACTERS_RE.sub("?", escape(text))
            cells[place] = (
                f'<{space}c r="{place}" t="inlineStr"><{space}is><{space}t>'
                f"{safe.encode(errors='replace').decode()}</{space}t></{space}is></{space}c>"
            )
        if texts:
            found[str(number)] = f'<{space}row r="{number}">{in_order(cells)}</{space}row>'
    return start + in_order(found) + end
